import { InputError } from "../../../base/errors.js";
import type { Logger } from "../../../base/logger.js";
import { type DecodeProblem, isUnseenCalls } from "../../../decode/problems.js";
import type { OpenedScan } from "../../../watch/scan/scan.js";
import { describeProblem, warningLogger } from "../../../watch/scan/scan-options.js";
import { type OccurrenceLayout, occurrenceColumns } from "./occurrence-columns.js";
import { type Format, openPrinter } from "./printer.js";
import { openProgress, type Progress } from "./progress.js";
import { counted, say } from "./say.js";

const PROBLEMS_SHOWN = 10;

type OutputFlags = Omit<OccurrenceLayout, "format" | "selected"> & { readonly format?: Format };

/** What `scan` and `watch` print: occurrences on stdout; progress, warnings and counts of problems on stderr. */
export class FindingsOutput {
  readonly logger: Logger = warningLogger((line) => this.note(`warning: ${line}`));
  private readonly layout: Omit<OccurrenceLayout, "selected">;
  private readonly problems = { undecodable: 0, "where-error": 0, unseen: 0 };
  private progress: Progress | undefined;
  private ledgers = 0;
  private matches = 0;

  constructor({ format, columns, includeFailed, addressFormat }: OutputFlags) {
    if (columns && format === "jsonl") {
      throw new InputError("invalid_option", "--columns is for csv and table. jsonl has whole occurrences");
    }
    const inPipe = columns ? "csv" : "jsonl";
    this.layout = {
      format: format ?? (process.stdout.isTTY ? "table" : inPipe),
      columns,
      includeFailed,
      addressFormat,
    };
  }

  note(line: string): void {
    this.progress?.clear();
    say(line);
  }

  /** With a total, shows a bar. `opening` is said once the columns have been checked. */
  async print({ shape, read, total }: OpenedScan, opening?: string): Promise<void> {
    const layout = { ...this.layout, selected: shape() };
    const printer = openPrinter({ format: layout.format, columns: occurrenceColumns(layout) });
    const renderer = { url: new URL("./occurrence-columns.js", import.meta.url).href, options: layout };
    if (opening) this.note(opening);
    this.progress = total === undefined ? undefined : openProgress({ total });
    try {
      for await (const { ledgers, occurrences, rendered, problems } of read(renderer)) {
        for (const problem of problems) this.report(problem);
        const found = rendered?.count ?? occurrences.length;
        if (found > 0 && process.stdout.isTTY) this.progress?.clear();
        await (rendered ? printer.printLines(rendered.text) : printer.print(occurrences));
        this.ledgers += ledgers;
        this.matches += found;
        if (process.stderr.isTTY) this.progress?.update(this.ledgers, counted(this.matches, "match", "matches"));
      }
      await printer.close();
    } finally {
      this.summarize();
    }
  }

  /** The first few of each kind, and after that the 100th, the 1,000th and so on. */
  private report(problem: DecodeProblem): void {
    const count = ++this.problems[isUnseenCalls(problem) ? "unseen" : problem.kind];
    if (count <= PROBLEMS_SHOWN) this.logger.warn({}, describeProblem(problem));
    else if (/^10+$/.test(`${count}`)) this.logger.warn({}, `${describeProblem(problem)} (${count} like it so far)`);
  }

  private summarize(): void {
    const { undecodable, "where-error": failures } = this.problems;
    if (undecodable + failures === 0 && !process.stderr.isTTY) return;
    const parts = [`${counted(this.matches, "match", "matches")} in ${counted(this.ledgers, "ledger")}`];
    if (undecodable > 0) parts.push(`${counted(undecodable, "item")} could not be decoded`);
    if (failures > 0) parts.push(`--where failed on ${counted(failures, "occurrence")}`);
    this.note(parts.join("; "));
  }
}
