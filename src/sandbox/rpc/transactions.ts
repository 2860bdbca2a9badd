import { xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import type { EntryChange, StateView } from "../host.js";
import { base64 } from "../ledger/bytes.js";
import { readEnvelope, sourceOf, type Tx } from "../ledger/envelope.js";
import { restoredIndexes, restoreOperation } from "../ledger/operations/soroban-resources.js";
import { keyId } from "../ledger/state.js";
import type { NodeView } from "./node-view.js";
import { invalidParams, parseParams, text, uint32, zeroed } from "./rpc-error.js";
import { understated } from "./understated.js";

const sendSchema = z.object({ transaction: text });
const simulateSchema = sendSchema.extend({
  resourceConfig: zeroed(z.object({ instructionLeeway: uint32 }), { instructionLeeway: 0 }),
  authMode: text,
  useUpgradedAuth: zeroed(z.boolean(), false),
});
const authModes = z.enum(["enforce", "record", "record_allow_nonroot"]);

/** stellar-rpc takes an entry that it could not read from core for one that does not exist. */
const NOTHING_FOUND = `HostError: Error(Storage, MissingValue)

Event log (newest first):
   0: [Diagnostic Event] topics:[error, Error(Storage, MissingValue)], data:"trying to get non-existing value for contract instance"
`;

function decode(view: NodeView, transaction: string): Tx | undefined {
  try {
    return readEnvelope(xdr.TransactionEnvelope.fromXdr(transaction, "base64"), view.passphrase);
  } catch {
    return undefined;
  }
}

export async function sendTransaction(view: NodeView, params: unknown) {
  const tx = decode(view, parseParams(sendSchema, params).transaction);
  if (!tx) throw invalidParams("invalid_xdr");
  const { tryAgainLater, dropTransactions } = view.faults;
  const admission = tryAgainLater ? undefined : await view.chain.submit(tx, dropTransactions);
  return {
    errorResultXdr: admission?.status === "ERROR" ? base64(admission.result) : undefined,
    status: admission?.status ?? "TRY_AGAIN_LATER",
    hash: tx.hash,
    latestLedger: view.latest.sequence,
    latestLedgerCloseTime: String(view.latest.closeTime),
  };
}

function stateChange({ key, after }: EntryChange, state: StateView) {
  const before = state.get(key);
  if (before && after ? before.entry.data.equals(after.entry.data) : before === after) return [];
  const type = before ? (after ? "updated" : "deleted") : "created";
  return [
    { type, key: keyId(key), before: before ? base64(before.entry) : null, after: after ? base64(after.entry) : null },
  ];
}

const priced = (data: xdr.SorobanTransactionData) => ({
  transactionData: base64(data),
  minResourceFee: String(data.resourceFee),
});

export async function simulateTransaction(view: NodeView, params: unknown) {
  const { transaction, resourceConfig, authMode: named, useUpgradedAuth } = parseParams(simulateSchema, params);
  const refuse = (error: string) => ({ error, latestLedger: 0 });
  const tx = decode(view, transaction);
  if (!tx) return refuse("Could not unmarshal transaction");
  const [first, second] = tx.body.operations;
  if (!first || second) return refuse("Transaction contains more than one operation");
  if (!tx.soroban) return refuse(`Transaction contains unsupported operation type: ${first.body.type}`);
  if (tx.body.memo.type !== "memoNone")
    return refuse("Transaction contains a memo. Soroban transactions do not support memos.");
  const { operation, data: sorobanData } = tx.soroban;
  const authMode = authModes.safeParse(named).data;
  if (operation.type !== "invokeHostFunction") {
    if (named) return refuse("cannot set authMode with non-InvokeHostFunction operations");
    if (!sorobanData)
      return refuse("To perform a SimulateTransaction for this operation, SorobanTransactionData must be provided");
  } else if (named && !authMode) {
    return refuse(`optional 'authMode' must be one of ${authModes.options.join(",")} when included`);
  }

  const { chain, latest, faults } = view;
  if (faults.preflightQueueFull) return { error: "preflight queue full", latestLedger: latest.sequence };
  if (faults.coreAway) return { error: NOTHING_FOUND, latestLedger: latest.sequence };

  const source = sourceOf(first, tx);
  const share = operation.type === "invokeHostFunction" ? faults.instructionShare : undefined;
  // An understated call gets its leeway afterwards, on top of the lower count.
  const instructionLeeway = share === undefined ? resourceConfig.instructionLeeway : 0;
  const simulation = await chain.simulate(
    { source, operation, sorobanData, authMode, useUpgradedAuth, instructionLeeway },
    latest,
  );
  const events = simulation.diagnostics.length > 0 ? simulation.diagnostics.map(base64) : undefined;
  if (!simulation.ok) return { error: simulation.error, events, latestLedger: latest.sequence };

  let { restore } = simulation;
  const archived = restoredIndexes(simulation.sorobanData);
  if (faults.restorePreamble && archived.length > 0) {
    const keys = simulation.sorobanData.resources.footprint.readWrite.filter((_, index) => archived.includes(index));
    const restoring = await chain.simulate({ source, ...restoreOperation(keys) }, latest);
    if (restoring.ok) restore = restoring.sorobanData;
  }
  const state = chain.state.asOf(latest.sequence);
  const stateChanges = simulation.changes.flatMap((change) => stateChange(change, state));
  let declared = simulation.sorobanData;
  if (share !== undefined) declared = await understated(chain, declared, share, resourceConfig.instructionLeeway);
  return {
    ...priced(declared),
    events,
    results: simulation.returnValue && [{ auth: simulation.auth.map(base64), xdr: base64(simulation.returnValue) }],
    restorePreamble: restore && priced(restore),
    stateChanges: stateChanges.length > 0 ? stateChanges : undefined,
    latestLedger: latest.sequence,
  };
}
