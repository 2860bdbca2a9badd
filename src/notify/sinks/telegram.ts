import { z } from "zod";
import { type Answer, jsonOf, type Reading } from "../transport/http-failure.js";
import { chatSink, unlink } from "./chat.js";
import { sinkKind, templateSetting, urlSetting } from "./sink-kind.js";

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

export const telegram = sinkKind({
  schema: z.strictObject({
    type: z.literal("telegram"),
    token: z
      .string()
      .regex(/^\d+:[\w-]+$/, "must be a bot token, such as 123456:ABC-def")
      .describe("The bot's token"),
    chatId: z.union([z.string().min(1), z.int()]).describe("The chat to post in"),
    topicId: z.int().min(1).optional().describe("A topic in a forum group"),
    apiUrl: urlSetting.default("https://api.telegram.org").describe("The Bot API's address"),
    template: templateSetting,
  }),
  secrecy: { token: "secret", apiUrl: "secret", chatId: "shown", topicId: "shown" },
  target: { settings: ["apiUrl", "chatId"], host: ({ apiUrl }) => new URL(apiUrl).hostname },
  open({ token, apiUrl, chatId, topicId }, context) {
    const chat = { chat_id: chatId, message_thread_id: topicId };
    const payloadOf = (text: string) => JSON.stringify({ ...chat, text, link_preview_options: { is_disabled: true } });
    return chatSink(context, {
      url: `${apiUrl.replace(/\/$/, "")}/bot${token}/sendMessage`,
      maxLength: 4_096,
      // A group takes 20 messages a minute from a bot.
      paceMs: 3_000,
      escape: unlink,
      read,
      async post(poster, text, signal) {
        const answer = await poster.post(payloadOf(text), signal);
        // A group that became a supergroup has a new id. Telegram names it to each process that still uses the old one.
        const movedTo = refusalIn(answer)?.parameters?.migrate_to_chat_id;
        if (movedTo === undefined) return answer;
        chat.chat_id = movedTo;
        return poster.post(payloadOf(text), signal);
      },
    });
  },
});
