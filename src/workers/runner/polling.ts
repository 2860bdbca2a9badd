import { messageOf, SiderealError } from "../../base/errors.js";
import type { Revision } from "../definition/revision.js";
import type { KeyChanges, StoredKey } from "../items/item-keys.js";
import { ItemLine } from "../items/item-line.js";
import { polledWindow } from "../items/polled-window.js";
import type { RunnerContext } from "../runner-context.js";
import { kindOf } from "../triggers/kinds.js";
import type { Listing, Poll } from "../triggers/trigger-kind.js";
import type { BookChange, WindowBook } from "../windows/window-book.js";
import type { WorkerSnapshot } from "../worker-store.js";
import type { Backlog } from "./backlog.js";

export interface PollResult {
  /** Undefined if the condition could not be read. */
  readonly holds: boolean | undefined;
  readonly clearedLedger?: number;
  readonly opened: BookChange[];
  readonly isList?: boolean;
  /** Given if a list's keys have changed. */
  readonly keys?: KeyChanges;
}

const dayOf = ({ through }: WindowBook) => Math.floor(through.closeTime / 86_400);

/** Opens the windows of one worker whose trigger reads a contract in every ledger. */
export class Polling {
  private compiled?: { hash: string; poll: Poll };
  private readonly line = new ItemLine();
  private stored?: { version: number; keys: readonly StoredKey[] };

  constructor(
    private readonly context: RunnerContext,
    private readonly backlog: Backlog,
  ) {}

  /**
   * Polls for the ledger that the book has reached, and gives undefined if the trigger in force there is not polled.
   * `changes` are those that the book has had since the snapshot.
   */
  async run(
    book: WindowBook,
    snapshot: WorkerSnapshot,
    changes: readonly BookChange[],
    signal?: AbortSignal,
  ): Promise<PollResult | undefined> {
    const { alerts } = this.context;
    const revision = book.timetable.at(book.through.sequence);
    if (!revision || !kindOf(revision.trigger).poller) {
      for (const type of ["condition", "unbuildable"] as const) alerts.stand(type, snapshot.workerId, undefined);
      return undefined;
    }
    // Another process has been further, and has rewound the worker. This ledger's windows have been opened before.
    if ((book.position.openedThrough ?? 0) > book.through.sequence) return { holds: undefined, opened: [] };
    const polled = await this.poll(revision, book, snapshot.clearedLedger, signal);
    if (polled?.listing) return this.openItems(revision, polled.listing, book, snapshot, changes);
    const opened: BookChange[] = [];
    let unbuildable: string | undefined;
    for (const cause of polled?.causes ?? []) {
      const window = polledWindow(book.timetable, revision, cause);
      if (window.problem === undefined) opened.push(book.add(window));
      else {
        unbuildable = `Cannot build the arguments: ${window.problem}`;
        await alerts.send("unbuildable", window, unbuildable, revision.hash);
      }
    }
    if (polled) alerts.stand("unbuildable", revision.workerId, unbuildable);
    return { holds: polled?.holds, clearedLedger: polled?.clearedLedger, opened };
  }

  private async openItems(
    revision: Revision,
    listing: Listing,
    book: WindowBook,
    snapshot: WorkerSnapshot,
    unstored: readonly BookChange[],
  ): Promise<PollResult> {
    const { alerts } = this.context;
    const { timetable, through: ledger } = book;
    const { result, items, problem, seenInLedger } = listing;
    const settled = new Map<string, number>();
    for (const change of unstored) {
      if (change.kind === "settled")
        for (const { windowId } of change.windows) settled.set(windowId, change.call.ledger);
    }
    const { opened, changes, unbuildable } = await this.line.plan({
      listing,
      ledger: ledger.sequence,
      revision,
      revisions: timetable.revisions,
      keys: await this.keysOf(snapshot),
      open: [...this.backlog.windows()].filter(({ window }) => kindOf(window).poller !== undefined),
      settled,
      build: (key) => polledWindow(timetable, revision, { ledger, key, read: { result, item: items.get(key) } }),
    });
    // Strangers may make any number of bad items, so a notice is for the day and not for the item.
    const today = `${revision.hash}:${dayOf(book)}`;
    if (problem) await alerts.send("condition", revision, problem, today);
    const broken = unbuildable && `Cannot build the arguments for the key ${unbuildable.key}: ${unbuildable.problem}`;
    alerts.stand("unbuildable", revision.workerId, broken);
    if (broken) await alerts.send("unbuildable", revision, broken, today);
    if (Object.values(changes).every((list) => list.length === 0)) return { holds: true, isList: true, opened: [] };
    const added = opened.map((window) => book.add(window));
    return { holds: true, isList: true, opened: added, keys: changes, clearedLedger: seenInLedger };
  }

  /** If the keys are newer than the snapshot, so is the worker, and the store refuses what is made of them. */
  private async keysOf({ workerId, version }: WorkerSnapshot): Promise<readonly StoredKey[]> {
    // A window's outcome can change within a version, as when a person closes it.
    const isAwaited = ({ record, outcome }: StoredKey) => outcome && !this.backlog.get(record.windowId);
    if (this.stored?.version !== version || this.stored.keys.some(isAwaited)) {
      this.stored = { version, keys: await this.context.store.keys(workerId) };
    }
    return this.stored.keys;
  }

  private async poll(revision: Revision, book: WindowBook, clearedLedger: number, signal?: AbortSignal) {
    const { client, specs, alerts } = this.context;
    const { hash, trigger, operator, workerId } = revision;
    const { through: ledger, lastCall } = book.position;
    try {
      if (this.compiled?.hash !== hash) {
        const poll = await kindOf(trigger).poller?.(trigger, (contractId) => specs.get(contractId));
        this.compiled = poll && { hash, poll };
      }
      const past = { lastCallLedger: lastCall?.ledger, clearedLedger, hasUnsettled: book.unsettled.size > 0 };
      const polled = await this.compiled?.poll({ client, operator, ledger, ...past, signal });
      alerts.stand("condition", workerId, polled?.listing?.problem);
      return polled;
    } catch (error) {
      if (signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
      alerts.stand("condition", workerId, messageOf(error));
      await alerts.send("condition", revision, messageOf(error), `${workerId}:${dayOf(book)}`);
      return undefined;
    }
  }
}
