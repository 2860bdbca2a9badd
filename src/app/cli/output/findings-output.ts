import type { Logger } from "../../../base/logger.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import type { DecodeProblem } from "../../../decode/problems.js";
import { describeProblem, warningLogger } from "../../../watch/scan/scan-options.js";
import type { Findings } from "../../../watch/scan/scan-selection.js";
import type { Renderer } from "../../../watch/scan/scan-worker.js";
import { type OccurrenceLayout, occurrenceColumns } from "./occurrence-columns.js";
import { type Format, openPrinter, type Printer } from "./printer.js";
import { openProgress, type Progress } from "./progress.js";
import { counted, say } from "./say.js";

const PROBLEMS_SHOWN = 10;

/** What `scan` and `watch` print: occurrences on stdout; progress, warnings and counts of problems on stderr. */
export class FindingsOutput {
  readonly logger: Logger = warningLogger((line) => this.note(`warning: ${line}`));
  readonly renderer: Renderer;
  private readonly printer: Printer<Occurrence>;
  private readonly problems = { undecodable: 0, "where-error": 0 };
  private progress: Progress | undefined;
  private ledgers = 0;
  private matches = 0;

  constructor({ format, includeFailed, addressFormat }: OccurrenceLayout & { format?: Format }) {
    const layout = { includeFailed, addressFormat };
    this.printer = openPrinter({ format, columns: occurrenceColumns(layout) });
    const url = new URL("./occurrence-columns.js", import.meta.url).href;
    this.renderer = { url, options: { ...layout, format: this.printer.format } };
  }

  note(line: string): void {
    this.progress?.clear();
    say(line);
  }

  /** With a total, shows a bar. */
  async print(all: AsyncIterable<Findings>, total?: number): Promise<void> {
    this.progress = total === undefined ? undefined : openProgress({ total });
    try {
      for await (const { ledgers, occurrences, rendered, problems } of all) {
        for (const problem of problems) this.report(problem);
        const found = rendered?.count ?? occurrences.length;
        if (found > 0 && process.stdout.isTTY) this.progress?.clear();
        await (rendered ? this.printer.printLines(rendered.text) : this.printer.print(occurrences));
        this.ledgers += ledgers;
        this.matches += found;
        if (process.stderr.isTTY) this.progress?.update(this.ledgers, counted(this.matches, "match", "matches"));
      }
      await this.printer.close();
    } finally {
      this.summarize();
    }
  }

  /** The first few of each kind, and after that the 100th, the 1,000th and so on. */
  private report(problem: DecodeProblem): void {
    const count = ++this.problems[problem.kind];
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
