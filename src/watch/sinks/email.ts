import type { Message } from "../outbox/message.js";
import { clip, digest } from "./digest.js";
import type { DeliveryError, Messages, Receipt, Sink, SinkContext } from "./sink.js";
import { addressOf, type SinkOf } from "./sink-schema.js";
import { mailer } from "./smtp.js";

const MAX_TEXT = 100_000;
const MAX_SUBJECT = 150;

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
    const mailing = mailings.get(key) ?? { messages: [first, ...rest], addresses: [] };
    mailing.addresses.push(address);
    mailings.set(key, mailing);
  }
  return [...mailings.values()];
}

export function emailSink(config: SinkOf<"email">, context: SinkContext): Sink {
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
      const errors: DeliveryError[] = [];
      for (const { messages, addresses } of mailingsOf(batch, everyone, earlier)) {
        const { accepted, error } = await sendMail(mailOf(messages), addresses, signal);
        reached.push(...accepted.flatMap((recipient) => messages.map(({ id }) => ({ messageId: id, recipient }))));
        if (error) errors.push(error);
      }
      const error = errors.find(({ hold }) => hold) ?? errors[0];
      if (!error) return batch.length;
      await receipts?.add(reached);
      throw error;
    },
  };
}
