import { SiderealError } from "../../base/errors.js";
import type { Presenter } from "../format/presenter.js";
import type { Body, Message } from "../outbox/message.js";

/** A message as a sink gets it. */
export interface Alert extends Message {
  /** The parsed `body`. */
  readonly payload: Body;
}

export type Alerts = readonly [Alert, ...Alert[]];

/** Says that one of a sink's recipients has a message that others still wait for. */
export interface Receipt {
  readonly messageId: string;
  readonly recipient: string;
}

/** Lets a sink with several recipients try again for only some of them. Replicas share it. */
export interface Receipts {
  find(messageIds: readonly string[]): Promise<Receipt[]>;
  add(receipts: readonly Receipt[]): Promise<void>;
  /** The older alerts of its queue that are still undelivered, such as dead letters, some at a time. */
  overtakenBy(message: Message): AsyncIterable<readonly Message[]>;
}

/** Somewhere that alerts go. */
export interface Sink {
  /** The least time between two sends, from the service's rate limit. */
  readonly paceMs?: number;
  /**
   * Delivers the first alert, or the first several, and says how many. Throws if it delivered none. A sink that
   * returns nothing is given one alert at a time.
   */
  send(alerts: Alerts, signal: AbortSignal, receipts?: Receipts): Promise<number | void>;
  close?(): Promise<void>;
}

export interface SinkContext {
  /** Refuse loopback, private and link-local addresses. Set for sinks that came through the API. */
  readonly publicOnly: boolean;
  /** Words an alert, by its monitor's template or else the sink's, if there is one. */
  readonly present: Presenter;
}

export type SinkFactory<Settings> = (settings: Settings, context: SinkContext) => Sink;

export interface DeliveryErrorOptions {
  /** False when the receiver refused this alert in particular. */
  retryable?: boolean;
  /** The pause that the service asked for. Such an answer does not count as an attempt. */
  retryAfterMs?: number;
  /**
   * Set when the sink's set-up is at fault, so that every alert would fail alike. They all wait, and lose no attempt.
   * With `probe` one is tried now and then. With `stop` none is, until the settings change or someone asks for it.
   */
  hold?: "probe" | "stop";
  /** This many alerts, from the first on, become dead letters at once, so that those behind them need not wait. */
  deadLetters?: number;
}

/**
 * What a sink throws to say how a failure is to be handled. Its message is stored and shown.
 *
 * @example
 * throw new DeliveryError("the queue does not exist", { hold: "probe" });
 */
export class DeliveryError extends SiderealError {
  readonly retryAfterMs: number | undefined;
  readonly hold: DeliveryErrorOptions["hold"];
  readonly deadLetters: number | undefined;

  constructor(message: string, { retryable = true, retryAfterMs, hold, deadLetters }: DeliveryErrorOptions = {}) {
    super("delivery_failed", message, { retryable });
    // A header that is missing or malformed easily ends up here as NaN.
    this.retryAfterMs = Number.isNaN(retryAfterMs) ? undefined : retryAfterMs;
    this.hold = hold;
    this.deadLetters = deadLetters;
  }
}
