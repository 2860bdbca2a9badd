import { takeEmitter, takeHostEvent } from "../../chain/ledger/calls/diagnostic.js";
import { takeResultCode } from "../../chain/ledger/calls/result-codes.js";
import { addressAt } from "../../chain/xdr/address.js";
import type { XdrReader } from "../../chain/xdr/reader.js";
import { readOrSkip } from "../read-or-skip.js";

export interface ResultSummary {
  /** The most specific code: the failed operation's, or else the transaction's. A fee bump is unwrapped. */
  code: string;
  /** What was charged; with `txInsufficientFee`, what would have been enough. */
  feeCharged: number;
}

const camelCase = (name: string) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
const pascalCase = (name: string) => camelCase(`_${name}`);

/** The code has the Stellar SDK's name. */
function readSummary(reader: XdrReader): ResultSummary {
  const feeCharged = Number(reader.int64());
  const { type, name } = takeResultCode(reader);
  if (type === "transaction" || type === "operation") return { code: camelCase(name), feeCharged };
  // A passive offer has no codes of its own.
  const family = type === "create_passive_sell_offer" ? "manage_sell_offer" : type;
  return { code: camelCase(`${family}_${name}`), feeCharged };
}

/** Undefined when the result is absent or from a newer protocol. The status beside it is true all the same. */
export function summarize(resultXdr: string | undefined): ResultSummary | undefined {
  return resultXdr ? readOrSkip(resultXdr, readSummary) : undefined;
}

export interface HostError {
  /** As the host writes it, such as `Error(Contract, #3)`. */
  text: string;
  contractId: string | undefined;
}

/** A contract can emit an event with an error's topics, but only the host can give one the diagnostic type. */
function readHostError(reader: XdrReader): HostError | undefined {
  // Whether the call succeeded.
  reader.bool();
  const emitterAt = takeEmitter(reader);
  const event = takeHostEvent(reader);
  const error = event && "error" in event ? event.error : undefined;
  if (!error) return undefined;
  const { type, code, name } = error;
  return {
    text: `Error(${pascalCase(type)}, ${name === null ? `#${code}` : pascalCase(name)})`,
    contractId: emitterAt < 0 ? undefined : addressAt("contract", reader.bytes, emitterAt),
  };
}

/** The errors in a call's diagnostic events, earliest first. The last one ended the call; others may have been caught. */
export function hostErrors(diagnosticEvents: readonly string[] = []): HostError[] {
  return diagnosticEvents.flatMap((encoded) => readOrSkip(encoded, readHostError) ?? []);
}
