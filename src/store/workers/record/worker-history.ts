import type { Selectable } from "kysely";
import { InputError } from "../../../base/errors.js";
import type { Page, PageQuery } from "../../../base/page.js";
import { toJson } from "../../../chain/xdr/json.js";
import { refuseSecrets } from "../../../submit/signers/secret-scan.js";
import type { SignedAttempt } from "../../../submit/submitter.js";
import type { PolledWindow } from "../../../workers/items/polled-window.js";
import { valueFrom } from "../../../workers/items/value-text.js";
import { UNACCOUNTED } from "../../../workers/runner/review.js";
import { isExcusedBy } from "../../../workers/windows/excuses.js";
import { PresentTerms } from "../../../workers/windows/present-terms.js";
import type { Resolution, Resolved } from "../../../workers/windows/resolution.js";
import { resolved, sharesItsCall } from "../../../workers/windows/resolution.js";
import type { Settlement } from "../../../workers/windows/settlement.js";
import { Timetable } from "../../../workers/windows/timetable.js";
import type { OwedWindow, Window } from "../../../workers/windows/window.js";
import type { StoredWindow, Tries, WindowState, WorkerRecord } from "../../../workers/worker-store.js";
import { type Database, unindexed } from "../../database/database.js";
import { conditionsOf } from "../../database/find-rows.js";
import { filteredPage } from "../../database/paging.js";
import { noteClosing } from "../hand-calls.js";
import { isHeldFor } from "../reopen.js";
import { keepTries, setWindows } from "../window-moves.js";
import {
  claimedQueues,
  lockWorker,
  readWindow,
  type SubmissionStatus,
  setWorker,
  type WorkerTables,
  windowFrom,
  windowsOf,
  workerFrom,
  workerTables,
} from "../worker-tables.js";

/** A window's state as people see it. One that is owed and claimed is `claimed` or `in-flight`. */
export type ShownState = Exclude<WindowState, "released"> | "claimed" | "in-flight";

export interface WindowSummary extends Window {
  readonly network: string;
  readonly revision: string;
  readonly dueMs?: number;
  /** The condition ledger's close, in Unix seconds. */
  readonly conditionTime: number;
  /** Under `forEach`: its key, and the start of its item as JSON. */
  readonly key?: string;
  readonly item?: string;
  readonly state: ShownState;
  /** By operator. */
  readonly tries: Readonly<Record<string, Tries>>;
  readonly excused: boolean;
  /** Why it is held, unknown or unbuildable, or is pending and in doubt. */
  readonly problem?: string;
  readonly settlement?: Settlement;
  readonly resolution?: Resolution;
}

export interface SubmissionSummary {
  readonly workerId: string;
  readonly windowId: string;
  readonly network: string;
  readonly operator: string;
  readonly subscriptionId?: string;
  readonly purpose: "call" | "restore";
  readonly sourceAccount: string;
  readonly sequence: string;
  readonly status: SubmissionStatus;
  readonly hash: string;
  /** Of every envelope that was signed at this sequence. */
  readonly hashes: string[];
  readonly ledger?: number;
  /** The signed fee, and what it cost after refunds, in stroops. */
  readonly fee: number;
  readonly feeCharged?: number;
  /** Unix milliseconds. */
  readonly createdAt: number;
}

type WindowRow = Selectable<WorkerTables["windows"]> & Record<"claim" | "submission" | "excuse_ledger", number | null>;

function problemOf(
  { state, reason }: WindowRow,
  { problem, doubted, dueMs, cancelKey, dueInGap }: OwedWindow,
): string | undefined {
  if (doubted && cancelKey !== undefined && (state === "pending" || state === "unknown")) {
    return "Ledgers after its event cannot be read, and it may have been cancelled or called in them";
  }
  if (state === "held" || state === "given-up") return reason ?? undefined;
  if (state !== "unknown") return state === "unbuildable" ? problem : undefined;
  if (!doubted) return "No history tells what became of its transaction";
  const since = dueMs === undefined ? "its event" : new Date(dueMs).toISOString();
  const lost = `Ledgers after ${since} cannot be read, and someone may have made its call in them`;
  if (dueInGap !== "perhaps") return lost;
  return `${lost}. The worker's terms began or ended in a lost ledger near that time, so it may never have been owed`;
}

const MAX_ITEM_TEXT = 300;

