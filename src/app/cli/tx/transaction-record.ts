import { contractRunOf } from "../../../chain/ledger/calls/contract-run.js";
import { armOf } from "../../../chain/ledger/calls/result-codes.js";
import { errorOf } from "../../../chain/ledger/calls/transaction-error.js";
import { isUnreadable } from "../../../chain/ledger/history.js";
import type { EventView, Memo, TransactionView, TxStatus } from "../../../chain/ledger/views.js";
import type { OperationResult } from "../../../chain/xdr/operations.generated.js";
import { XdrError } from "../../../chain/xdr/walk.js";
import { type CallNode, type CallTree, callTreeOf } from "../../../decode/calls/call-tree.js";
import { txErrorOf } from "../../../decode/calls/error-names.js";
import { createDecoder } from "../../../decode/decoder.js";
import type { TxError } from "../../../decode/kinds/record.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import { CATALOGS } from "../../../decode/specs/load-spec.js";
import { describeProblem } from "../../../watch/scan/scan-options.js";
import type { FoundTransaction } from "./find-transaction.js";
import type { TransactionSpecs } from "./transaction-specs.js";

const MAX_PROBLEMS = 10;

/** What `sidereal tx` prints as JSON. Its occurrences are those of a scan. */
export interface TransactionRecord {
  /** The outer hash of a fee bump. */
  readonly hash: string;
  /** Null unless it is a fee bump. */
  readonly innerHash: string | null;
  readonly status: TxStatus;
  readonly error: TxError | null;
  readonly block: Occurrence["block"];
  readonly source: string;
  readonly feeSource: string;
  /** In stroops. */
  readonly feeCharged: bigint;
  readonly memo: Memo;
  /** A contract call is among them, as a `function_call`. */
  readonly operations: readonly Occurrence[];
  /** Each operation's result code. Empty if the transaction failed before them. */
  readonly results: readonly string[];
  readonly payments: readonly Occurrence[];
  readonly call: CallNode | null;
  /** How much the source shows of what contracts did. Null if none ran. */
  readonly diagnostics: "complete" | "incomplete" | "none" | null;
  /** Those of its operations. A fee event's id counts the whole ledger's fees, which getTransaction does not show. */
  readonly events: readonly Occurrence[];
  /** What is missing from the rest, and why. */
  readonly notes: readonly string[];
}

function codeOf(result: OperationResult): string {
  if (typeof result === "string") return result;
  const [, outcome = ""] = armOf<string | Record<string, unknown>>(result.op_inner);
  return armOf(outcome)[0];
}

function diagnosticsOf(transaction: TransactionView, tree: CallTree): TransactionRecord["diagnostics"] {
  const failedBeforeHost = transaction.status === "FAILED" && transaction.resultCode.type !== "invoke_host_function";
  if (failedBeforeHost || !contractRunOf(transaction.envelope)) return null;
  if (transaction.diagnostics.length === 0) return "none";
  return tree.isComplete && !errorOf(transaction)?.unexplained ? "complete" : "incomplete";
}

function diagnosticsNote(diagnostics: TransactionRecord["diagnostics"], error: TxError | null): string[] {
  const cause = error?.type === "invoke_host_function" && error.name === "trapped" ? ", nor why it trapped" : "";
  if (diagnostics === "incomplete")
    return [`Its diagnostic events are incomplete, so not every call may be shown${cause}.`];
  if (diagnostics !== "none") return [];
  return [
    `The source has no diagnostic events for it, so the calls that contracts made are not shown${cause}. Use a node or an export that records them.`,
  ];
}

async function decode(
  found: FoundTransaction,
  events: readonly EventView[],
  { specs, contractSpecs }: TransactionSpecs,
) {
  const { transaction, slice, networkPassphrase } = found;
  const withCatalogs = [...specs, ...CATALOGS.map((catalog) => ({ catalog }))];
  const decoder = await createDecoder(
    [
      { id: "all", specs: withCatalogs, contractSpecs, includeFailed: true },
      { id: "payments", select: { payments: true } },
    ],
    { networkPassphrase },
  );
  const { sequence, closeTime } = slice;
  const { matches, problems } = decoder.decode({ sequence, closeTime, transactions: [transaction], events });
  // What does not fit a spec is shown raw, so nothing of it is missing.
  const lost = problems.filter((problem) => !("misfit" in problem)).map(describeProblem);
  const more = lost.length > MAX_PROBLEMS ? [`${lost.length - MAX_PROBLEMS} more items cannot be decoded.`] : [];
  return { occurrences: matches.map(({ occurrence }) => occurrence), notes: [...lost.slice(0, MAX_PROBLEMS), ...more] };
}

/** A part that cannot be read, as when it is of a later protocol, costs only that part, and gets a note. */
export async function transactionRecord(found: FoundTransaction, specs: TransactionSpecs): Promise<TransactionRecord> {
  const { transaction, slice } = found;
  const { hash, innerHash, status, source, feeSource, feeCharged, envelope } = transaction;
  const unread: string[] = [];
  const part = <Part>(name: string, read: () => Part): Part | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof XdrError || isUnreadable(error))) throw error;
      unread.push(`Its ${name} cannot be read: ${error.message}`);
      return undefined;
    }
  };

  const isOwn = ({ txHash, operation }: EventView) => txHash === hash && operation !== undefined;
  const { occurrences, notes } = await decode(found, part("events", () => slice.events.filter(isOwn)) ?? [], specs);
  const ofKind = (...kinds: Occurrence["kind"][]) => occurrences.filter(({ kind }) => kinds.includes(kind));
  const results = part("results", () => transaction.results.map(codeOf)) ?? [];
  const traced = part("calls", () => {
    const tree = callTreeOf(transaction, specs);
    return { ...tree, diagnostics: diagnosticsOf(transaction, tree) };
  });
  const failure = errorOf(transaction);
  const error = traced?.error ?? (failure ? txErrorOf(failure, "strkey") : null);
  const diagnostics = traced ? traced.diagnostics : "incomplete";
  return {
    hash,
    innerHash: innerHash === hash ? null : innerHash,
    status,
    error,
    block: { number: slice.sequence, timestamp: slice.closeTime },
    source,
    feeSource,
    feeCharged,
    memo: envelope.memo,
    operations: ofKind("function_call", "operation"),
    results,
    payments: ofKind("payment"),
    call: traced?.call ?? null,
    diagnostics,
    events: ofKind("event"),
    notes: [...(traced ? diagnosticsNote(diagnostics, error) : []), ...unread, ...notes],
  };
}
