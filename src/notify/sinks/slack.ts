import { type Answer, assertAccepted, type Reading } from "../transport/http-failure.js";
import { type ChatService, chatSink, unlink } from "./chat.js";
import { scrubberFor } from "./secrets.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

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

function read({ body }: Answer): Reading {
  return WRONG_SETUP.has(body.trim()) ? { hold: "probe" } : {};
}

export function slackSink({ url }: SinkOf<"slack">, context: SinkContext): Sink {
  const scrub = scrubberFor({ url });
  const service: ChatService = {
    url,
    maxLength: 4_000,
    paceMs: 1_000,
    escape: (text) => unlink(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
    async post(poster, text, signal) {
      const payload = { text, mrkdwn: false, unfurl_links: false, unfurl_media: false };
      assertAccepted(await poster.post(JSON.stringify(payload), signal), scrub, read);
    },
  };
  return chatSink(service, context);
}
