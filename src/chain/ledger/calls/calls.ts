import { XdrReader } from "../../xdr/reader.js";
import { scValsAt } from "../../xdr/scval.js";
import { skipScAddress } from "../../xdr/skip.generated.js";
import { viewOf } from "../../xdr/walk.js";
import type { OperationView } from "../views.js";

export const INVOKE_HOST_FUNCTION = 24;

/** Where the parts of an InvokeContractArgs start in its operation's bytes. */
export interface Invocation {
  /** An ScAddress. */
  readonly addressAt: number;
  /** A length, then the name. */
  readonly nameAt: number;
  readonly argsAt: readonly number[];
  readonly end: number;
}

/** Undefined unless the operation calls a contract. */
export function invocationOf({ type, bytes, bodyAt }: OperationView): Invocation | undefined {
  const view = viewOf(bytes);
  if (type !== INVOKE_HOST_FUNCTION || view.getInt32(bodyAt + 4) !== 0) return undefined;
  const addressAt = bodyAt + 8;
  const nameAt = skipScAddress(view, addressAt);
  const { starts: argsAt, end } = scValsAt(bytes, nameAt + 4 + ((view.getInt32(nameAt) + 3) & ~3));
  return { addressAt, nameAt, argsAt, end };
}

export function functionNameAt(bytes: Buffer, nameAt: number): string {
  const reader = new XdrReader(bytes, nameAt);
  return reader.text(reader.length());
}
