import { backoff } from "./backoff.js";
import { type Clock, pause } from "./clock.js";
import { messageOf } from "./errors.js";
import type { Logger } from "./logger.js";

const RESTART_MS = { first: 100, most: 5_000 };
/** A loop that has run for this long since its restart counts as mended. */
const MENDED_MS = 10_000;

interface Failure {
  readonly message: string;
  readonly inARow: number;
  readonly restartAt: number;
}

interface SupervisorOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  /** Ends every loop. */
  readonly signal: AbortSignal;
}

/** Keeps loops running: one that throws or returns is started again, and the others never notice. */
export class Supervisor {
  /** By loop that goes on running, why its last turn failed. Such a loop keeps this itself. */
  readonly failingChores = new Map<string, string>();
  private readonly failures = new Map<string, Failure>();

  constructor(private readonly options: SupervisorOptions) {}

  /** Resolves once the signal has aborted and the loop has ended. Never rejects. */
  async keep(name: string, loop: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    const { clock, signal } = this.options;
    while (!signal.aborted) {
      let cause: unknown = new Error("It ended by itself");
      try {
        await loop(signal);
      } catch (error) {
        cause = error;
      }
      if (signal.aborted) return;
      await pause(clock, this.failed(name, cause), signal);
    }
  }

  problems(): string[] {
    return this.crashes().map(([name, message]) => `${name} failed and is being restarted: ${message}`);
  }

  /** The loops that have failed, until each has run well for a while. */
  crashes(): [name: string, message: string][] {
    return [...this.failures.keys()].flatMap((name) => {
      const failure = this.unmended(name);
      return failure ? [[name, failure.message] as [string, string]] : [];
    });
  }

  /** Gives the pause before the restart. */
  private failed(name: string, cause: unknown): number {
    const { clock, logger } = this.options;
    const before = this.unmended(name);
    const message = messageOf(cause);
    const inARow = (before?.inARow ?? 0) + 1;
    const pauseMs = backoff(RESTART_MS, inARow);
    this.failures.set(name, { message, inARow, restartAt: clock.now() + pauseMs });
    if (message !== before?.message) {
      const stack = cause instanceof Error ? cause.stack : undefined;
      logger.error({ loop: name, error: message, stack }, "A loop failed and is restarted");
    }
    return pauseMs;
  }

  private unmended(name: string): Failure | undefined {
    const failure = this.failures.get(name);
    return failure && this.options.clock.now() < failure.restartAt + MENDED_MS ? failure : undefined;
  }
}
