import { basename } from "node:path";
import { InputError, SiderealError } from "../../../base/errors.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { batchSpan } from "../buckets/layout.js";
import { cover, type ExportObject, type ExportSource, joinSpans } from "../source.js";
import { unpack } from "../unpack.js";

export interface LooseFile {
  readonly name: string;
  /** Undefined when it is not there. */
  read(signal?: AbortSignal): Promise<Buffer | undefined>;
}

interface Entry extends LedgerSpan {
  readonly file: LooseFile;
}

async function load(file: LooseFile, signal?: AbortSignal): Promise<ExportObject> {
  signal?.throwIfAborted();
  const bytes = await file.read(signal);
  if (!bytes) throw new InputError("no_such_path", `There is no file ${file.name}`);
  return { name: file.name, bytes };
}

/** Files in any order, which may leave gaps between them and may repeat a ledger. */
export class LooseSource implements ExportSource {
  private entries: Entry[] | undefined;
  /** Why a file could not be read, when nothing says which ledgers it holds. */
  private unplaced: SiderealError | undefined;

  constructor(
    readonly name: string,
    private readonly files: readonly LooseFile[],
    private readonly passphrase?: string,
  ) {}

  async networkPassphrase(): Promise<string | undefined> {
    return this.passphrase;
  }

  async spans({ from, to }: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    const spans = joinSpans(await this.index(signal));
    // The file may just as well come before the others, and this range would end without meeting it.
    if (this.unplaced && from === undefined && to !== undefined) throw this.unplaced;
    return spans;
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<ExportObject> {
    for (const [{ file }] of cover(await this.index(signal), span, this.name)) yield await load(file, signal);
  }

  private async index(signal?: AbortSignal): Promise<Entry[]> {
    if (this.entries) return this.entries;
    const entries: Entry[] = [];
    const seen = new Map<number, { hash: string; name: string }>();
    let unplaced: { file: LooseFile; failure: SiderealError } | undefined;
    for (const file of this.files) {
      // A Galexie name for one ledger saves opening the file twice. The reader finds out if the name is wrong.
      const named = batchSpan(basename(file.name));
      if (named && named.from === named.to) {
        entries.push({ ...named, file });
        continue;
      }
      const { ledgers, failure } = await unpack(await load(file, signal), "");
      if (failure && named) {
        entries.push({ from: ledgers[0]?.sequence ?? named.from, to: named.to, file });
        continue;
      }
      if (failure) unplaced ??= { file, failure };
      for (const { sequence, hash } of ledgers) {
        const other = seen.get(sequence);
        if (other && other.hash !== hash) {
          const message = `${other.name} and ${file.name} hold different ledgers numbered ${sequence}`;
          throw new SiderealError("broken_chain", message, { hint: "Read one network's files at a time." });
        }
        seen.set(sequence, { hash, name: file.name });
      }
      const runs = joinSpans(ledgers.map(({ sequence }) => ({ from: sequence, to: sequence })));
      entries.push(...runs.map((run) => ({ ...run, file })));
    }
    if (unplaced) {
      // Where the others leave no gap it is taken for the next ledger, so that whoever reads to the end fails on it.
      const [run, ...otherRuns] = joinSpans(entries);
      if (!run || otherRuns.length > 0) throw unplaced.failure;
      entries.push({ from: run.to + 1, to: run.to + 1, file: unplaced.file });
      this.unplaced = unplaced.failure;
    }
    this.entries = entries.sort((a, b) => a.from - b.from);
    return this.entries;
  }
}
