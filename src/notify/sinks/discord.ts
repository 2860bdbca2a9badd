import { z } from "zod";
import { version } from "../../base/version.js";
import { type Answer, jsonOf, type Reading } from "../transport/http-failure.js";
import { chatSink, unlink } from "./chat.js";
import { sinkKind, templateSetting, urlSetting, urlTarget } from "./sink-kind.js";

const SUPPRESS_EMBEDS = 4;
/** Discord may block a client that does not name a URL and a version in this form. Sidereal has no site to name. */
const HEADERS = { "user-agent": `DiscordBot (https://sidereal.invalid, ${version})` };

/** Codes that come with a 400 and speak of where the webhook posts, not of the message. */
const WRONG_CHANNEL = new Set([
  10_003, // unknown channel
  50_024, // the wrong type of channel
  50_083, // the thread is archived
  160_005, // the thread is locked
  220_001, // a forum needs a thread_id
]);

const refusalSchema = z.object({ code: z.number() });

function read(answer: Answer): Reading {
  // Discord restricts an address that goes on using a deleted webhook or an invalid token.
  if (answer.status === 401 || answer.status === 404) return { hold: "stop" };
  const code = refusalSchema.safeParse(jsonOf(answer)).data?.code ?? 0;
  const namesBadId = /"(webhook|thread)_id":/.test(answer.body);
  return WRONG_CHANNEL.has(code) || namesBadId ? { hold: "probe" } : {};
}

export const discord = sinkKind({
  schema: z.strictObject({
    type: z.literal("discord"),
    url: urlSetting.describe("A channel's webhook URL, with `?thread_id=…` for a thread"),
    template: templateSetting,
  }),
  secrecy: { url: "secret" },
  target: urlTarget,
  open({ url }, context) {
    const confirming = new URL(url);
    // Without it, Discord answers with a success even for a message that it does not save.
    confirming.searchParams.set("wait", "true");
    return chatSink(context, {
      url: confirming.href,
      maxLength: 2_000,
      // A channel takes 30 webhook messages a minute.
      paceMs: 2_000,
      escape: (text) => unlink(text).replace(/[\\*_~`|<>[\]():#]|^\s*-/g, (mark) => `\\${mark.trim()}`),
      read,
      post(poster, content, signal) {
        const payload = { content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS };
        return poster.post(JSON.stringify(payload), signal, HEADERS);
      },
    });
  },
});
