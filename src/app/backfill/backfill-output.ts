import { EVENT_TYPES } from "../../activity/events.js";
import { contains, coverageOf, type WindowSink } from "../../activity/stores.js";
import type { ActivityVerdict, LedgerRange } from "../../activity/verdict.js";
import { piecesOf, windowAround } from "../../activity/windows.js";
import { inPieces } from "../../base/in-pieces.js";
import { warningLogger } from "../../watch/scan/scan-options.js";
import { type Column, type Format, openPrinter, type Printer } from "../cli/output/printer.js";
import { openProgress, type Progress } from "../cli/output/progress.js";
import { say } from "../cli/output/say.js";

const RECORDS_PER_PRINT = 1000;
/** Where stderr is a log and not a terminal, progress is a line this often. */
const LOG_PROGRESS_MS = 30_000;

function ledgersOf(verdict: ActivityVerdict): string {
  const { startLedger, endLedger } = coverageOf(verdict);
  return `${startLedger}-${endLedger - 1}${verdict.partial ? " (partial)" : ""}`;
}

function volumesOf({ metrics }: ActivityVerdict): string {
  const volumes = Object.entries(metrics.volumeByAsset);
  return volumes.map(([asset, net]) => `${net} ${asset.replace(/(:\w{4})\w+$/, "$1…")}`).join(", ");
}

const csv = (header: string, value: (verdict: ActivityVerdict) => unknown) => ({ header, value, only: "csv" as const });

const columns: readonly Column<ActivityVerdict>[] = [
  { header: "subject", value: ({ subject }) => subject },
  { header: "ledgers", value: ledgersOf, only: "table" },
  csv("start_ledger", ({ window }) => window.startLedger),
  csv("end_ledger", ({ window }) => window.endLedger),
  csv("partial_start_ledger", ({ partial }) => partial?.startLedger),
  csv("partial_end_ledger", ({ partial }) => partial?.endLedger),
  { header: "events", value: ({ metrics }) => metrics.eventCount },
  ...EVENT_TYPES.map((kind) => csv(kind, ({ metrics }) => metrics.counts[kind])),
  { header: "counterparties", value: ({ metrics }) => metrics.distinctCounterparties },
  csv("first_ledger", ({ metrics }) => metrics.firstLedger),
  csv("last_ledger", ({ metrics }) => metrics.lastLedger),
  csv("volume_by_asset", ({ metrics }) => metrics.volumeByAsset),
  csv("fingerprint", ({ fingerprint }) => fingerprint),
  csv("source", ({ source }) => source),
  { header: "fingerprint", value: ({ fingerprint }) => fingerprint.slice(0, 12), only: "table" },
  { header: "net stroops", value: volumesOf, only: "table" },
];

/** Lets the bar write to a log: each drawing becomes a line. */
const logStream = {
  isTTY: true,
  columns: 200,
  write(drawing: string) {
    const line = drawing.replace("\x1b[K", "").trim();
    if (line) say(line);
  },
};

interface Plan {
  readonly range: LedgerRange;
  readonly windowSize: number;
  readonly subjects: readonly string[] | undefined;
  readonly format?: Format;
  readonly quiet?: boolean;
}

/** Verdicts to stdout; progress, warnings and the last word to stderr. */
export class BackfillOutput {
  readonly logger = warningLogger((line) => this.say(`warning: ${line}`));
  private readonly printer: Printer<ActivityVerdict> | undefined;
  private bar: { progress: Progress; doneAtStart: number } | undefined;
  private loggedAt = performance.now();
  private printedUntil: number;

  constructor(private readonly plan: Plan) {
    this.printer = plan.quiet ? undefined : openPrinter({ format: plan.format, columns });
    this.printedUntil = plan.range.startLedger;
  }

  /** The bar counts only what was left at the start, or the time left would be too short after a resume. */
  readonly progress = (done: number): void => {
    const { isTTY } = process.stderr;
    const total = this.plan.range.endLedger - this.plan.range.startLedger;
    this.bar ??= {
      progress: openProgress({ total: total - done, stream: isTTY ? process.stderr : logStream }),
      doneAtStart: done,
    };
    if (!isTTY && performance.now() - this.loggedAt < LOG_PROGRESS_MS) return;
    this.loggedAt = performance.now();
    const { progress, doneAtStart } = this.bar;
    progress.update(done - doneAtStart, doneAtStart > 0 ? `${Math.floor((100 * done) / total)}% overall` : undefined);
  };

  async print(verdicts: readonly ActivityVerdict[]): Promise<void> {
    if (!this.printer) return;
    for (const piece of inPieces(verdicts, RECORDS_PER_PRINT)) {
      if (process.stdout.isTTY) this.bar?.progress.clear();
      await this.printer.print(piece);
    }
  }

  /** Prints from the sink, so that the windows of earlier runs and of other machines are there too. */
  async printStored(sink: WindowSink, endLedger: number): Promise<void> {
    if (!this.printer) return;
    const { windowSize, subjects } = this.plan;
    const chosen = subjects && new Set(subjects);
    for (const piece of piecesOf({ startLedger: this.printedUntil, endLedger }, windowSize)) {
      const stored = await sink.inWindow(windowAround(piece.startLedger, windowSize), subjects);
      await this.print(stored.filter((one) => contains(coverageOf(one), piece) && (chosen?.has(one.subject) ?? true)));
    }
    this.printedUntil = endLedger;
  }

  say(line: string): void {
    this.bar?.progress.clear();
    say(line);
  }

  async close(): Promise<void> {
    this.bar?.progress.clear();
    await this.printer?.close();
  }
}
