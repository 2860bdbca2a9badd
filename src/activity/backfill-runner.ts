import { hashOf } from "../workers/definition/revision.js";
import { type ActivityReader, type Provenance, provenanceOf, readActivity } from "./reader.js";
import type { CheckpointStore, VerdictSink } from "./stores.js";
import type { ActivityVerdict, LedgerRange } from "./verdict.js";
import { assertRange, type ClosedWindow, OpenWindows, type WindowOptions, windowRules } from "./windows.js";

export interface BackfillOptions extends WindowOptions {
  readonly reader: ActivityReader;
  readonly range: LedgerRange;
  readonly sink?: VerdictSink;
  /** Without it, every run starts at the start of the range. */
  readonly checkpoint?: CheckpointStore;
  readonly onVerdict?: (verdict: ActivityVerdict) => void;
  /** Awaited once a window is in the sink and the checkpoint. */
  readonly onWindow?: (window: ClosedWindow) => Promise<void> | void;
  /** How many of the range's ledgers are done, by earlier runs too. Called at the start, and for each ledger. */
  readonly onProgress?: (ledgersDone: number) => void;
  readonly signal?: AbortSignal;
}

/** The counts are of this run alone. */
export interface BackfillResult {
  readonly ledgersRead: number;
  /** Windows that had at least one verdict. */
  readonly windowsEmitted: number;
  readonly verdictsWritten: number;
  readonly resumed: boolean;
  readonly provenance: Provenance;
}

/** The same for two backfills exactly when they give the same verdicts. */
export function backfillKey(networkPassphrase: string, options: WindowOptions & { range: LedgerRange }): string {
  const { startLedger, endLedger } = options.range;
  return hashOf({ networkPassphrase, startLedger, endLedger, ...windowRules(options) });
}

/**
 * Works out activity verdicts for a range of ledgers. It holds one window's totals at a time, and after a crash goes
 * on from the last window that it finished.
 *
 * @example
 * const reader = new ExportReader(new FileExportSource({ directory: "./ledgers", format: "galexie" }));
 * const sink = new FileVerdictSink("./out");
 * const range = { startLedger: 63092000, endLedger: 63094000 };
 * await new BackfillRunner({ reader, range, windowSize: 1000, sink, checkpoint: new FileCheckpointStore("./out") }).run();
 */
export class BackfillRunner {
  constructor(private readonly options: BackfillOptions) {
    assertRange(options.range);
    windowRules(options);
  }

  async run(): Promise<BackfillResult> {
    const { reader, range, checkpoint, onWindow, onProgress, signal } = this.options;
    const provenance = await provenanceOf(reader, signal);
    const key = backfillKey(provenance.networkPassphrase, this.options);
    const saved = await checkpoint?.load(key);
    const prior = saved?.key === key ? saved : undefined;
    const from = prior ? prior.lastProcessedLedger + 1 : range.startLedger;
    onProgress?.(from - range.startLedger);

    async function* ledgers() {
      const span = { from, to: range.endLedger - 1 };
      for await (const ledger of readActivity(reader, span, { previousHash: prior?.hash, signal })) {
        yield ledger;
        onProgress?.(ledger.sequence + 1 - range.startLedger);
      }
    }

    let windowsEmitted = 0;
    let verdictsWritten = 0;
    const windows = new OpenWindows(this.options, "backfill").judge({ ...range, startLedger: from }, ledgers());
    for await (const window of windows) {
      await this.write(window.verdicts);
      await checkpoint?.save({ key, range, lastProcessedLedger: window.covered.endLedger - 1, hash: window.hash });
      windowsEmitted += Math.sign(window.verdicts.length);
      verdictsWritten += window.verdicts.length;
      await onWindow?.(window);
    }
    return { ledgersRead: range.endLedger - from, windowsEmitted, verdictsWritten, resumed: !!prior, provenance };
  }

  private async write(verdicts: readonly ActivityVerdict[]): Promise<void> {
    const { sink, onVerdict } = this.options;
    if (sink?.upsertMany) await sink.upsertMany(verdicts);
    else if (sink) for (const verdict of verdicts) await sink.upsert(verdict);
    if (onVerdict) for (const verdict of verdicts) onVerdict(verdict);
  }
}
