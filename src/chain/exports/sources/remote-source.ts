import { InputError, SiderealError } from "../../../base/errors.js";
import { findEnd } from "../../find-end.js";
import { type LedgerSpan, missingLedger } from "../../ledger/history.js";
import { BatchStore } from "../buckets/batch-store.js";
import { type Environment, s3Endpoint, webEndpoint } from "../buckets/endpoints.js";
import { HttpBucket, type HttpOptions } from "../buckets/http-bucket.js";
import {
  CONFIG_NAME,
  checkSize,
  LAST_SEQUENCE,
  parseConfig,
  type StoreConfig,
  type StoreSizes,
} from "../buckets/layout.js";
import type { ExportObject, ExportSource } from "../source.js";
import type { LooseFile } from "./loose-source.js";

export interface RemoteExportOptions extends Partial<StoreSizes>, HttpOptions {
  /** `https://`, `http://` or `s3://`. */
  url: string;
  /** Ledgers that the store may hold, from which to look for its ends. */
  near?: readonly number[];
  /** Where the `AWS_` variables are. Default `process.env`. */
  env?: Environment;
}

/** The start of history, and then a comb wide enough to meet any store of about eight months or more. */
const LIKELY_LEDGERS = [2, 3, ...Array.from({ length: 32 }, (_, index) => (index + 1) * 2 ** 22)];

function parseUrl(text: string): URL {
  // The text may hold a password, so it is not repeated.
  if (/^(https?|s3):\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new InputError("bad_export", "An export's URL must be well formed and start with https://, http:// or s3://");
}

function openBucket(url: URL, options: RemoteExportOptions): HttpBucket {
  const endpoint = url.protocol === "s3:" ? s3Endpoint(url, options.env ?? process.env) : webEndpoint(url);
  return new HttpBucket(endpoint, options);
}

/** One object, named by its own URL. */
export function remoteFile(options: RemoteExportOptions): LooseFile {
  const url = parseUrl(options.url);
  const key = url.pathname.slice(url.pathname.lastIndexOf("/") + 1);
  url.pathname = url.pathname.slice(0, -key.length);
  const bucket = openBucket(url, options);
  return { name: bucket.nameOf(key), read: (signal) => bucket.get(key, signal) };
}

/**
 * A Galexie store on a web server or in S3.
 *
 * @example
 * const reader = new ExportReader(new RemoteExportSource({ url: "s3://my-ledgers/pubnet" }));
 */
export class RemoteExportSource implements ExportSource {
  readonly name: string;
  private readonly bucket: HttpBucket;
  private readonly given: Partial<StoreSizes>;
  private opened: { config: StoreConfig; store: BatchStore } | undefined;
  /** Ledgers to start the next search from. */
  private near: readonly number[];

  constructor(options: RemoteExportOptions) {
    const url = parseUrl(options.url);
    const takeSize = (key: keyof StoreSizes) => {
      const text = url.searchParams.get(key);
      if (text !== null) url.searchParams.delete(key);
      return checkSize(key, options[key] ?? (text === null ? undefined : Number(text)), "the export's location");
    };
    this.given = { ledgersPerBatch: takeSize("ledgersPerBatch"), batchesPerPartition: takeSize("batchesPerPartition") };
    this.bucket = openBucket(url, options);
    this.name = this.bucket.nameOf("").slice(0, -1);
    this.near = options.near ?? [];
  }

  async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    return (await this.open(signal)).config.networkPassphrase;
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<ExportObject> {
    yield* (await this.open(signal)).store.objects(span, signal);
  }

  async spans({ from, to }: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    if (from !== undefined && to !== undefined) return [{ from, to }];
    const { store } = await this.open(signal);
    const size = store.sizes.ledgersPerBatch;
    const batchOf = (sequence: number) => Math.floor(sequence / size);
    const exists = async (batch: number) =>
      (await store.find(batch * size, async (key) => (await this.bucket.has(key, signal)) || undefined)) ?? false;

    const anchor = from ?? to;
    if (anchor !== undefined && !(await exists(batchOf(anchor))))
      throw missingLedger(anchor, `it is not in ${this.name}`);
    const held = anchor === undefined ? await this.findAny((ledger) => exists(batchOf(ledger)), signal) : [anchor];
    const first = from ?? size * (await findEnd(batchOf(Math.min(...held)), 0, exists));
    const last = to ?? size * (await findEnd(batchOf(Math.max(...held)), batchOf(LAST_SEQUENCE), exists));
    this.near = [first, last];
    return [await store.trim({ from: first, to: last }, signal)];
  }

  private async findAny(holds: (sequence: number) => Promise<boolean>, signal?: AbortSignal): Promise<number[]> {
    const held: number[] = [];
    for (const sequence of this.near) if (await holds(sequence)) held.push(sequence);
    if (held.length > 0) return held;
    const listed = [...(await this.bucket.listing(signal)).matchAll(/--(\d{1,10})(?:-\d+)?\.xdr\.zstd?</g)];
    for (const sequence of [...listed.map((match) => Number(match[1])), ...LIKELY_LEDGERS]) {
      if (await holds(sequence)) return [sequence];
    }
    throw new SiderealError("ledger_missing", `Found no ledger in ${this.name}`, {
      hint: "A store that holds only part of history needs --from or --to, naming a ledger in it.",
    });
  }

  private async open(signal?: AbortSignal) {
    if (this.opened) return this.opened;
    const bytes = await this.bucket.get(CONFIG_NAME, signal).catch((error: unknown) => {
      // S3 may deny a config that does not exist, and with the sizes given it is not needed.
      const denied = error instanceof SiderealError && error.code === "export_denied";
      if (denied && this.given.ledgersPerBatch !== undefined) return undefined;
      throw error;
    });
    const config = bytes ? parseConfig(bytes, this.bucket.nameOf(CONFIG_NAME)) : {};
    const ledgersPerBatch = this.given.ledgersPerBatch ?? config.ledgersPerBatch;
    const batchesPerPartition = this.given.batchesPerPartition ?? config.batchesPerPartition;
    if (ledgersPerBatch === undefined || batchesPerPartition === undefined) {
      throw new InputError("bad_export", `${this.name} has no ${CONFIG_NAME} that gives its sizes`, {
        hint: "Check the URL. For an old store, add the sizes to it, such as ?ledgersPerBatch=1&batchesPerPartition=64000.",
      });
    }
    this.opened = { config, store: new BatchStore(this.bucket, { ledgersPerBatch, batchesPerPartition }) };
    return this.opened;
  }
}
