import { z } from "zod";
import { chatSink, unlink } from "./chat.js";
import { sinkKind, templateSetting, urlSetting, urlTarget } from "./sink-kind.js";

/** Slack's body is one word. An admin can undo these at Slack, an archived channel's 410 too, so they are probed. */
const WRONG_SETUP = new Set([
  "action_prohibited",
  "channel_is_archived",
  "channel_not_found",
  "invalid_token",
  "no_active_hooks",
  "no_service",
  "no_service_id",
  "no_team",
  "posting_to_general_channel_denied",
  "team_disabled",
  "user_not_found",
]);

export const slack = sinkKind({
  schema: z.strictObject({
    type: z.literal("slack"),
    url: urlSetting.describe("An incoming webhook's URL"),
    template: templateSetting,
  }),
  secrecy: { url: "secret" },
  target: urlTarget,
  open: ({ url }, context) =>
    chatSink(context, {
      url,
      maxLength: 4_000,
      paceMs: 1_000,
      escape: (text) => unlink(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
      read: ({ body }) => (WRONG_SETUP.has(body.trim()) ? { hold: "probe" } : {}),
      post(poster, text, signal) {
        const payload = { text, mrkdwn: false, unfurl_links: false, unfurl_media: false };
        return poster.post(JSON.stringify(payload), signal);
      },
    }),
});