function itemOf({ key, read }: PolledWindow) {
  const item = read?.item === undefined ? undefined : toJson(valueFrom(read.item));
  return { key, item: item?.slice(0, MAX_ITEM_TEXT) };
}

function windowSummary(row: WindowRow): WindowSummary {
  const { window, tries, landed, settlement = landed } = windowFrom(row);
  const { windowId, workerId, conditionLedger, deadlineLedger, revision, dueMs, queuedLedger } = window;
  const identity = { windowId, workerId, conditionLedger, deadlineLedger, network: row.network, revision, dueMs };
  const claimed = row.claim === null ? "owed" : row.submission === null ? "claimed" : "in-flight";
  return {
    ...identity,
    queuedLedger,
    conditionTime: window.conditionTime,
    ...itemOf(window),
    tries,
    excused: row.excuse_ledger !== null && isExcusedBy(row.excuse_ledger, settlement),
    problem: problemOf(row, window),
    state: row.state !== "owed" && row.state !== "released" ? row.state : landed ? "settled" : claimed,
    settlement,
    resolution: row.resolution === null ? undefined : JSON.parse(row.resolution),
  };
}

function submissionSummary(row: Selectable<WorkerTables["submissions"]>): SubmissionSummary {
  const attempts: [SignedAttempt, ...SignedAttempt[]] = JSON.parse(row.attempts);
  return {
    workerId: row.worker_id,
    windowId: row.window_id,
    network: row.network,
    operator: row.operator,
    subscriptionId: row.subscription_id ?? undefined,
    purpose: attempts[0].purpose === "restore" ? "restore" : "call",
    sourceAccount: row.source_account,
    sequence: attempts[0].sequence,
    status: row.status,
    hash: row.hash,
    hashes: attempts.map(({ hash }) => hash),
    ledger: row.ledger ?? undefined,
    fee: row.fee,
    feeCharged: row.ledger === null ? undefined : row.cost,
    createdAt: row.created_at,
  };
}

/** Windows and submissions as people see them, and the one change that a person can make. */
export class WorkerHistory {
  /** Those last compiled, since a worker's windows come one after another. */
  private compiled: { key: string; terms: PresentTerms } | undefined;

  constructor(private readonly database: Database) {}

  windows(query: PageQuery & { workerId?: string; states?: readonly WindowState[] }): Promise<Page<WindowSummary>> {
    const states = query.states?.flatMap((state) => (state === "owed" ? [state, "released"] : [state]));
    const conditions = conditionsOf({ state: states, worker_id: query.workerId });
    return filteredPage(this.database, { table: "windows", conditions }, this.windowRows(), query, windowSummary);
  }

  async window(windowId: string): Promise<WindowSummary | undefined> {
    const row = await this.windowRows().where("windows.window_id", "=", windowId).executeTakeFirst();
    return row && windowSummary(row);
  }

  /** Those of a page of ids that the store has. */
  async named(windowIds: readonly string[]): Promise<WindowSummary[]> {
    if (windowIds.length === 0) return [];
    return (await this.windowRows().where("windows.window_id", "in", windowIds).execute()).map(windowSummary);
  }

  /** Anchors are in the journal too, and are left out here, since they belong to no window. */
  submissions(query: PageQuery & { workerId?: string; windowId?: string }): Promise<Page<SubmissionSummary>> {
    const rows = workerTables(this.database)
      .selectFrom("submissions")
      .selectAll()
      .where(unindexed("window_id"), "!=", "");
    const conditions = conditionsOf({ window_id: query.windowId, worker_id: query.workerId });
    return filteredPage(this.database, { table: "submissions", conditions }, rows, query, submissionSummary);
  }

  /** How many windows are unbuildable, of one worker or of all. */
  async unbuildable(workerId?: string): Promise<number> {
    const rows = workerTables(this.database)
      .selectFrom("windows")
      .select(({ fn }) => fn.countAll<number>().as("count"))
      .where("state", "=", "unbuildable");
    const own = workerId === undefined ? rows : rows.where("worker_id", "=", workerId);
    return Number((await own.executeTakeFirstOrThrow()).count);
  }

  /** How many windows wait, for each worker that has any. */
  backlog(): Promise<{ workerId: string; state: WindowState; count: number }[]> {
    return workerTables(this.database)
      .selectFrom("windows")
      .select((rows) => ["worker_id as workerId", "state", rows.fn.countAll<number>().as("count")])
      .where("state", "in", ["pending", "owed", "unknown", "held"])
      .groupBy(["worker_id", "state"])
      .execute();
  }

