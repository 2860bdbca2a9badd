import { z } from "zod";
import { type Answer, assertAccepted, jsonOf, type Reading } from "../transport/http-failure.js";
import { type ChatService, chatSink, unlink } from "./chat.js";
import { scrubberFor } from "./secrets.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

/** Telegram answers 400 both for a bad message and for a bad chat, and only the description tells which. */
const NAMES_THE_CHAT = /chat|group|channel|thread|topic|forum|peer|user|bot|rights/i;

const refusalSchema = z.object({
  description: z.string(),
  parameters: z.object({ migrate_to_chat_id: z.int().optional() }).optional(),
});

function refusalIn(answer: Answer) {
  return refusalSchema.safeParse(jsonOf(answer)).data;
}

function read(answer: Answer): Reading {
  const reason = refusalIn(answer)?.description;
  const isWrongChat = answer.status === 400 && NAMES_THE_CHAT.test(reason ?? "");
  return isWrongChat ? { reason, hold: "probe" } : { reason };
}

export function telegramSink(config: SinkOf<"telegram">, context: SinkContext): Sink {
  const scrub = scrubberFor(config);
  let { chatId } = config;
  const payloadOf = (text: string) =>
    JSON.stringify({
      chat_id: chatId,
      message_thread_id: config.topicId,
      text,
      link_preview_options: { is_disabled: true },
    });
  const service: ChatService = {
    url: `${config.apiUrl.replace(/\/$/, "")}/bot${config.token}/sendMessage`,
    maxLength: 4_096,
    // A group takes 20 messages a minute from a bot.
    paceMs: 3_000,
    escape: unlink,
    async post(poster, text, signal) {
      let answer = await poster.post(payloadOf(text), signal);
      // A group that became a supergroup has a new id. Telegram names it to each process that still uses the old one.
      const movedTo = refusalIn(answer)?.parameters?.migrate_to_chat_id;
      if (movedTo !== undefined) {
        chatId = movedTo;
        answer = await poster.post(payloadOf(text), signal);
      }
      assertAccepted(answer, scrub, read);
    },
  };
  return chatSink(service, context);
}
