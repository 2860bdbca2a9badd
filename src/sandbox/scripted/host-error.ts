import { xdr } from "@stellar/stellar-sdk";
import { messageOf } from "../../base/errors.js";
import { ContractError } from "./contract.js";

type Area = "WasmVm" | "Context" | "Storage" | "Auth" | "Budget";
type Fault = "InvalidAction" | "InvalidInput" | "MissingValue" | "ExistingValue" | "ExceededLimit" | "UnexpectedSize";

/** A failure that the Soroban host would report as `Error(<area>, <fault>)`. */
export class HostError extends Error {
  constructor(
    readonly area: Area,
    readonly fault: Fault,
    message: string,
  ) {
    super(message);
  }
}

/** Whatever else a script throws is a panic. */
export function describeFailure(thrown: unknown): { name: string; error: xdr.ScError; message: string } {
  if (thrown instanceof ContractError) {
    const error = xdr.ScError.sceContract(thrown.code);
    return { name: thrown.message, error, message: "failing with contract error" };
  }
  if (!(thrown instanceof HostError)) {
    return describeFailure(new HostError("WasmVm", "InvalidAction", `VM call trapped: ${messageOf(thrown)}`));
  }
  const { area, fault, message } = thrown;
  const error = xdr.ScError[`sce${area}`](xdr.ScErrorCode[`scec${fault}`]);
  return { name: `Error(${area}, ${fault})`, error, message };
}
