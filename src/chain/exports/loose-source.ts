import { basename } from "node:path";
import { InputError, SiderealError } from "../../errors.js";
import type { LedgerSpan } from "../ledger/history.js";
import { batchSpan } from "./layout.js";
import { cover, type ExportObject, type ExportSource, joinSpans } from "./source.js";
import { unpack } from "./unpack.js";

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

  constructor(
    readonly name: string,
    private readonly files: readonly LooseFile[],
    private readonly passphrase?: string,
  ) {}

  async networkPassphrase(): Promise<string | undefined> {
    return this.passphrase;
  }

  async spans(_wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    return joinSpans(await this.index(signal));
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<ExportObject> {
    for (const [{ file }] of cover(await this.index(signal), span, this.name)) yield await load(file, signal);
  }

  private async index(signal?: AbortSignal): Promise<Entry[]> {
    if (this.entries) return this.entries;
    const entries: Entry[] = [];
    const seen = new Map<number, { hash: string; name: string }>();
    for (const file of this.files) {
      // A Galexie name for one ledger saves opening the file twice. The reader finds out if the name is wrong.
      const named = batchSpan(basename(file.name));
      if (named && named.from === named.to) {
        entries.push({ ...named, file });
        continue;
      }
      const ledgers = await unpack(await load(file, signal), "");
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
    this.entries = entries.sort((a, b) => a.from - b.from);
    return this.entries;
  }
}
