import { SiderealError } from "../../errors.js";
import type { Message } from "../outbox/message.js";
import type { Presenter } from "./presenter.js";

export type Messages = readonly [Message, ...Message[]];

/** Somewhere that alerts go. */
export interface Sink {
  /** The least time between two sends, from the service's rate limit. */
  readonly paceMs?: number;
  /** Delivers the first message, or the first several as one, and says how many. Throws if it delivered none. */
  send(messages: Messages, signal: AbortSignal): Promise<number>;
  close?(): Promise<void>;
}

export interface SinkContext {
  /** Refuse loopback, private and link-local addresses. Set for sinks that came through the API. */
  readonly publicOnly: boolean;
  /** Words an alert, by the sink's template if it has one. */
  readonly present: Presenter;
}

export type SinkFactory<Settings> = (settings: Settings, context: SinkContext) => Sink;

/** Its message is stored and shown, so it never holds a URL or a token. */
export class DeliveryError extends SiderealError {
  /** Set when the service asked for a pause. Such an answer does not count as an attempt. */
  readonly retryAfterMs: number | undefined;

  /** @param options.retryable False when the receiver refused this message in particular. */
  constructor(message: string, options: { retryable?: boolean; retryAfterMs?: number } = {}) {
    super("delivery_failed", message, { retryable: options.retryable ?? true });
    this.retryAfterMs = options.retryAfterMs;
  }
}
