import { availableParallelism } from "node:os";
import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { ExportReader } from "../../chain/exports/export-reader.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { TypedOccurrence } from "../../decode/typing/typed-occurrence.js";
import { checkOptions, describeProblem, type OnlyKnown, type ScanOptions, warningLogger } from "./scan-options.js";
import type { RpcFindings } from "./scan-rpc.js";
import { createFinder, type Finder, type Findings, selectionOf, withoutRepeats } from "./scan-selection.js";
import { historyOf, openSource } from "./scan-source.js";
import type { Renderer } from "./scan-worker.js";
import type { SelectedShape } from "./selected-shape.js";
import { ledgersOf, timeRangeOf } from "./time-range.js";

/** Below this many mainnet ledgers, starting threads costs more than they save. */
const LONG_RANGE = 500;
const MAX_AUTO_THREADS = 8;

/**
 * The occurrences in a finite range of ledgers, in order. It reads no further ahead than a few ledgers, and throws
 * if the signal aborts, so that a scan that ends has seen every ledger.
 *
 * @example
 * for await (const { args } of scan({ paths: ["./ledgers"], specs: ["stellar-asset"], events: ["transfer"] })) {
 *   console.log(args.from, args.to, args.amount);
 * }
 */
export function scan<const Options extends ScanOptions>(
  options: OnlyKnown<Options, ScanOptions>,
): AsyncGenerator<TypedOccurrence<Options>, void>;
export function scan(options: ScanOptions): AsyncGenerator<Occurrence, void>;
export async function* scan(options: ScanOptions): AsyncGenerator<Occurrence, void> {
  const opened = await openScan(options);
  for await (const { occurrences, problems } of opened.read()) {
    reportProblems(problems, options);
    for (const occurrence of occurrences) {
      options.signal?.throwIfAborted();
      yield occurrence;
    }
  }
}

export function loggerOf({ logger }: ScanOptions): Logger {
  return logger ?? warningLogger((line) => process.emitWarning(line, "SiderealWarning"));
}

export function reportProblems(problems: Findings["problems"], options: ScanOptions): void {
  for (const problem of problems) {
    if (options.onProblem) options.onProblem(problem);
    else loggerOf(options).warn({ id: problem.id }, describeProblem(problem));
  }
}

export interface OpenedScan {
  /** How many ledgers there are to read, if it has an end. */
  readonly total?: number;
  readonly shape: () => SelectedShape;
  /** Call it once. Threads, if there are any, use the renderer. */
  readonly read: (renderer?: Renderer) => AsyncIterable<Findings>;
}

/** Checks everything that can be checked before the first ledger is read. */
export async function openScan(options: ScanOptions): Promise<OpenedScan> {
  checkOptions(options);
  const { paths = [], signal } = options;
  const times = timeRangeOf(options);
  const logger = loggerOf(options);
  const { reader, client, networkPassphrase } = await openSource(options, signal, logger);
  let selection = await selectionOf(options, networkPassphrase, logger);
  const { from, to } = times ? await ledgersOf(reader ?? (await historyOf(client)), times, signal) : options;

  if (!reader) {
    const { openRpcScan } = await import("./scan-rpc.js");
    const { spanOnOffer } = await import("../../chain/feed/on-offer.js");
    const span = await spanOnOffer({ client }, { from, to }, signal);
    // A node drops its oldest ledger at every close, so "from the oldest" has to mean the oldest that is left.
    const fromOldest = from === undefined && ({ resuming: true, onGap: "continue" } as const);
    const { shape, findings } = await openRpcScan(selection, { client, ...span, ...fromOldest, logger, signal });
    return { total: lengthOf([span]), shape, read: () => withoutHoles(findings, span) };
  }

  if (client) {
    const { importSpecs, withSpecs } = await import("./imported-specs.js");
    selection = withSpecs(selection, await importSpecs(selection, { client, logger, signal }));
  }
  const finder = await createFinder(selection, logger);
  const spans = await reader.spans({ from, to }, signal);
  const total = lengthOf(spans);
  warnOfMissing(spans, { from, to }, logger);
  const threads = threadsFor(options, total);
  const { shape } = finder;
  if (threads === 1) return { total, shape, read: () => scanInPlace(reader, spans, finder, signal) };

  const { batchSizeOf, piecesOf, scanOnThreads } = await import("./scan-threads.js");
  const pieces = piecesOf(spans, await batchSizeOf(reader.source, spans, signal));
  const running = { threads, exportName: reader.source.name, signal };
  return {
    total,
    shape,
    read: (renderer) => withoutRepeats(scanOnThreads({ paths, selection, renderer }, pieces, running)),
  };
}

/** A scan from the oldest ledger may lose some at its start. It never gets a hole, and never loses them all. */
async function* withoutHoles(all: AsyncIterable<RpcFindings>, { to }: LedgerSpan): AsyncGenerator<Findings> {
  let started = false;
  for await (const findings of all) {
    const { gap } = findings;
    if (gap && (started || gap.to >= to)) {
      throw new SiderealError("history_gap", `The endpoints dropped ledger ${gap.from} before it was read`);
    }
    started ||= !gap;
    yield findings;
  }
}

/** Loose files need not join up. Whoever names an end of a range, though, expects the ledgers within it. */
function warnOfMissing(spans: readonly LedgerSpan[], wanted: Partial<LedgerSpan>, logger: Logger): void {
  const [first, last] = [spans[0], spans.at(-1)];
  if (!first || !last || (wanted.from ?? wanted.to) === undefined) return;
  const { from = first.from, to = last.to } = wanted;
  const missing = lengthOf([{ from, to }]) - lengthOf(spans);
  if (missing === 0) return;
  const firstMissing = from < first.from ? from : first.to + 1;
  logger.warn(
    { from, to, missing },
    `The paths lack ${missing} of the ledgers from ${from} to ${to}, which are not scanned. The first is ${firstMissing}`,
  );
}

function lengthOf(spans: readonly LedgerSpan[]): number {
  return spans.reduce((sum, { from, to }) => sum + to - from + 1, 0);
}

export function threadsFor({ threads = 1, paths = [] }: ScanOptions, ledgers: number, cores = availableParallelism()) {
  if (threads !== "auto") return threads;
  // One thread already decodes faster than a remote store downloads.
  const remote = paths.some((path) => path.includes("://"));
  return remote || ledgers < LONG_RANGE ? 1 : Math.min(cores, MAX_AUTO_THREADS);
}

async function* scanInPlace(reader: ExportReader, spans: readonly LedgerSpan[], finder: Finder, signal?: AbortSignal) {
  for (const span of spans) {
    for await (const ledger of reader.ledgers(span, signal, { transient: true }))
      yield { ledgers: 1, ...finder.find(ledger) };
  }
}
