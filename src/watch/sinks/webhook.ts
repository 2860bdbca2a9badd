import { Webhook } from "standardwebhooks";
import { Poster } from "./poster.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

export function webhookSink({ url, secret, headers }: SinkOf<"webhook">, context: SinkContext): Sink {
  const poster = new Poster(url, context);
  const signer = secret === undefined ? undefined : new Webhook(secret);
  return {
    async send([{ id, body }], signal) {
      const now = new Date();
      await poster.post(body, signal, {
        ...headers,
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        ...(signer && { "webhook-signature": signer.sign(id, now, body) }),
      });
      return 1;
    },
    close: () => poster.close(),
  };
}
