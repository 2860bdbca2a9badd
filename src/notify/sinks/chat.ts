import { digest } from "../format/digest.js";
import { type Answer, assertAccepted, type Reading } from "../transport/http-failure.js";
import { Poster } from "../transport/poster.js";
import type { Sink } from "./sink.js";
import type { KindContext } from "./sink-kind.js";

interface ChatService {
  readonly url: string;
  readonly maxLength: number;
  readonly paceMs: number;
  readonly escape: (text: string) => string;
  readonly read: (answer: Answer) => Reading;
  post(poster: Poster, text: string, signal: AbortSignal): Promise<Answer>;
}

/** Chat clients turn `@name`, `/command` and anything like a URL into live links even in plain text. */
export function unlink(text: string): string {
  return text.replace(/[@#]|[./](?=\p{L})|:(?=\/)/gu, "$&\u200b");
}

export function chatSink(context: KindContext, service: ChatService): Sink {
  const poster = new Poster(service.url, context);
  return {
    paceMs: service.paceMs,
    async send(messages, signal) {
      const { text, count } = digest(messages, service.maxLength, (message) =>
        context.present(message, service.escape),
      );
      assertAccepted(await service.post(poster, text, signal), context.scrub, service.read);
      return count;
    },
    close: () => poster.close(),
  };
}
