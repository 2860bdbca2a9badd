import { InputError, messageOf, SiderealError } from "../../../base/errors.js";
import type { LedgerSpan } from "../../ledger/history.js";

/** How a SEP-54 store groups its ledgers. */
export interface StoreSizes {
  readonly ledgersPerBatch: number;
  readonly batchesPerPartition: number;
}

export interface StoreConfig extends Partial<StoreSizes> {
  readonly networkPassphrase?: string;
}

export const CONFIG_NAME = ".config.json";
export const LAST_SEQUENCE = 0xffff_ffff;

/** Names start with the sequence counted down from the top, so that a sorted listing has the newest first. */
function nameOf(first: number, count: number): string {
  const countdown = (LAST_SEQUENCE - first).toString(16).toUpperCase().padStart(8, "0");
  return `${countdown}--${first}${count === 1 ? "" : `-${first + count - 1}`}`;
}

/** The folder (with its slash, or empty) and the file name (without its extension) of a ledger's batch. */
export function batchName(sequence: number, sizes: StoreSizes): { folder: string; file: string } {
  const { ledgersPerBatch, batchesPerPartition } = sizes;
  const perPartition = ledgersPerBatch * batchesPerPartition;
  return {
    folder: batchesPerPartition === 1 ? "" : `${nameOf(sequence - (sequence % perPartition), perPartition)}/`,
    file: nameOf(sequence - (sequence % ledgersPerBatch), ledgersPerBatch),
  };
}

function spanNamed(match: RegExpExecArray | null): LedgerSpan | undefined {
  if (!match) return undefined;
  const span = { from: Number(match[1]), to: Number(match[2] ?? match[1]) };
  return span.from <= span.to ? span : undefined;
}

export function batchSpan(fileName: string): LedgerSpan | undefined {
  return spanNamed(/^[0-9A-F]{8}--(\d{1,10})(?:-(\d{1,10}))?\.xdr\.zstd?$/.exec(fileName));
}

export function partitionSpan(folderName: string): LedgerSpan | undefined {
  return spanNamed(/^[0-9A-F]{8}--(\d{1,10})-(\d{1,10})$/.exec(folderName));
}

export function checkSize(key: keyof StoreSizes, value: unknown, where: string): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= LAST_SEQUENCE) return value;
  throw new InputError("bad_export", `${key} in ${where} must be a whole number from 1 up`);
}

/** Reads `.config.json`. Its `version` is ignored, since the exporter and the standard disagree about it. */
export function parseConfig(bytes: Buffer, name: string): StoreConfig {
  const refuse = (reason: string) => new SiderealError("bad_export", `Cannot read ${name}: ${reason}`);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw refuse(messageOf(cause));
  }
  if (typeof json !== "object" || json === null || Array.isArray(json)) throw refuse("it is not a JSON object");
  const { networkPassphrase, compression, ledgersPerBatch, batchesPerPartition } = json as Record<string, unknown>;
  if (networkPassphrase !== undefined && typeof networkPassphrase !== "string") {
    throw refuse("networkPassphrase is not text");
  }
  if (compression !== undefined && (typeof compression !== "string" || !/^zstd?$/i.test(compression))) {
    throw refuse(`its compression is ${JSON.stringify(compression)}, and only zstd is supported`);
  }
  return {
    networkPassphrase: networkPassphrase || undefined,
    ledgersPerBatch: checkSize("ledgersPerBatch", ledgersPerBatch, name),
    batchesPerPartition: checkSize("batchesPerPartition", batchesPerPartition, name),
  };
}
