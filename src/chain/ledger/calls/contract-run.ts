import { XdrReader } from "../../xdr/reader.js";
import { skipLedgerKey, skipScAddress } from "../../xdr/skip.generated.js";
import { type Skip, skipList, viewOf, walk } from "../../xdr/walk.js";
import { sorobanResourcesAt } from "../envelope.js";
import type { EnvelopeView, OperationView } from "../views.js";
import { functionNameAt, INVOKE_HOST_FUNCTION } from "./calls.js";
import { ID_SIZE, sameBytes } from "./diagnostic.js";

const HostFunction = { invoke: 0, create: 1, upload: 2, createV2: 3 };
const ARMS = Object.values(HostFunction);
const CONTRACT_ADDRESS = 1;
const CONTRACT_DATA = 6;
const INSTANCE_KEY = 20;

/** An operation that can run a contract: a call, or a deployment with its constructor and its authorization. */
export interface ContractRun {
  readonly operation: OperationView;
  /** Where the called contract's id starts, and the function. Absent for a deployment. */
  readonly callee?: { readonly contractAt: number; readonly functionName: string };
}

/**
 * What an envelope runs, if anything. A Soroban operation is alone in its transaction. This reads no further than the
 * function's name, so in an envelope of a later protocol it throws UnknownXdrError only for what comes before that.
 */
export function contractRunOf(envelope: EnvelopeView): ContractRun | undefined {
  const operation = envelope.operations.at(-1);
  if (operation?.type !== INVOKE_HOST_FUNCTION) return undefined;
  const { bytes, bodyAt } = operation;
  const arm = new XdrReader(bytes, bodyAt + 4).oneOf(ARMS, "HostFunction");
  if (arm === HostFunction.upload) return undefined;
  if (arm !== HostFunction.invoke) return { operation };
  const addressAt = bodyAt + 8;
  const nameAt = walk(bytes, addressAt, skipScAddress);
  if (viewOf(bytes).getInt32(addressAt) !== CONTRACT_ADDRESS) return { operation };
  return { operation, callee: { contractAt: addressAt + 4, functionName: functionNameAt(bytes, nameAt) } };
}

/** Those of `instancesInFootprint` that could run without the envelope showing it: all but the one that it calls. */
export function indirectlyReachable(run: ContractRun): number[] {
  const { operation, callee } = run;
  const { bytes } = operation;
  return instancesInFootprint(run).filter((at) => !callee || !sameBytes(bytes, at, bytes, callee.contractAt, ID_SIZE));
}

/**
 * Where the id of each contract starts whose instance is in the footprint. No other contract can run in the transaction.
 * The envelope must have been walked.
 */
export function instancesInFootprint({ operation }: ContractRun): number[] {
  const readOnlyAt = sorobanResourcesAt(operation);
  if (readOnlyAt === undefined) return [];
  const view = viewOf(operation.bytes);
  const ids: number[] = [];
  const key: Skip = (_, at) => {
    const isOfContract = view.getInt32(at) === CONTRACT_DATA && view.getInt32(at + 4) === CONTRACT_ADDRESS;
    if (isOfContract && view.getInt32(at + 40) === INSTANCE_KEY) ids.push(at + 8);
    return skipLedgerKey(view, at);
  };
  const readWriteAt = skipList(view, readOnlyAt, key);
  skipList(view, readWriteAt, key);
  return ids;
}
