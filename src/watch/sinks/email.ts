import { connect } from "node:net";
import { createTransport } from "nodemailer";
import { clip, digest } from "./digest.js";
import { SEND_TIMEOUT_MS } from "./poster.js";
import { namesPrivateHost, privateAddressError, publicLookup } from "./public-address.js";
import { DeliveryError, type Sink, type SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

const MAX_TEXT = 100_000;
const MAX_SUBJECT = 150;

export function emailSink(config: SinkOf<"email">, context: SinkContext): Sink {
  const { host, port, user, password, tls, from, to } = config;
  const transport = createTransport({
    host,
    port,
    secure: tls === "implicit",
    requireTLS: tls === "starttls",
    ignoreTLS: tls === "none",
    ...(user !== undefined && { auth: { user, pass: password } }),
    greetingTimeout: SEND_TIMEOUT_MS,
    socketTimeout: SEND_TIMEOUT_MS,
    getSocket(_options, done) {
      if (context.publicOnly && namesPrivateHost(host)) return done(privateAddressError(), {});
      const socket = connect({
        host,
        port,
        timeout: SEND_TIMEOUT_MS,
        ...(context.publicOnly && { lookup: publicLookup }),
      });
      const fail = (error: Error) => done(error, {});
      const expire = () => socket.destroy(new DeliveryError("no answer (ETIMEDOUT)"));
      socket.once("error", fail).once("timeout", expire);
      socket.once("connect", () => done(null, { connection: socket.off("error", fail).off("timeout", expire) }));
    },
  });
  return {
    paceMs: 5_000,
    async send(messages) {
      const { title, text, count } = digest(messages, MAX_TEXT, context.present);
      const subject = clip(title, MAX_SUBJECT);
      try {
        await transport.sendMail({
          from,
          to,
          subject,
          text,
          messageId: `<${messages[0].id}.${count}@sidereal.invalid>`,
        });
      } catch (error) {
        if (error instanceof DeliveryError) throw error;
        const { code, responseCode } = error as { code?: string; responseCode?: number };
        const rejected = code === "EMESSAGE" && (responseCode ?? 0) >= 500;
        throw new DeliveryError(`SMTP ${responseCode ?? "failed"} (${code})`, { retryable: !rejected });
      }
      return count;
    },
    close: async () => transport.close(),
  };
}
