import { connect } from "node:net";
import type { Scrub } from "../format/scrub.js";
import { DeliveryError, type DeliveryErrorOptions, type SinkContext } from "../sinks/sink.js";
import type { KindContext } from "../sinks/sink-kind.js";
import { SEND_TIMEOUT_MS } from "./http-target.js";
import { namesPrivateHost, privateAddressError, publicLookup } from "./public-address.js";

export interface MailSettings {
  readonly host: string;
  readonly port: number;
  readonly tls?: "starttls" | "implicit" | "none";
  readonly user?: string;
  readonly password?: string;
  readonly from: string;
  readonly to: string[];
}

interface Mail {
  readonly id: string;
  readonly subject: string;
  readonly text: string;
}

/** Who has the mail, and why the others do not. */
export interface MailResult {
  readonly accepted: readonly string[];
  readonly error?: DeliveryError | undefined;
  /** The server works, and has refused the others for good. */
  readonly refusedForGood: boolean;
}

/** What nodemailer adds to an error. */
interface SmtpFailure extends NodeJS.ErrnoException {
  command?: string;
  response?: string;
  responseCode?: number;
  recipient?: string;
  rejectedErrors?: SmtpFailure[];
}

const MESSAGE_TOO_LARGE = 552;
/** A name that does not exist, a certificate that is not trusted, or TLS spoken to a port that has none. */
const WRONG_TARGET = /ENOTFOUND|certificate|wrong version number/;

function handlingOf({ code, command, message, responseCode }: SmtpFailure): DeliveryErrorOptions {
  if (responseCode === undefined) return code === "EAUTH" || WRONG_TARGET.test(message) ? { hold: "probe" } : {};
  if (responseCode < 500) return {};
  const isAboutMessage = code === "EMESSAGE" || (command === "MAIL FROM" && responseCode === MESSAGE_TOO_LARGE);
  return isAboutMessage ? { retryable: false } : { hold: "probe" };
}

function deliveryErrorOf(failure: SmtpFailure, scrub: Scrub): DeliveryError {
  if (failure instanceof DeliveryError) return failure;
  const { code, message, recipient, response, responseCode, syscall } = failure;
  const whom = recipient === undefined ? "" : ` for ${recipient}`;
  // The system's own message holds the server's address, and no more than its code says.
  const reason = scrub(response?.replace(/^\d{3}[ -]/gm, "") ?? (syscall ? `${syscall} failed` : message));
  return new DeliveryError(`SMTP ${responseCode ?? "failed"} (${code})${whom}: ${reason}`, handlingOf(failure));
}

/** The login as AUTH LOGIN and AUTH PLAIN send it, which a server may quote. */
export function encodedLogin({ user, password = "" }: MailSettings): string[] {
  if (user === undefined) return [];
  return [user, password, `\0${user}\0${password}`].map((text) => Buffer.from(text).toString("base64"));
}

async function transportFor(config: MailSettings, { publicOnly }: SinkContext, signal: AbortSignal) {
  const { host, port, user, password, tls } = config;
  // Every command that reads a config loads this file, and few of them send mail.
  const { createTransport } = await import("nodemailer");
  return createTransport({
    host,
    port,
    secure: tls === "implicit",
    requireTLS: tls === "starttls",
    ignoreTLS: tls === "none",
    ...(user !== undefined && { auth: { user, pass: password } }),
    greetingTimeout: SEND_TIMEOUT_MS,
    socketTimeout: SEND_TIMEOUT_MS,
    getSocket(_options, done) {
      if (publicOnly && namesPrivateHost(host)) return done(privateAddressError(), {});
      const socket = connect({
        host,
        port,
        signal,
        timeout: SEND_TIMEOUT_MS,
        ...(publicOnly && { lookup: publicLookup }),
      });
      const fail = (error: Error) => done(error, {});
      const expire = () => socket.destroy(new DeliveryError("no answer (ETIMEDOUT)"));
      socket
        .on("error", () => "nodemailer reports it")
        .once("error", fail)
        .once("timeout", expire);
      socket.once("connect", () => done(null, { connection: socket.off("error", fail).off("timeout", expire) }));
    },
  });
}

/** Gives a function that sends one mail, over a connection of its own, to some of the sink's addresses. */
export function mailer(config: MailSettings, context: KindContext) {
  const { from, to } = config;
  const resultOf = (accepted: readonly string[], failures: readonly SmtpFailure[]): MailResult => {
    const errors = failures.map((failure) => deliveryErrorOf(failure, context.scrub));
    // A recipient who may yet be reached is tried again, whatever was said of the others.
    const error = errors.find(({ hold }) => !hold) ?? errors[0];
    const refusedForGood = failures.every(({ recipient, responseCode = 0 }) => recipient && responseCode >= 500);
    return { accepted, error, refusedForGood };
  };
  return async (
    { id, subject, text }: Mail,
    addresses: readonly string[],
    signal: AbortSignal,
  ): Promise<MailResult> => {
    const transport = await transportFor(config, context, signal);
    const envelope = { from, to: [...addresses] };
    try {
      const sent = await transport.sendMail({
        from,
        to,
        envelope,
        subject,
        text,
        messageId: `<${id}@sidereal.invalid>`,
      });
      // nodemailer reports a success as long as one recipient was accepted.
      const refusals: SmtpFailure[] = sent.rejectedErrors ?? [];
      const refused = new Set(refusals.map(({ recipient }) => recipient?.toLowerCase()));
      const accepted = addresses.filter((address) => !refused.has(address.toLowerCase()));
      return resultOf(accepted, refusals);
    } catch (error) {
      const failure = error as SmtpFailure;
      return resultOf([], failure.rejectedErrors?.length ? failure.rejectedErrors : [failure]);
    } finally {
      transport.close();
    }
  };
}
