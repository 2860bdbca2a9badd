import { InputError, SiderealError } from "../base/errors.js";
import type { GapPolicy } from "../chain/feed/span-reader.js";
import type { Occurrence } from "../decode/occurrence.js";
import type { TypedOccurrence } from "../decode/typing/typed-occurrence.js";
import { loggerOf, reportProblems } from "./scan/scan.js";
import { checkOptions, checkRange, type OnlyKnown, type ScanOptions } from "./scan/scan-options.js";
import { openRpcScan, type RpcFindings } from "./scan/scan-rpc.js";
import { selectionOf } from "./scan/scan-selection.js";
import { historyOf, noEndpoint, openClient, openSource } from "./scan/scan-source.js";
import { startOf, timeRangeOf } from "./scan/time-range.js";

export const GAP_POLICIES = ["halt", "continue"] as const;

/** Without `from` or `since` it starts at the tip, and without `to` it never ends. `paths` fill in the ledgers that the endpoints have dropped. */
export interface WatchOptions extends Omit<ScanOptions, "until"> {
  /** For ledgers that no source has any more. `halt`, the default, throws; `continue` warns `logger` and skips them. */
  readonly onGap?: GapPolicy;
}

export interface WatchedLedger<Found = Occurrence> {
  /** Its sequence number. */
  readonly ledger: number;
  readonly occurrences: readonly Found[];
}

/**
 * The occurrences in ledgers as they close, in order, through outages. It ends quietly when the signal aborts, and
 * throws `history_gap` at ledgers that can no longer be read.
 *
 * @example
 * for await (const { name, args } of watch({ network: "testnet", addresses: [contractId], signal })) {
 *   console.log(name, args);
 * }
 */
export function watch<const Options extends WatchOptions>(
  options: OnlyKnown<Options, WatchOptions>,
): AsyncGenerator<TypedOccurrence<Options>, void>;
export function watch(options: WatchOptions): AsyncGenerator<Occurrence, void>;
export async function* watch(options: WatchOptions): AsyncGenerator<Occurrence, void> {
  for await (const { occurrences } of watchLedgers(options)) {
    for (const occurrence of occurrences) {
      if (options.signal?.aborted) return;
      yield occurrence;
    }
  }
}

/**
 * As `watch`, but gives every ledger with its occurrences, also one that has none. A program that stores `ledger`
 * once it has dealt with them, and starts again from the next, misses nothing.
 *
 * @example
 * for await (const { ledger, occurrences } of watchLedgers({ rpc, events: ["transfer"], from: cursor + 1 })) {
 *   await save(occurrences, ledger);
 * }
 */
export function watchLedgers<const Options extends WatchOptions>(
  options: OnlyKnown<Options, WatchOptions>,
): AsyncGenerator<WatchedLedger<TypedOccurrence<Options>>, void>;
export function watchLedgers(options: WatchOptions): AsyncGenerator<WatchedLedger, void>;
export async function* watchLedgers(options: WatchOptions): AsyncGenerator<WatchedLedger, void> {
  try {
    const { from, findings } = await openWatch(options);
    let next = from;
    for await (const { through, gap, occurrences, problems } of findings) {
      reportProblems(problems, options);
      if (gap) next = through + 1;
      for (; next <= through; next++) {
        options.signal?.throwIfAborted();
        yield { ledger: next, occurrences: next === through ? occurrences : [] };
      }
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
}

async function* withGapHint(findings: AsyncIterable<RpcFindings>): AsyncGenerator<RpcFindings> {
  try {
    yield* findings;
  } catch (cause) {
    if (!(cause instanceof SiderealError && cause.code === "history_gap")) throw cause;
    const hint = 'Give the path of an export that holds them, or skip them with --on-gap continue (onGap: "continue").';
    throw new SiderealError(cause.code, cause.message, { hint, cause });
  }
}

/** A time that no ledger has reached yet may lie some ledgers after the one that the watch starts with. */
async function* notBefore(sinceMs: number, all: AsyncIterable<RpcFindings>): AsyncGenerator<RpcFindings> {
  for await (const findings of all) {
    yield { ...findings, occurrences: findings.occurrences.filter(({ block }) => block.timestamp * 1000 >= sinceMs) };
  }
}

export async function openWatch(options: WatchOptions) {
  checkOptions(options, ["onGap"]);
  if (Reflect.get(options, "until") !== undefined) {
    throw new InputError("invalid_option", "until is an option of scan. A watch ends at the ledger given as to");
  }
  const since = timeRangeOf(options)?.since;
  const { to, signal, onGap = "halt" } = options;
  if (!GAP_POLICIES.includes(onGap))
    throw new InputError("invalid_option", `onGap must be halt or continue, not ${onGap}`);
  const client = await openClient(options, loggerOf(options));
  if (!client) throw noEndpoint("Following the tip needs an RPC node");
  const { reader: archive, networkPassphrase } = await openSource({ ...options, rpc: client }, signal);
  const selection = await selectionOf(options, networkPassphrase, loggerOf(options));
  // The start is fixed before any spec is imported, so that no upgrade can fall between the two.
  const start = since && (await startOf(await historyOf(client, archive), since, {}, signal));
  const from = start
    ? (start.first?.sequence ?? start.latest.sequence + 1)
    : (options.from ?? (await client.latest(signal)).sequence);
  checkRange({ from, to });
  // A program's cursor may have fallen out of the endpoints' history while it was away, which is a gap like any other.
  const resuming = onGap === "continue";
  const range = { from, to, resuming, onGap };
  const logger = loggerOf(options);
  const { shape, findings } = await openRpcScan(selection, { client, archive, ...range, logger, signal });
  return { from, shape, findings: withGapHint(start ? notBefore(start.sinceMs, findings) : findings) };
}
