import { clip, digest } from "../format/digest.js";
import type { Message } from "../outbox/message.js";
import { type MailResult, mailer } from "../transport/smtp.js";
import { DeliveryError, type Messages, type Receipt, type Sink, type SinkContext } from "./sink.js";
import { addressOf, type SinkOf } from "./sink-schema.js";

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
