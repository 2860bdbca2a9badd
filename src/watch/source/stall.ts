import type { Clock } from "../../base/clock.js";
import type { SourceProblem } from "./source-store.js";

/** One request may take 30 s to time out, and the next endpoint then answers. */
const STALL_MS = 45_000;

/**
 * Notices that a closed ledger is not being served. Reads that hang raise no error for minutes, since each is first
 * repeated in cheaper forms.
 */
export class Stall {
  private awaited: { readonly ledger: number; readonly since: number } | undefined;

  constructor(private readonly clock: Pick<Clock, "now">) {}

  /** @param fetching The ledger that the reader waits for, unless it is busy storing others. */
  look(fetching: number | undefined, tip: number): SourceProblem | undefined {
    const now = this.clock.now();
    if (fetching === undefined || fetching > tip) this.awaited = undefined;
    else if (fetching !== this.awaited?.ledger) this.awaited = { ledger: fetching, since: now };
    if (!this.awaited || now - this.awaited.since < STALL_MS) return undefined;
    const message = `Ledger ${this.awaited.ledger} has closed, and no endpoint has served it in ${STALL_MS / 1000} s`;
    return { severity: "degraded", code: "rpc_unavailable", message };
  }
}
