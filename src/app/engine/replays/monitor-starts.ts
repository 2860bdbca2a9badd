import { InputError } from "../../../base/errors.js";
import { resolveStart } from "../../../chain/feed/on-offer.js";
import type { LedgerSpan } from "../../../chain/ledger/history.js";
import type { Match } from "../../../decode/subscription.js";
import type { Notice } from "../../../notify/notice.js";
import type { Database } from "../../../store/database/database.js";
import { type Replay, ReplayStore } from "../../../store/watch/replay-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { conditionOf } from "../../../watch/conditions/condition-schema.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";
import type { PlanInput } from "../monitors/monitor-plan.js";
import { unmatchedNotice } from "../supervise/peer-monitors.js";
import { isLookBack, owedFrom } from "./give-up.js";

type StartContext = Pick<NetworkContext, "network" | "client" | "archive"> &
  Partial<Pick<NetworkContext, "database" | "signal">>;

/** Throws for a `startLedger` that is out of reach. One that was taken on earlier may have dropped out of reach since. */
export async function assertStartsOnOffer(context: StartContext, monitors: readonly Monitor[]): Promise<void> {
  const { network, database, client, signal } = context;
  const starting = monitors.filter(({ startLedger }) => startLedger !== undefined);
  const marks = starting.length > 0 && database ? await new ReplayStore(database).marks(network, "start") : undefined;
  for (const { id, startLedger } of starting) {
    if (marks?.get(id) === startLedger) continue;
    await resolveStart(context, startLedger, await client.bounds(signal)).catch((cause: unknown) => {
      if (!(cause instanceof InputError)) throw cause;
      throw new InputError(cause.code, `The startLedger of ${id}: ${cause.message}`, { hint: cause.hint, cause });
    });
  }
}

/** What a commit does about the monitors that look back. */
export interface Handover {
  /** False for a match that the monitor's look-back is to send, in its turn, or that comes before its start. */
  isLive(match: Match): boolean;
  /** Call it in the commit's transaction. Ends the look-backs that the source takes over from. */
  save(transaction: Database, through: number): Promise<void>;
}

/**
 * Keeps track of where each monitor starts and is paused. A monitor with a new `startLedger` belongs to a replay, which
 * reads from there up to the source's cursor. The first commit that finds it level with the cursor takes it over, so
 * its alerts stay in order, and none is sent by both or by neither.
 */
export class MonitorStarts {
  /** What the marks were last brought in line with. */
  private settled: { input: PlanInput; hasLookBacks: boolean } | undefined;

  constructor(private readonly context: NetworkContext) {}

  /** Another replica may have changed the marks while it held the source. */
  forget(): void {
    this.settled = undefined;
  }

  isSettled(input: PlanInput): boolean {
    return this.settled?.input === input;
  }

  /** Call it with monitors that are in force, on the replica that holds the source. */
  async settle(input: PlanInput): Promise<void> {
    if (this.isSettled(input)) return;
    const { network, database, events, storeNotices } = this.context;
    const notices = await database.exclusively(`starts:${network}`, async (transaction) => {
      const store = new ReplayStore(transaction);
      const cursor = (await sourceStore(transaction).get(network))?.cursor ?? 0;
      const told = await this.markStarts(store, input.monitors, cursor);
      told.push(...(await this.markPauses(store, input.monitors, cursor)));
      await storeNotices(transaction, told);
      return told;
    });
    this.settled = { input, hasLookBacks: true };
    if (notices.length > 0) events.emit("queued");
  }

  async handover(input: PlanInput, { from }: Pick<LedgerSpan, "from">): Promise<Handover> {
    await this.settle(input);
    const { settled } = this;
    const open = settled?.hasLookBacks === false ? [] : await this.lookBacks(new ReplayStore(this.context.database));
    if (settled && open.length === 0) settled.hasLookBacks = false;
    const liveFrom = new Map(
      open.map(({ monitor, nextLedger }) => [monitor, nextLedger >= from ? nextLedger : Infinity]),
    );
    return {
      isLive: ({ subscriptionId, occurrence }) => occurrence.block.number >= (liveFrom.get(subscriptionId) ?? 0),
      async save(transaction, through) {
        for (const replay of open.filter(({ nextLedger }) => from <= nextLedger && nextLedger <= through + 1)) {
          await new ReplayStore(transaction).move(replay, { state: "done", toLedger: replay.nextLedger - 1 });
        }
      },
    };
  }

  private async lookBacks(store: ReplayStore): Promise<Replay[]> {
    return (await store.running(this.context.network)).filter(isLookBack);
  }

  /** Gives a notice for each monitor whose new start passes over ledgers that its last look-back had held back. */
  private async markStarts(store: ReplayStore, monitors: readonly Monitor[], cursor: number): Promise<Notice[]> {
    const { network } = this.context;
    const marks = await store.marks(network, "start");
    const moved = monitors.filter(({ id, startLedger }) => marks.get(id) !== startLedger);
    const open = moved.length > 0 ? await this.lookBacks(store) : [];
    const notices: Notice[] = [];
    for (const each of moved) {
      const { id: monitor, startLedger } = each;
      const earlier = open.find((replay) => replay.monitor === monitor);
      const heldFrom = earlier ? owedFrom(earlier, cursor) : cursor + 1;
      if (earlier) await store.cancel({ id: earlier.id });
      await store.setMark({ network, mark: "start", monitor }, startLedger);
      // A monitor that loses its startLedger midway still sends what has come since it was given one.
      const fromLedger = startLedger ?? (earlier && heldFrom);
      if (fromLedger === undefined) continue;
      await store.add({ network, monitor, fromLedger, heldFrom });
      const passedOver = { monitor: each, fromLedger: heldFrom, toLedger: Math.min(fromLedger - 1, cursor) };
      if (heldFrom <= passedOver.toLedger)
        notices.push(unmatchedNotice(passedOver, "while it looked back from an earlier start"));
    }
    return notices;
  }

  /** Replays what a resumed monitor has missed, if that was asked for. Otherwise gives a notice with those ledgers. */
  private async markPauses(store: ReplayStore, monitors: readonly Monitor[], cursor: number): Promise<Notice[]> {
    const { network } = this.context;
    const marks = await store.marks(network, "pause");
    const switched = monitors.filter(({ id, paused = false }) => paused !== marks.has(id));
    if (switched.length === 0) return [];
    const open = await this.lookBacks(store);
    const catchingUp = await store.marks(network, "catchUp");
    const notices: Notice[] = [];
    for (const each of switched) {
      const { id: monitor, paused } = each;
      await store.setMark({ network, mark: "pause", monitor }, paused ? cursor + 1 : undefined);
      if (!paused) await store.setMark({ network, mark: "catchUp", monitor }, undefined);
      const fromLedger = marks.get(monitor) ?? Infinity;
      const toLedger = Math.min(
        cursor,
        (open.find((replay) => replay.monitor === monitor)?.nextLedger ?? Infinity) - 1,
      );
      if (fromLedger > toLedger || conditionOf(each)) continue;
      if (catchingUp.has(monitor)) await store.add({ network, monitor, fromLedger, toLedger });
      else notices.push(unmatchedNotice({ monitor: each, fromLedger, toLedger }, "while it was paused"));
    }
    return notices;
  }
}
