import { messageOf, SiderealError } from "../../../base/errors.js";
import type { SourceBatch } from "../../../chain/feed/batch.js";
import { followLedgers, isRetried } from "../../../chain/feed/follow-ledgers.js";
import type { Match } from "../../../decode/subscription.js";
import type { Notice } from "../../../notify/notice.js";
import type { Database } from "../../../store/database/database.js";
import { sizedTransaction } from "../../../store/database/sized-transaction.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { type Replay, ReplayStore } from "../../../store/watch/replay-store.js";
import { MatchList } from "../../../watch/monitors/match-list.js";
import { isMutedAt, listsOf, type Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";
import { collectMatches } from "../monitors/collect-matches.js";
import { enqueue } from "../monitors/enqueue.js";
import { MonitorPlan } from "../monitors/monitor-plan.js";
import type { NetworkMonitors } from "../monitors/network-monitors.js";
import { isLookBack } from "./give-up.js";
import { presentTime, whyNotReplayable } from "./request-replay.js";

/** Replays take turns of this length, so together they ask of the endpoints what one reader does. */
const TURN_MS = 5_000;
/** New alerts queue behind a replay's, so it reads on only while fewer than this are waiting. */
const MAX_PENDING = 1_000;
const RETRY_MS = { passing: 2_000, lasting: 30_000 };
/** A node's trouble is told of once it has lasted this long. */
const PATIENCE_MS = 60_000;

/** The first of the matches, up to the end of the ledger in which they fill `room`. */
function fitting(matches: Iterable<Match>, room: number): { taken: MatchList; before?: number } {
  const taken = new MatchList();
  let last: number | undefined;
  for (const match of matches) {
    const ledger = match.occurrence.block.number;
    if (taken.size >= room && ledger !== last) return { taken, before: ledger };
    taken.add(match);
    last = ledger;
  }
  return { taken };
}

/** Reads old ledgers for the monitors that look back or are replayed, beside the source and on the same replica. */
export class Replayer {
  /** By replay. */
  private readonly failures = new Map<number, { ledger: number; since: number; retryAt: number }>();

  constructor(
    private readonly context: NetworkContext,
    private readonly monitors: NetworkMonitors,
  ) {}

  /** Gives each replay turns until none can get on. */
  async work(): Promise<void> {
    const { network, database, signal } = this.context;
    for (let hasMoved = true; hasMoved && !signal.aborted; ) {
      if (!(await this.monitors.settleStarts())) return;
      hasMoved = false;
      for (const replay of await new ReplayStore(database).running(network)) {
        if (await this.tryTurn(replay)) hasMoved = true;
      }
    }
  }

  private async tryTurn(replay: Replay): Promise<boolean> {
    const { clock, signal } = this.context;
    const failure = this.failures.get(replay.id);
    // One that has been moved past its trouble need not wait.
    if (failure?.ledger === replay.nextLedger && clock.now() < failure.retryAt) return false;
    try {
      const hasMoved = await this.turn(replay);
      this.failures.delete(replay.id);
      return hasMoved;
    } catch (error) {
      if (signal.aborted || !(error instanceof SiderealError)) throw error;
      await this.noteFailure(replay.id, error);
      return false;
    }
  }

  private async turn(start: Replay): Promise<boolean> {
    const { context, monitors } = this;
    const { client, archive, settings, clock, logger, signal } = context;
    const inForce = monitors.plan;
    const monitor = inForce?.monitors.get(start.monitor);
    const to = Math.min(start.toLedger ?? Infinity, monitors.source.status().cursor ?? 0);
    if (!inForce || start.nextLedger > to) return false;
    if (!monitor) return this.wait(start, "its monitor is not running");
    const obstacle = whyNotReplayable(monitor, start, presentTime(context)) ?? (await this.whyNoAddresses(monitor));
    if (obstacle) return this.wait(start, obstacle);
    const sinks = start.sink ? [start.sink] : monitor.notify;
    let room = await this.roomFor(monitor, sinks);
    if (room <= 0) return this.wait(start, `it waits for ${sinks.join(" or ")} to take what is queued`);

    const plan = await MonitorPlan.compile(context, { monitors: [monitor], specs: inForce.input.specs }, inForce);
    const reading = { client, archive, needs: plan.decoder.needs, onGap: settings.onGap, clock, logger, signal };
    const until = clock.now() + TURN_MS;
    let replay: Replay | undefined = start;
    for await (const batch of followLedgers({ ...reading, from: start.nextLedger, to, resuming: true })) {
      if (monitors.plan?.monitors.get(monitor.id) !== monitor || !monitors.isReader) break;
      replay = await this.commit(replay, { plan, monitor, sinks, room }, batch);
      if (!replay || replay.nextLedger <= batch.through || clock.now() > until) break;
      room = await this.roomFor(monitor, sinks);
      if (room <= 0) break;
    }
    return replay !== start;
  }

  /** A list that is declared empty is about to be filled, and the ledgers would be read for nobody. */
  private async whyNoAddresses(monitor: Monitor): Promise<string | undefined> {
    const [list] = listsOf([monitor]);
    const isEmpty = list !== undefined && (await this.context.lists.current(list)).size === 0;
    return isEmpty ? `it waits for the list ${list} to have addresses` : undefined;
  }

  /**
   * A replay goes at the pace of its quickest sink, and fills at most half of that one's backlog. A sink that fails thus
   * delays no other, and is suspended as it would be for new alerts.
   */
  private async roomFor({ id, maxBacklog }: Monitor, sinks: readonly string[]): Promise<number> {
    const lanes = await new OutboxHistory(this.context.database).backlogs();
    const rooms = sinks.map((name) => {
      const { pending = 0, dead = 0 } = lanes.find(({ stream, sink }) => stream === id && sink === name) ?? {};
      return pending >= MAX_PENDING ? 0 : maxBacklog / 2 - pending - dead;
    });
    return sinks.length > 0 ? Math.max(...rooms) : Infinity;
  }

  /** Gives the replay as it is afterwards, or undefined if it is no longer this one's to move. */
  private async commit(
    replay: Replay,
    { plan, monitor, room, ...given }: { plan: MonitorPlan; monitor: Monitor; sinks: readonly string[]; room: number },
    batch: SourceBatch,
  ): Promise<Replay | undefined> {
    const { network, database, lists, events, signal, storeNotices } = this.context;
    await lists.refresh(plan.lists);
    const { found, through, problems } = await collectMatches(plan, batch);
    const sinks = isMutedAt(monitor, presentTime(this.context)) ? [] : given.sinks;
    const { taken, before: nextLedger = through + 1 } = fitting(found, sinks.length > 0 ? room : Infinity);
    const notices = [...this.monitors.reports.noticesOf(problems), ...gapNotices(replay, batch)];
    const own = { ...monitor, notify: sinks, mutedUntil: undefined };
    const routingOf = (id: string) => (id === monitor.id ? own : this.monitors.plan?.monitors.get(id));
    const state = nextLedger > (replay.toLedger ?? Infinity) ? "done" : "running";
    const write = async (transaction: Database) => {
      // The outbox's lock comes before the replay's row here, as it does in the source's commit.
      notices.push(...(await enqueue(transaction, taken, { network, routingOf, signal, again: !isLookBack(replay) })));
      await storeNotices(transaction, notices);
      const moved = await new ReplayStore(transaction).move(replay, {
        nextLedger,
        state,
        matches: replay.matches + taken.size,
      });
      if (!moved) throw overtaken;
      return moved;
    };
    const moved = await sizedTransaction(database, taken.size, write).catch((error: unknown) => {
      if (error === overtaken) return undefined;
      throw error;
    });
    if (taken.size > 0 || notices.length > 0) events.emit("queued");
    if (moved) await this.monitors.reports.report(taken, problems);
    return moved;
  }

  private async wait(replay: Replay, problem: string): Promise<false> {
    if (replay.problem !== problem) await new ReplayStore(this.context.database).move(replay, { problem });
    return false;
  }

  private async noteFailure(id: number, error: SiderealError): Promise<void> {
    const { database, clock, notify } = this.context;
    const since = this.failures.get(id)?.since ?? clock.now();
    const isPassing = isRetried(error) && clock.now() - since < PATIENCE_MS;
    const replay = await new ReplayStore(database).get(id);
    if (!replay) return;
    const { monitor, nextLedger } = replay;
    this.failures.set(id, {
      ledger: nextLedger,
      since,
      retryAt: clock.now() + RETRY_MS[isPassing ? "passing" : "lasting"],
    });
    await this.wait(replay, messageOf(error));
    if (isPassing) return;
    const held = isLookBack(replay) ? ", and sends nothing newer until it can" : "";
    const cancel = `sidereal deliveries replays --cancel ${id}`;
    const message = `${monitor} cannot read on from ledger ${nextLedger}${held}: ${error.message}. To pass over the old ledgers, run: ${cancel}`;
    await notify({ id: `${id}:${nextLedger}`, type: "monitor.replay_failed", message, data: { monitor, replay: id } });
  }
}

/** Undoes a commit whose replay has been cancelled, or moved by another replica. */
const overtaken = new Error("The replay has moved on");

function gapNotices({ id, monitor }: Replay, { gap }: SourceBatch): Notice[] {
  if (!gap) return [];
  const message = `${monitor} has skipped ledgers ${gap.from} to ${gap.to}: the endpoints no longer have them`;
  const data = { monitor, replay: id, fromLedger: gap.from, toLedger: gap.to };
  return [{ id: `${id}:${gap.from}-${gap.to}`, type: "monitor.replay_failed", message, data }];
}
