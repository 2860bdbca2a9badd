import { getOrAdd } from "../base/get-or-add.js";
import { type BackfillCheckpoint, type CheckpointStore, WindowSink, windowName, withoutReplaced } from "./stores.js";
import type { ActivityVerdict, LedgerRange } from "./verdict.js";

/**
 * Keeps activity verdicts for the life of the process.
 *
 * @example
 * const sink = new InMemoryVerdictSink();
 * await new BackfillRunner({ reader, range, sink }).run();
 * console.log(await sink.all());
 */
export class InMemoryVerdictSink extends WindowSink {
  private readonly held = new Map<string, { window: LedgerRange; bySubject: Map<string, ActivityVerdict[]> }>();

  async inWindow(window: LedgerRange): Promise<ActivityVerdict[]> {
    return withoutReplaced([...(this.held.get(windowName(window))?.bySubject.values() ?? [])].flat());
  }

  protected async write(window: LedgerRange, verdicts: readonly ActivityVerdict[]): Promise<void> {
    const held = getOrAdd(this.held, windowName(window), () => ({ window, bySubject: new Map() }));
    for (const verdict of verdicts) {
      const earlier = held.bySubject.get(verdict.subject);
      held.bySubject.set(verdict.subject, earlier ? withoutReplaced([...earlier, verdict]) : [verdict]);
    }
  }

  protected async windows(): Promise<LedgerRange[]> {
    return [...this.held.values()].map(({ window }) => window);
  }
}

/**
 * Lets a backfill that threw be run again from where it stopped, in the same process.
 *
 * @example
 * new BackfillRunner({ reader, range, sink, checkpoint: new InMemoryCheckpointStore() });
 */
export class InMemoryCheckpointStore implements CheckpointStore {
  private checkpoint: BackfillCheckpoint | null = null;

  async load(): Promise<BackfillCheckpoint | null> {
    return this.checkpoint;
  }

  async save(checkpoint: BackfillCheckpoint): Promise<void> {
    this.checkpoint = checkpoint;
  }

  async clear(): Promise<void> {
    this.checkpoint = null;
  }
}
