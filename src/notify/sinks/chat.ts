import { digest } from "../format/digest.js";
import { Poster } from "../transport/poster.js";
import type { Sink, SinkContext } from "./sink.js";

export interface ChatService {
  readonly url: string;
  readonly maxLength: number;
  readonly paceMs: number;
  readonly escape: (text: string) => string;
  /** Throws unless the service took the text. */
  post(poster: Poster, text: string, signal: AbortSignal): Promise<void>;
}

/** Chat clients turn `@name`, `/command` and anything like a URL into live links even in plain text. */
export function unlink(text: string): string {
  return text.replace(/[@#]|[./](?=\p{L})|:(?=\/)/gu, "$&\u200b");
}

export function chatSink(service: ChatService, context: SinkContext): Sink {
  const poster = new Poster(service.url, context);
  return {
    paceMs: service.paceMs,
    async send(messages, signal) {
      const { text, count } = digest(messages, service.maxLength, (message) =>
        context.present(message, service.escape),
      );
      await service.post(poster, text, signal);
      return count;
    },
    close: () => poster.close(),
  };
}
