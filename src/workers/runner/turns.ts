import { URGENCIES, type Urgency } from "./offers.js";

/** One call's request for a source account. */
export interface TurnRequest {
  readonly urgency: Urgency;
  readonly deadlineLedger: number;
  /** Resolves once it is decided whether it gets an account: `none-left` if all are in use. It does not reject. */
  take(): Promise<"won" | "lost" | "none-left">;
}

interface Waiting extends TurnRequest {
  readonly workerId: string;
  /** How many of its worker's requests come before it. */
  readonly place: number;
}

/**
 * Decides who gets a network's source accounts, for its own workers and those that it backstops alike: first the windows
 * that can still make their deadline, then those in grace, then arrears. Within each, workers take turns.
 */
export class Turns {
  /** Sorted with the next to go last, unless requests have come since. */
  private waiting: Waiting[] = [];
  private readonly arrivals = new Map<string, readonly TurnRequest[]>();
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

  /** Replaces these workers' requests. Each worker's are in its own order. */
  ask(requests: ReadonlyMap<string, readonly TurnRequest[]>): void {
    for (const [workerId, own] of requests) this.arrivals.set(workerId, own);
    this.serve();
  }

  /** Resolves once every request that is not held back has been decided. */
  async decided(): Promise<void> {
    while (this.serving) await this.serving;
  }

  private serve(): void {
    if (this.serving || !this.peek()) return;
    const serveAll = async () => {
      for (let request = this.peek(); request; request = this.peek()) {
        this.waiting.pop();
        const outcome = await request.take();
        if (outcome === "won") this.lastServed.set(request.workerId, ++this.served);
        // An account that came free now would go to someone behind this one. Everyone asks again when one does.
        if (outcome === "none-left") this.waiting = [];
      }
      this.serving = undefined;
    };
    // A request that is taken may ask again before this call has returned.
    this.serving = Promise.resolve().then(serveAll);
  }

  private peek(): Waiting | undefined {
    if (this.arrivals.size > 0) {
      const fresh = [...this.arrivals].flatMap(([workerId, own]) =>
        own.map((request, place) => ({ ...request, workerId, place })),
      );
      const kept = this.waiting.filter(({ workerId }) => !this.arrivals.has(workerId));
      this.waiting = [...fresh.reverse(), ...kept].sort((a, b) => this.compare(b, a));
      this.arrivals.clear();
    }
    const next = this.waiting.at(-1);
    return next?.urgency === "arrears" && this.holds > 0 ? undefined : next;
  }

  private compare(a: Waiting, b: Waiting): number {
    return (
      URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency) ||
      a.place - b.place ||
      this.turnOf(a) - this.turnOf(b) ||
      a.deadlineLedger - b.deadlineLedger
    );
  }

  /** The worker that has gone longest without an account comes first. */
  private turnOf({ workerId }: Waiting): number {
    return this.lastServed.get(workerId) ?? 0;
  }
}
