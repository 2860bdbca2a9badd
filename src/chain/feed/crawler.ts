import type { LedgerSpan } from "../ledger/history.js";

/** Someone who goes through a span of ledgers in order. */
export interface Reader {
  /** The ledger that it will ask for next. */
  next: number;
  readonly to: number;
}

interface Request<Item> extends LedgerSpan {
  resolve(item: Item): void;
  reject(error: unknown): void;
}

/** A stream is given up for a request this far ahead of it, which is nearer the tip and so has less left to read. */
const FAR_AHEAD = 64;

/**
 * Serves any number of readers from one stream of ledgers at a time, and reads no ledger before one of them asks for
 * it. A stream costs a page that runs past its end, so it stays open while a reader may want its next ledger.
 */
export class Crawler<Item> {
  private readonly readers = new Set<Reader>();
  private readonly requests = new Map<Reader, Request<Item>>();
  private stream: { next: number; to: number; stop: AbortController } | undefined;
  private onChange = () => {};

  /** `open` gives an item for each ledger of the span. */
  constructor(private readonly open: (span: LedgerSpan, signal: AbortSignal) => AsyncIterable<Item>) {}

  /** Whether the open stream may yet come to a ledger. */
  isHeadedFor(sequence: number): boolean {
    return this.stream !== undefined && this.stream.next <= sequence && sequence <= this.stream.to;
  }

  /** The reader's next ledger, from a stream that ends at `to` or before. The reader must `leave` when it is done. */
  request(reader: Reader, to: number, signal?: AbortSignal): Promise<Item> {
    signal?.throwIfAborted();
    const answer = new Promise<Item>((resolve, reject) => {
      this.requests.set(reader, { from: reader.next, to, resolve, reject });
    });
    this.readers.add(reader);
    const abort = () => this.requests.get(reader)?.reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    if (this.stream) this.onChange();
    else void this.serve();
    return answer.finally(() => signal?.removeEventListener("abort", abort));
  }

  leave(reader: Reader): void {
    if (!this.readers.delete(reader)) return;
    this.requests.delete(reader);
    if (this.readers.size === 0) this.stream?.stop.abort();
    this.onChange();
  }

  private async serve(): Promise<void> {
    while (this.requests.size > 0) {
      const { from, to } = [...this.requests.values()].reduce((best, other) =>
        (other.from - best.from || other.to - best.to) > 0 ? other : best,
      );
      const stream = { next: from, to, stop: new AbortController() };
      this.stream = stream;
      try {
        for await (const item of this.open({ from, to }, stream.stop.signal)) {
          for (const request of this.take(stream.next++)) request.resolve(item);
          if (stream.next > to || !(await this.isWanted(stream.next))) break;
        }
      } catch (error) {
        // A ledger that is asked for alone must not take the blame for a fault in its neighbour.
        const blamed = (request: LedgerSpan) => request.from < request.to || from === to;
        if (!stream.stop.signal.aborted) for (const request of this.take(stream.next, blamed)) request.reject(error);
      }
    }
    this.stream = undefined;
  }

  private take(sequence: number, matches: (request: LedgerSpan) => boolean = () => true): Request<Item>[] {
    const taken = [...this.requests].filter(([, request]) => request.from === sequence && matches(request));
    for (const [reader] of taken) this.requests.delete(reader);
    return taken.map(([, request]) => request);
  }

  /** Waits for the readers that have just been served to ask for more or to leave. */
  private async isWanted(sequence: number): Promise<boolean> {
    for (;;) {
      const asked = [...this.requests.values()];
      if (asked.some(({ from }) => from > sequence + FAR_AHEAD)) return false;
      if (asked.some(({ from }) => from === sequence)) return true;
      const isComing = (reader: Reader) =>
        !this.requests.has(reader) && sequence - 1 <= reader.next && reader.next <= sequence && sequence <= reader.to;
      if (![...this.readers].some(isComing)) return false;
      await new Promise<void>((resolve) => {
        this.onChange = resolve;
      });
    }
  }
}
