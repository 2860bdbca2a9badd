import { readAhead } from "../../../base/read-ahead.js";
import type { Allocate } from "../../../base/zstd.js";
import { alignedPieces, FIRST_LEDGER, type LedgerSpan, missingLedger } from "../../ledger/history.js";
import type { ExportObject } from "../source.js";
import { spanOf, unpack } from "../unpack.js";
import { batchName, type StoreSizes } from "./layout.js";

/** Named objects in a folder or behind a URL. */
export interface Bucket {
  /** How many objects to load at once. */
  readonly readAhead: number;
  /** Whether batches may lie at the root although the store has partitions. */
  readonly mayLieFlat: boolean;
  /** The path or URL of a key, for messages. */
  nameOf(key: string): string;
  /** Undefined when there is no such object. Only a bucket that loads one at a time may use `allocate`. */
  get(key: string, signal?: AbortSignal, allocate?: Allocate): Promise<Buffer | undefined>;
}

const lastOfBatch = (sequence: number, size: number) => sequence - (sequence % size) + size - 1;

interface Spelling {
  readonly flat: boolean;
  readonly extension: string;
}

/** The batches of a SEP-54 store, read by computed names. */
export class BatchStore {
  /** A store's config does not say how its names are spelt, so each way is tried, the last that worked first. */
  private spellings: Spelling[];

  constructor(
    private readonly bucket: Bucket,
    readonly sizes: StoreSizes,
  ) {
    const places = bucket.mayLieFlat && sizes.batchesPerPartition > 1 ? [false, true] : [false];
    this.spellings = places.flatMap((flat) => [".xdr.zst", ".xdr.zstd"].map((extension) => ({ flat, extension })));
  }

  /** The first answer that `ask` gives for a key under which the ledger's batch might be. */
  async find<T>(sequence: number, ask: (key: string) => Promise<T | undefined>): Promise<T | undefined> {
    for (const [index, spelling] of this.spellings.entries()) {
      const found = await ask(this.keyOf(sequence, spelling));
      if (found === undefined) continue;
      if (index > 0) this.spellings = [spelling, ...this.spellings.filter((other) => other !== spelling)];
      return found;
    }
    return undefined;
  }

  objects(span: LedgerSpan, signal?: AbortSignal, allocate?: Allocate): AsyncIterable<ExportObject> {
    const load = ({ from }: LedgerSpan, stop: AbortSignal) => this.object(from, stop, allocate);
    return readAhead(alignedPieces(span, this.sizes.ledgersPerBatch), load, this.bucket.readAhead, signal);
  }

  /** Narrows a span that was read off names. History starts at ledger 2, so an end batch may hold fewer than it says. */
  async trim(named: LedgerSpan, signal?: AbortSignal): Promise<LedgerSpan> {
    if (this.sizes.ledgersPerBatch === 1) return named;
    const open = async (sequence: number) => unpack(await this.object(sequence, signal), "", sequence);
    const [first, last] = [await open(named.from), await open(named.to)];
    // A batch that cannot be read is taken at its name, and fails when a reader gets to it.
    return {
      from: first.ledgers[0]?.sequence ?? Math.max(named.from, FIRST_LEDGER),
      to: last.failure ? lastOfBatch(named.to, this.sizes.ledgersPerBatch) : spanOf(last.ledgers).to,
    };
  }

  private async object(sequence: number, signal?: AbortSignal, allocate?: Allocate): Promise<ExportObject> {
    const object = await this.find(sequence, async (key) => {
      const bytes = await this.bucket.get(key, signal, allocate);
      return bytes && { name: this.bucket.nameOf(key), bytes };
    });
    if (object) return object;
    throw missingLedger(sequence, `there is no ${this.bucket.nameOf(this.keyOf(sequence, this.spellings[0]))}`);
  }

  private keyOf(sequence: number, spelling: Spelling | undefined): string {
    const { folder, file } = batchName(sequence, this.sizes);
    return `${spelling?.flat ? "" : folder}${file}${spelling?.extension}`;
  }
}
