import { Webhook } from "standardwebhooks";
import { assertAccepted } from "../transport/http-failure.js";
import { Poster } from "../transport/poster.js";
import { scrubberFor } from "./secrets.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

export function webhookSink({ url, secret, headers }: SinkOf<"webhook">, context: SinkContext): Sink {
  const poster = new Poster(url, context);
  const scrub = scrubberFor({ url, secret, headers });
  const signer = secret === undefined ? undefined : new Webhook(secret);
  return {
    async send([{ id, body }], signal) {
      const now = new Date();
      const answer = await poster.post(body, signal, {
        ...headers,
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        ...(signer && { "webhook-signature": signer.sign(id, now, body) }),
      });
      assertAccepted(answer, scrub);
      return 1;
    },
    close: () => poster.close(),
  };
}
