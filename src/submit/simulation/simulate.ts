import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { formatAddress } from "../../chain/xdr/address.js";
import type { ContractSpec } from "../../decode/specs/spec.js";
import { type ContractRejected, failure, failureFrom, type SubmitFailed } from "../call-result.js";
import type { ReadOptions } from "../channels/accounts.js";
import { askNodes, isMissingValue, isNodeTrouble, type NodeAnswer } from "../fate/ask-nodes.js";
import { BASE_FEE_STROOPS } from "../fees/fees.js";
import { readOrSkip } from "../read-or-skip.js";
import { buildTransaction, type Call, callOperation, envelopeOf } from "../sending/envelopes.js";
import { forgetMissingValue, judgeMissingValue } from "./missing-values.js";
import { raiserOf } from "./raiser.js";

/** The source for a call that is only ever simulated. */
export const NOBODY = formatAddress({ kind: "account", payload: Buffer.alloc(32) });

export interface SimulateOptions extends Call, ReadOptions {
  /** Any G address. It need not exist. */
  source: string;
  /** Names the contract's error codes. */
  spec?: ContractSpec;
  /** Instructions to declare beyond those counted, in place of the node's own small margin. */
  instructionLeeway?: number;
}

export interface Resources {
  /** SorobanTransactionData in base64. */
  transactionData: string;
  minResourceFee: string;
}

export interface Simulated extends Resources {
  status: "ok";
  /** The ScVal that the function returned. */
  result: Buffer;
  latestLedger: number;
  /** Archived entries that a transaction of its own must bring back first. */
  restore?: Resources;
}

export type Simulation = Simulated | (ContractRejected & { latestLedger: number }) | SubmitFailed;

type Reply = NodeAnswer["answer"];

const HOST_FAULTS: [RegExp, string][] = [
  [/WasmVm, MissingValue/, "The contract has no such function"],
  [/WasmVm/, "The contract trapped"],
  [/Auth/, "The call is not authorized"],
  [/Budget/, "The call is over the CPU or memory budget"],
];

/** `spec` is that of the contract that raised the code. */
export function refusal(code: number, raisedBy: string | undefined, spec: ContractSpec | undefined): ContractRejected {
  const name = spec?.errors.get(code);
  const who = raisedBy ? `${raisedBy}, which the contract called,` : "The contract";
  return {
    status: "contract_rejected",
    reason: `${who} refused with Error(Contract, #${code})${name ? `: ${name}` : ""}`,
    code,
    ...(name ? { name } : {}),
    ...(raisedBy ? { raisedBy } : {}),
  };
}

function authorizerOf(entry: string, source: string): string {
  const who = readOrSkip(entry, (reader) => {
    // Credentials of arm 0 are the source account's. The other three begin with an address.
    const arm = reader.oneOf([0, 1, 2, 3], "SorobanCredentials");
    return arm === 0 ? `the operator's own account, ${source}` : reader.address();
  });
  return who ?? "an address that this release cannot read";
}

function hostFailure(headline: string, { events, latestLedger }: Reply, options: SimulateOptions): Simulation {
  const digits = /^HostError: Error\(Contract, #(\d+)\)/.exec(headline)?.[1];
  if (digits === undefined) {
    const meaning = HOST_FAULTS.find(([pattern]) => pattern.test(headline))?.[1] ?? "The call failed";
    return failure(`${meaning}: ${headline}`, false);
  }
  const raiser = raiserOf(Number(digits), events);
  const nested = raiser === options.contractId ? undefined : raiser;
  const refused = refusal(Number(digits), nested, nested ? undefined : options.spec);
  return { ...refused, ...(raiser === undefined && { untraced: true }), latestLedger };
}

function success(answer: Reply, source: string): Simulation {
  const { latestLedger, transactionData, minResourceFee, restorePreamble: restore } = answer;
  const [invocation] = answer.results;
  if (!invocation || !transactionData || minResourceFee === undefined) {
    return failure("The node's simulation has neither a result nor an error", true);
  }
  const [entry] = invocation.auth;
  if (entry !== undefined) {
    const who = authorizerOf(entry, source);
    return failure(`The call needs the authorization of ${who}, and a worker makes only calls that anyone can`, false);
  }
  const result = Buffer.from(invocation.xdr, "base64");
  return { status: "ok", result, latestLedger, transactionData, minResourceFee, ...(restore && { restore }) };
}

/**
 * Runs a call on a node without sending it. It needs no key and never throws. A call that needs anyone's authorization
 * is `failed`. A failure that may be the node's own is tried on the other nodes, and is then `retryable`.
 *
 * @example
 * const simulation = await simulateCall(client, { source, contractId, functionName: "next_due", encodedArgs: [] });
 */
export async function simulateCall(client: SorobanRpcClient, options: SimulateOptions): Promise<Simulation> {
  const { source, instructionLeeway, minLedger, signal } = options;
  try {
    const operations = [callOperation(source, options)];
    const draft = buildTransaction({ source, sequence: 1n, fee: BASE_FEE_STROOPS, maxLedger: 0, operations });
    const margin = instructionLeeway ? { resourceConfig: { instructionLeeway } } : {};
    const heard = await askNodes(client, { transaction: envelopeOf(draft, []), ...margin }, { minLedger, signal });
    const { answer, headline } = heard;
    if (headline !== undefined && !headline.startsWith("HostError")) {
      return failure(`The node could not simulate the call: ${headline}`, isNodeTrouble(headline));
    }
    if (headline !== undefined && isMissingValue(headline)) {
      return await judgeMissingValue(client, options, heard, { minLedger, signal });
    }
    forgetMissingValue(client, options);
    return headline === undefined ? success(answer, source) : hostFailure(headline, answer, options);
  } catch (error) {
    return failureFrom(error, signal);
  }
}
