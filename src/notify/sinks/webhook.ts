import { createHmac } from "node:crypto";
import { assertAccepted } from "../transport/http-failure.js";
import { Poster } from "../transport/poster.js";
import { scrubberFor } from "./secrets.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

export function webhookSink({ url, secret, headers }: SinkOf<"webhook">, context: SinkContext): Sink {
  const poster = new Poster(url, context);
  const scrub = scrubberFor({ url, secret, headers });
  const key = secret && Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  return {
    async send([{ id, body }], signal) {
      const timestamp = String(Math.floor(Date.now() / 1000));
      const signature = key && createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
      const answer = await poster.post(body, signal, {
        ...headers,
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        ...(signature && { "webhook-signature": `v1,${signature}` }),
      });
      assertAccepted(answer, scrub);
      return 1;
    },
    close: () => poster.close(),
  };
}
