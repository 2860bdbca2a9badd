import { InputError, SiderealError } from "../../base/errors.js";
import type { Allocate } from "../../base/zstd.js";
import { type LedgerSpan, missingLedger } from "../ledger/history.js";
import type { LedgerMovements } from "../ledger/movement.js";

/** The most that one object may hold, before or after decompression. */
export const MAX_OBJECT_BYTES = 512 * 1024 * 1024;

/** One file of an export: a batch, a bare ledger or a record-marked stream, compressed with zstd or not. */
export interface ExportObject {
  /** Its path or URL, for messages. */
  readonly name: string;
  readonly bytes: Buffer;
}

/** What a JSONL export offers in place of objects. */
export interface JsonlExport {
  format(signal?: AbortSignal): Promise<string>;
  /** Every ledger of the span, in order. */
  movements(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerMovements>;
}

/** Where an `ExportReader` gets its bytes. The reader checks them, so a source need not. */
export interface ExportSource {
  /** Its path or URL, without credentials. */
  readonly name: string;
  /** Undefined when the export does not say. */
  networkPassphrase(signal?: AbortSignal): Promise<string | undefined>;
  /**
   * The runs of ledgers that it should hold, oldest first. A store has one run, with any holes inside it.
   * `wanted` spares a remote store the search for an end that the caller already knows.
   */
  spans(wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]>;
  /**
   * The objects that hold the span, in order. Throws `ledger_missing` on reaching one that is not there. A source that
   * does not read ahead may load them into memory from `allocate`.
   */
  objects(span: LedgerSpan, signal?: AbortSignal, allocate?: Allocate): AsyncIterable<ExportObject>;
  /** Its lines, if it is a JSONL export and so has no objects. */
  jsonl?(): Promise<JsonlExport | undefined>;
}

export function objectTooLarge(name: string): SiderealError {
  return new SiderealError(
    "ledger_undecodable",
    `Cannot read ${name}: it is over the limit of ${MAX_OBJECT_BYTES} bytes`,
  );
}

/** The one passphrase among those that parts of an export declare. */
export function agreedPassphrase(
  declared: readonly { name: string; passphrase: string | undefined }[],
): string | undefined {
  const [first, ...rest] = declared.filter(({ passphrase }) => passphrase !== undefined);
  const other = rest.find(({ passphrase }) => passphrase !== first?.passphrase);
  if (first && other) {
    const message = `${first.name} is for "${first.passphrase}", but ${other.name} is for "${other.passphrase}"`;
    throw new InputError("wrong_network", message);
  }
  return first?.passphrase;
}

/** Sorts spans and joins those that touch or overlap. */
export function joinSpans(spans: readonly LedgerSpan[]): LedgerSpan[] {
  const joined: { from: number; to: number }[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else joined.push({ from, to });
  }
  return joined;
}

/** Covers a span from left to right with parts that each hold a run of it. `parts` must be sorted by `from`. */
export function* cover<Part extends LedgerSpan>(
  parts: readonly Part[],
  span: LedgerSpan,
  exportName: string,
): Generator<[Part, LedgerSpan]> {
  let next = span.from;
  for (const part of parts) {
    if (next > span.to || part.from > next) break;
    if (part.to < next) continue;
    yield [part, { from: next, to: Math.min(part.to, span.to) }];
    next = part.to + 1;
  }
  if (next <= span.to) throw missingLedger(next, `it is not in ${exportName}`);
}
