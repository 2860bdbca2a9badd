import { type Outage, OutageStore } from "../../store/app/outage-store.js";
import type { SourceStatus } from "../../watch/source/source-status.js";
import type { NetworkContext } from "../engine/context.js";

/** A failover or a short rate limit is over sooner, and should wake nobody. */
const OUTAGE_MS = 60_000;

/** A halt is no outage: the endpoints may well answer, and `source.halted` tells of it. */
export function outageIn({ problem, cursor }: SourceStatus): string | undefined {
  // A source that has no cursor yet sends no notice of its own.
  if (problem?.severity === "halted" && cursor !== undefined) return undefined;
  const isOfEndpoints = /^(rpc_|network_reset$|wrong_network$)/.test(problem?.code ?? "");
  return isOfEndpoints ? problem?.message : undefined;
}

/** Sends one notice when a network's endpoints have failed for a minute, and one when ledgers are read again. */
export class OutageWatch {
  private failingSince: number | undefined;

  constructor(private readonly context: NetworkContext) {}

  /** The status is that of the replica that reads the source, so one that merely stands by raises no alarm. */
  async look(status: SourceStatus): Promise<void> {
    const { network, database, clock } = this.context;
    const cause = outageIn(status);
    this.failingSince = cause === undefined ? undefined : (this.failingSince ?? clock.now());
    const announced = await new OutageStore(database).get(network);
    if (announced) {
      if (cause === undefined && this.hasMovedOn(status, announced)) await this.end(announced);
    } else if (cause !== undefined && clock.now() - (this.failingSince ?? Infinity) >= OUTAGE_MS) {
      await this.begin(status.cursor ?? 0, cause);
    }
  }

  /** Just after a restart nothing has failed yet, so the lack of a problem proves nothing. */
  private hasMovedOn({ state, cursor = 0 }: SourceStatus, outage: Outage): boolean {
    const { latest, error } = this.context.tip;
    return state === "paused" ? latest !== undefined && !error : cursor > outage.cursor;
  }

  private begin(cursor: number, cause: string): Promise<void> {
    const { network } = this.context;
    const message = `The endpoints of ${network} have given no ledger for a minute, so alerts and calls may be held up: ${cause}`;
    return this.announce("network.rpc_down", message, (store) => store.begin(network, cursor));
  }

  private end({ cursor }: Outage): Promise<void> {
    const { network } = this.context;
    const reading = cursor > 0 ? "goes on from where it stopped" : "has begun at `startLedger`, or else at the tip";
    const message = `The endpoints of ${network} work again, and Sidereal ${reading}`;
    return this.announce("network.rpc_recovered", message, (store) => store.end(network));
  }

  private async announce(type: string, message: string, change: (store: OutageStore) => Promise<Outage | undefined>) {
    const { database, events, storeNotices } = this.context;
    await database.transaction(async (transaction) => {
      const outage = await change(new OutageStore(transaction));
      if (!outage) return;
      const { cursor, announcedAt } = outage;
      await storeNotices(transaction, [{ id: `${cursor}:${announcedAt}`, type, message, data: { cursor } }]);
    });
    events.emit("queued");
  }
}
