import { digest } from "./digest.js";
import { Poster } from "./poster.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

interface Service {
  maxLength: number;
  paceMs: number;
  escape: (text: string) => string;
  payload: (text: string) => object;
}

/** Chat clients turn `@name`, `/command` and anything like a URL into live links even in plain text. */
function unlink(text: string): string {
  return text.replace(/[@#]|[./](?=\p{L})|:(?=\/)/gu, "$&\u200b");
}

function chatSink(url: string, service: Service, context: SinkContext): Sink {
  const poster = new Poster(url, context);
  return {
    paceMs: service.paceMs,
    async send(messages, signal) {
      const { text, count } = digest(messages, service.maxLength, (message) =>
        context.present(message, service.escape),
      );
      await poster.post(JSON.stringify(service.payload(text)), signal);
      return count;
    },
    close: () => poster.close(),
  };
}

export function slackSink({ url }: SinkOf<"slack">, context: SinkContext): Sink {
  const service: Service = {
    maxLength: 4_000,
    paceMs: 1_000,
    escape: (text) => unlink(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
    payload: (text) => ({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false }),
  };
  return chatSink(url, service, context);
}

const DISCORD_SUPPRESS_EMBEDS = 4;

export function discordSink({ url }: SinkOf<"discord">, context: SinkContext): Sink {
  const service: Service = {
    maxLength: 2_000,
    // A channel takes 30 webhook messages a minute.
    paceMs: 2_000,
    escape: (text) => unlink(text).replace(/[\\*_~`|<>[\]():#]|^\s*-/g, (mark) => `\\${mark.trim()}`),
    payload: (content) => ({ content, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS }),
  };
  return chatSink(url, service, context);
}

export function telegramSink(config: SinkOf<"telegram">, context: SinkContext): Sink {
  const service: Service = {
    maxLength: 4_096,
    // A group takes 20 messages a minute from a bot.
    paceMs: 3_000,
    escape: unlink,
    payload: (text) => ({ chat_id: config.chatId, text, link_preview_options: { is_disabled: true } }),
  };
  return chatSink(`${config.apiUrl.replace(/\/$/, "")}/bot${config.token}/sendMessage`, service, context);
}
