import { createReadStream } from "node:fs";
import { InputError } from "../../../base/errors.js";
import { type LedgerSpan, missingLedger } from "../../ledger/history.js";
import type { LedgerMovements } from "../../ledger/movement.js";
import { unreadablePath } from "../buckets/local-files.js";
import { agreedPassphrase, cover, type ExportObject, type ExportSource, joinSpans } from "../source.js";
import { type LineFormat, parseLedgerLine } from "./jsonl-ledger.js";
import { badLine, describePlace, type LineFile, type LinePlace, readLines } from "./lines.js";

/** A read that starts inside a run passes over at most this many lines. */
const RUN_LINES = 1000;

/** Consecutive ledgers on consecutive lines. */
interface Run {
  readonly from: number;
  to: number;
  readonly place: LinePlace;
}

interface Index {
  readonly runs: readonly Run[];
  readonly format: LineFormat;
  readonly networkPassphrase: string | undefined;
}

export function isJsonlName(name: string): boolean {
  return /\.(jsonl|ndjson)$/i.test(name);
}

export function jsonlFile(path: string): LineFile {
  return {
    name: path,
    async *chunks(start) {
      try {
        yield* createReadStream(path, { start });
      } catch (cause) {
        throw unreadablePath(path, cause);
      }
    },
  };
}

/** Files with a ledger a line, in any order. They hold movements and no XDR, so only activity can be read from them. */
export class JsonlSource implements ExportSource {
  private known: Index | undefined;

  constructor(
    readonly name: string,
    private readonly files: readonly LineFile[],
    private readonly expected?: LineFormat,
  ) {}

  async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    return (await this.index(signal)).networkPassphrase;
  }

  async spans(_wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    return joinSpans((await this.index(signal)).runs);
  }

  objects(): AsyncIterable<ExportObject> {
    throw new InputError(
      "bad_export",
      `${this.name} is a JSONL export, which holds no whole ledgers and so gives no events`,
      {
        hint: "Only `sidereal backfill` reads it, as one folder or as a list of .jsonl files, and with no other source.",
      },
    );
  }

  async jsonl(): Promise<JsonlSource> {
    return this;
  }

  async format(signal?: AbortSignal): Promise<LineFormat> {
    return (await this.index(signal)).format;
  }

  async *movements(span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerMovements> {
    for (const [run, { from, to }] of cover((await this.index(signal)).runs, span, this.name)) {
      let next = run.from;
      for await (const line of readLines(run.place)) {
        signal?.throwIfAborted();
        if (next >= from) {
          const ledger = parseLedgerLine(line, this.expected);
          if (ledger.sequence !== next) break;
          yield ledger.read();
        }
        if (next++ === to) break;
      }
      if (next <= to) throw missingLedger(next, `${run.place.file.name} changed while it was being read`);
    }
  }

  private async index(signal?: AbortSignal): Promise<Index> {
    if (this.known) return this.known;
    const runs: Run[] = [];
    const networks = new Map<string | undefined, string>();
    let format: LineFormat | undefined;
    for (const file of this.files) {
      let run: Run | undefined;
      for await (const line of readLines({ file, offset: 0, line: 1 })) {
        signal?.throwIfAborted();
        const { sequence, networkPassphrase, format: found } = parseLedgerLine(line, this.expected);
        format ??= found;
        if (!networks.has(networkPassphrase)) networks.set(networkPassphrase, describePlace(line));
        if (run?.to === sequence - 1 && sequence - run.from < RUN_LINES) {
          run.to = sequence;
        } else {
          run = { from: sequence, to: sequence, place: { file, offset: line.offset, line: line.line } };
          runs.push(run);
        }
      }
    }
    if (!format) throw new InputError("empty_export", `${this.name} holds no ledgers`);
    const networkPassphrase = agreedPassphrase([...networks].map(([passphrase, name]) => ({ name, passphrase })));
    assertEachOnce(runs.sort((a, b) => a.from - b.from));
    this.known = { runs, format, networkPassphrase };
    return this.known;
  }
}

/** Two lines for one ledger could be copies or halves, and a guess would count too much or too little. */
function assertEachOnce(runs: readonly Run[]): void {
  for (const [index, run] of runs.entries()) {
    const before = runs[index - 1];
    if (!before || before.to < run.from) continue;
    throw badLine(run.place, `ledger ${run.from} is on another line of ${before.place.file.name} too`, "Keep one.");
  }
}
