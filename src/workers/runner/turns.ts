import { URGENCIES, type Urgency } from "./offers.js";

/** One call's wish for a source account. */
export interface Wish {
  readonly urgency: Urgency;
  readonly deadlineLedger: number;
  /** Resolves once it is decided whether it gets an account: `none-left` if all are in use. It does not reject. */
  take(): Promise<"won" | "lost" | "none-left">;
}

interface Queued extends Wish {
  readonly workerId: string;
  /** How many of its worker's wishes come before it. */
  readonly place: number;
}

/**
 * Decides who gets a network's source accounts, for the runner and the backstop alike: first the windows that can still
 * make their deadline, then those in grace, then arrears. Within each, workers take turns.
 */
export class Turns {
  /** Sorted with the next to go last, unless wishes have come since. */
  private queue: Queued[] = [];
  private readonly arrivals = new Map<string, readonly Wish[]>();
  private readonly lastServed = new Map<string, number>();
  private served = 0;
  private holds = 0;
  private serving: Promise<void> | undefined;

  /** Keeps arrears waiting until the result is called, since a window that is due now may be about to ask. */
  hold(): () => void {
    let held = true;
    this.holds++;
    return () => {
      if (held) this.holds--;
      held = false;
      this.serve();
    };
  }

  /** Replaces these workers' wishes. Each worker's are in its own order. */
  ask(wishes: ReadonlyMap<string, readonly Wish[]>): void {
    for (const [workerId, own] of wishes) this.arrivals.set(workerId, own);
    this.serve();
  }

  /** Resolves once every wish that is not held back has been decided. */
  async decided(): Promise<void> {
    while (this.serving) await this.serving;
  }

  private serve(): void {
    if (this.serving || !this.peek()) return;
    const serveAll = async () => {
      for (let wish = this.peek(); wish; wish = this.peek()) {
        this.queue.pop();
        const outcome = await wish.take();
        if (outcome === "won") this.lastServed.set(wish.workerId, ++this.served);
        // An account that came free now would go to someone behind this one. Everyone asks again when one does.
        if (outcome === "none-left") this.queue = [];
      }
      this.serving = undefined;
    };
    // A wish that is taken may ask again before this call has returned.
    this.serving = Promise.resolve().then(serveAll);
  }

  private peek(): Queued | undefined {
    if (this.arrivals.size > 0) {
      const fresh = [...this.arrivals].flatMap(([workerId, own]) =>
        own.map((wish, place) => ({ ...wish, workerId, place })),
      );
      const kept = this.queue.filter(({ workerId }) => !this.arrivals.has(workerId));
      this.queue = [...fresh.reverse(), ...kept].sort((a, b) => this.compare(b, a));
      this.arrivals.clear();
    }
    const next = this.queue.at(-1);
    return next?.urgency === "arrears" && this.holds > 0 ? undefined : next;
  }

  private compare(a: Queued, b: Queued): number {
    return (
      URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency) ||
      a.place - b.place ||
      this.turnOf(a) - this.turnOf(b) ||
      a.deadlineLedger - b.deadlineLedger
    );
  }

  /** The worker that has gone longest without an account comes first. */
  private turnOf({ workerId }: Queued): number {
    return this.lastServed.get(workerId) ?? 0;
  }
}
