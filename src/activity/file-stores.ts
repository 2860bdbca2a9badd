import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { messageOf, SiderealError } from "../base/errors.js";
import { inPieces } from "../base/in-pieces.js";
import { jsonlFile } from "../chain/exports/jsonl/jsonl-source.js";
import { describePlace, readLines } from "../chain/exports/jsonl/lines.js";
import { type BackfillCheckpoint, type CheckpointStore, WindowSink, windowName, withoutReplaced } from "./stores.js";
import type { ActivityVerdict, LedgerRange } from "./verdict.js";

const RECORDS_PER_WRITE = 1000;

function* linesOf(records: readonly unknown[]): Generator<string> {
  for (const some of inPieces(records, RECORDS_PER_WRITE)) {
    yield `${some.map((record) => JSON.stringify(record)).join("\n")}\n`;
  }
}

/** Whenever the process dies, the file is either the old one or the new one. */
async function replaceRecords(path: string, records: readonly unknown[]): Promise<void> {
  const draft = `${path}.tmp`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, linesOf(records), { flush: true });
    await rename(draft, path);
  } catch (cause) {
    throw new SiderealError("write_failed", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** The records that `replaceRecords` wrote, each of which has the member `key`. */
async function readRecords<T>(path: string, key: keyof T & string): Promise<T[]> {
  const records: T[] = [];
  if (!existsSync(path)) return records;
  for await (const line of readLines({ file: jsonlFile(path), offset: 0, line: 1 })) {
    try {
      const record = JSON.parse(line.text);
      if (!(key in record)) throw new Error(`it has no ${key}`);
      records.push(record);
    } catch (cause) {
      throw new SiderealError("damaged_output", `${describePlace(line)} is damaged: ${messageOf(cause)}`, {
        hint: "Remove this file and the checkpoint, and run the backfill again.",
      });
    }
  }
  return records;
}

/**
 * Keeps each window's activity verdicts in `DIRECTORY/verdicts/START-END.jsonl`, one a line. A folder is for one
 * network, and for one process at a time.
 *
 * @example
 * await new BackfillRunner({ reader, range, sink: new FileVerdictSink("./out") }).run();
 */
export class FileVerdictSink extends WindowSink {
  private readonly folder: string;
  /** Two writes at once would each replace the file without the other's verdicts. */
  private readonly inTurn = pLimit(1);

  constructor(directory: string) {
    super();
    this.folder = join(directory, "verdicts");
  }

  inWindow(window: LedgerRange): Promise<ActivityVerdict[]> {
    return readRecords<ActivityVerdict>(this.pathOf(window), "fingerprint");
  }

  protected write(window: LedgerRange, verdicts: readonly ActivityVerdict[]): Promise<void> {
    return this.inTurn(async () => {
      const earlier = await this.inWindow(window);
      await replaceRecords(this.pathOf(window), withoutReplaced(earlier.concat(verdicts)));
    });
  }

  protected async windows(): Promise<LedgerRange[]> {
    return (existsSync(this.folder) ? await readdir(this.folder) : []).flatMap((name) => {
      const [, start, end] = /^(\d{10})-(\d{10})\.jsonl$/.exec(name) ?? [];
      return start ? [{ startLedger: Number(start), endLedger: Number(end) }] : [];
    });
  }

  private pathOf(window: LedgerRange): string {
    return join(this.folder, `${windowName(window)}.jsonl`);
  }
}

/**
 * Keeps the latest backfill's place in `DIRECTORY/backfill-checkpoint.json`.
 *
 * @example
 * new BackfillRunner({ reader, range, sink: new FileVerdictSink(dir), checkpoint: new FileCheckpointStore(dir) });
 */
export class FileCheckpointStore implements CheckpointStore {
  private readonly path: string;

  constructor(directory: string) {
    this.path = join(directory, "backfill-checkpoint.json");
  }

  /** A checkpoint that cannot be understood only costs the time to do the work again. */
  async load(): Promise<BackfillCheckpoint | null> {
    try {
      return (await readRecords<BackfillCheckpoint>(this.path, "lastProcessedLedger"))[0] ?? null;
    } catch (error) {
      if (error instanceof SiderealError && error.code === "damaged_output") return null;
      throw error;
    }
  }

  save(checkpoint: BackfillCheckpoint): Promise<void> {
    return replaceRecords(this.path, [checkpoint]);
  }

  clear(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
