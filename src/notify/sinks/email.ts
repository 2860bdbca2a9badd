import { z } from "zod";
import { getOrAdd } from "../../base/get-or-add.js";
import { clip } from "../format/clip.js";
import { digest } from "../format/digest.js";
import type { Message, Messages } from "../outbox/message.js";
import { encodedLogin, type MailResult, type MailSettings, mailer } from "../transport/smtp.js";
import { DeliveryError, type Receipt, type Sink } from "./sink.js";
import { type KindContext, sinkKind, templateSetting } from "./sink-kind.js";

const MAX_TEXT = 100_000;
const MAX_SUBJECT = 150;
/** A server on this port speaks TLS from the first byte. */
const SMTPS_PORT = 465;

/** The bare address of a mailbox such as `Alerts <ops@example.com>`. */
function addressOf(mailbox: string): string {
  return /^[^\p{Cc}<>,;:"@]*<(.*)>$/u.exec(mailbox)?.[1] ?? mailbox;
}

const mailbox = z
  .string()
  .max(320)
  .refine(
    (text) => z.email().safeParse(addressOf(text)).success,
    "must be an address, such as ops@example.com or Alerts <ops@example.com>",
  );

interface Mailing {
  readonly messages: Messages;
  readonly addresses: string[];
}

/** One mailing for each set of addresses that lack the same messages. Unless some were refused, that is one for all. */
function mailingsOf(messages: readonly Message[], addresses: readonly string[], receipts: readonly Receipt[]) {
  const mailings = new Map<string, Mailing>();
  for (const address of addresses) {
    const has = new Set(receipts.filter(({ recipient }) => recipient === address).map(({ messageId }) => messageId));
    const lacking = messages.filter(({ id }) => !has.has(id));
    const [first, ...rest] = lacking;
    if (!first) continue;
    const key = lacking.map(({ id }) => id).join();
    getOrAdd(mailings, key, (): Mailing => ({ messages: [first, ...rest], addresses: [] })).addresses.push(address);
  }
  return [...mailings.values()];
}

function open(config: MailSettings, context: KindContext): Sink {
  const sendMail = mailer(config, context);
  const everyone = [...new Set(config.to.map(addressOf))];
  const mailOf = (messages: Messages) => {
    const { title, text, count } = digest(messages, MAX_TEXT, context.present);
    return { id: `${messages[0].id}.${count}`, subject: clip(title, MAX_SUBJECT), text, count };
  };
  return {
    paceMs: 5_000,
    async send(waiting, signal, receipts) {
      const batch = waiting.slice(0, mailOf(waiting).count);
      const earlier = (await receipts?.find(batch.map(({ id }) => id))) ?? [];
      const reached: Receipt[] = [];
      const failed: MailResult[] = [];
      for (const { messages, addresses } of mailingsOf(batch, everyone, earlier)) {
        const result = await sendMail(mailOf(messages), addresses, signal);
        for (const recipient of result.accepted)
          reached.push(...messages.map(({ id }) => ({ messageId: id, recipient })));
        if (result.error) failed.push(result);
      }
      const worst = failed.find(({ refusedForGood }) => !refusedForGood) ?? failed[0];
      if (!worst?.error) return batch.length;
      await receipts?.add(reached);
      // One stale address must not hold back everyone's alerts. A replay goes to those alone who lack them.
      const othersHaveThem = worst.refusedForGood && earlier.length + reached.length > 0;
      throw othersHaveThem ? new DeliveryError(worst.error.message, { deadLetters: batch.length }) : worst.error;
    },
  };
}

const schema = z.strictObject({
  type: z.literal("email"),
  host: z.string().min(1).describe("The SMTP server"),
  port: z.int().min(1).max(65_535).default(587).describe("The server's port"),
  tls: z
    .enum(["starttls", "implicit", "none"])
    .optional()
    .describe("By default `implicit` on port 465, and `starttls` on any other"),
  user: z.string().optional().describe("The login's name"),
  password: z.string().optional().describe("The login's password"),
  from: mailbox.describe("The sender, such as `Alerts <ops@example.com>`"),
  to: z.array(mailbox).min(1).max(50).describe("The recipients"),
  template: templateSetting,
});

export const email = sinkKind({
  schema: schema.overwrite((own) => ({ ...own, tls: own.tls ?? (own.port === SMTPS_PORT ? "implicit" : "starttls") })),
  secrecy: {
    host: "private",
    user: "secret",
    password: "secret",
    port: "shown",
    tls: "shown",
    from: "shown",
    to: "shown",
  },
  encodedSecrets: encodedLogin,
  target: { settings: ["host", "port", "tls", "to"], host: ({ host }) => host },
  open,
});