  /** The pending windows that an edit will have held when they are due, each with why, oldest first. */
  async outdated(workerId?: string): Promise<Map<string, string>> {
    const found = new Map<string, string>();
    const workers = workerTables(this.database).selectFrom("workers").selectAll();
    for (const row of await (workerId === undefined ? workers : workers.where("worker_id", "=", workerId)).execute()) {
      const record = workerFrom(row);
      if (record.revisions.length < 2) continue;
      const pending = windowsOf(this.database, row.worker_id).selectAll().where("state", "=", "pending");
      // One that is in doubt must be looked up, and not approved with the rest.
      for (const stored of (await pending.where("doubted", "=", 0).orderBy("seq").execute()).map(windowFrom)) {
        const difference = await this.differenceOf(stored, record);
        if (difference !== undefined) found.set(stored.window.windowId, difference);
      }
    }
    return found;
  }

  /** `settled` and `dropped` close a window. `unsettled` has it fired, with its attempts counted afresh. Gives its new state. */
  async resolve(windowId: string, resolution: Resolution): Promise<Resolved["state"]> {
    refuseSecrets({ windowId, ...resolution }, "The resolution");
    return this.database.insistently(async (transaction) => {
      const workerId = windowId.split(":", 1)[0] ?? "";
      const worker = await lockWorker(transaction, workerId, { outdate: true });
      const stored = await readWindow(transaction, windowId);
      if (!worker || !stored) throw new InputError("unknown_window", `There is no window ${windowId}`);
      const record = workerFrom(worker);
      const isClaimed = (await claimedQueues(transaction, workerId)).includes(stored.queue);
      // Releasing one window rewinds the worker, which must not keep the next from being released.
      const { through, openedThrough = 0 } = record.position;
      const isUnderWay = isClaimed || Math.max(through.sequence, openedThrough) < worker.landed_ledger;
      // An `after-last` schedule waits for such a window as for an owed one, and must count from its closing too.
      const isClosing = resolution.as !== "unsettled";
      const isAwaited = isClosing && (await isHeldFor(transaction, windowId, UNACCOUNTED));
      const subject = isAwaited ? { ...stored, state: "owed" as const } : stored;
      const isOutdated = stored.state === "pending" && (await this.differenceOf(stored, record)) !== undefined;
      const earlier = (await new WorkerHistory(transaction).window(windowId))?.resolution;
      const { state, approved, position } = resolved(subject, resolution, record, { isUnderWay, isOutdated, earlier });
      // The runner must know that ledgers are unread for a window that was resting.
      const awake = state !== "released" && { refused_ledger: null };
      // Its condition ledger may be one that came after the lost ones, so reading back from there would not find them.
      const staysDoubted = stored.state === "held" && stored.window.doubted && stored.window.dueInGap !== undefined;
      const afresh = !isClosing && { doubted: staysDoubted ? 1 : 0, tries: "{}", called_ledger: null, ...awake };
      await keepTries(transaction, [stored.window]);
      await setWindows(transaction, [stored.window], {
        ...afresh,
        state,
        approved,
        resolution: JSON.stringify(resolution),
      });
      if (position) await setWorker(transaction, workerId, { position: JSON.stringify(position) });
      if (sharesItsCall(stored.window, resolution, record)) await noteClosing(transaction, stored.window);
      return state;
    });
  }

  private async differenceOf({ window, approved }: StoredWindow, { workerId, revisions }: WorkerRecord) {
    const latest = revisions.at(-1);
    if (!latest || latest.hash === (approved ?? window.revision)) return undefined;
    const key = `${workerId} ${latest.hash}`;
    if (this.compiled?.key !== key) {
      this.compiled = { key, terms: new PresentTerms(await Timetable.of(revisions), latest) };
    }
    return this.compiled.terms.difference(window, approved);
  }

  private windowRows() {
    return workerTables(this.database)
      .selectFrom("windows")
      .leftJoin("claims", "claims.window_id", "windows.window_id")
      .leftJoin("window_excuses", "window_excuses.window_id", "windows.window_id")
      .selectAll("windows")
      .select(["claims.seq as claim", "claims.submission", "window_excuses.ledger as excuse_ledger"]);
  }
}
