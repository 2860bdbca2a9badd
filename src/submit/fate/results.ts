import { armOf, takeResultCode } from "../../chain/ledger/calls/result-codes.js";
import { addressAt } from "../../chain/xdr/address.js";
import type { XdrReader } from "../../chain/xdr/reader.js";
import { ScType } from "../../chain/xdr/scval.js";
import { readScError } from "../../chain/xdr/scval-parts.generated.js";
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

/** Reads a DiagnosticEvent only as far as its second topic, so the values that follow may be of any protocol. */
function readHostError(reader: XdrReader): HostError | undefined {
  // Whether the call succeeded.
  reader.bool();
  reader.expect(0, "ExtensionPoint");
  const contractId = reader.bool() ? addressAt("contract", reader.bytes, reader.take(32)) : undefined;
  // The event's type.
  reader.int32();
  reader.expect(0, "ContractEventBody");
  if (reader.length() < 2 || reader.int32() !== ScType.symbol) return undefined;
  if (!/^(error|host_fn_failed)$/.test(reader.text(reader.length())) || reader.int32() !== ScType.error)
    return undefined;
  const [type, code = ""] = armOf<string | number>(readScError(reader));
  return {
    text: `Error(${pascalCase(type)}, ${typeof code === "number" ? `#${code}` : pascalCase(code)})`,
    contractId,
  };
}

/** The errors in a call's diagnostic events, earliest first. The last one ended the call; others may have been caught. */
export function hostErrors(diagnosticEvents: readonly string[] = []): HostError[] {
  return diagnosticEvents.flatMap((encoded) => readOrSkip(encoded, readHostError) ?? []);
}
