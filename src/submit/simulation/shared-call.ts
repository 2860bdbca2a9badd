import { untilAborted } from "../../base/until-aborted.js";

/** One request that several callers wait for. Each may leave alone, and it is aborted once all have. */
export class SharedCall<T> {
  private readonly controller = new AbortController();
  private result: Promise<T> | undefined;
  private waiting = 0;

  constructor(private readonly start: (signal: AbortSignal) => Promise<T>) {}

  async join(signal?: AbortSignal): Promise<T> {
    this.waiting++;
    try {
      this.result ??= this.start(this.controller.signal);
      return await untilAborted(this.result, signal);
    } finally {
      if (--this.waiting === 0) this.controller.abort();
    }
  }
}
