import { xdr } from "@stellar/stellar-sdk";
import type { FailureCode, SorobanOperation } from "../host.js";
import type { Tx } from "./envelope.js";

type BareCode = Exclude<xdr.InnerTransactionResultResult["type"], "txSuccess" | "txFailed">;

/** How a transaction ended. `outer` marks a fault of a fee bump itself, or of the fee. */
export type Outcome =
  { code: BareCode; outer?: true } | { code: "txSuccess" | "txFailed"; results: xdr.OperationResult[] };

export function transactionResult(tx: Tx, outcome: Outcome, feeCharged: bigint): xdr.TransactionResult {
  const Result = xdr.TransactionResultResult;
  const wrap = (result: xdr.TransactionResultResult) =>
    new xdr.TransactionResult({ feeCharged, result, ext: xdr.TransactionResultExt.v0() });
  if (!tx.bump || "outer" in outcome) {
    return wrap("results" in outcome ? Result[outcome.code](outcome.results) : Result[outcome.code]());
  }
  const Inner = xdr.InnerTransactionResultResult;
  const pair = new xdr.InnerTransactionResultPair({
    transactionHash: tx.inner.hash,
    result: new xdr.InnerTransactionResult({
      feeCharged: 0n,
      result: "results" in outcome ? Inner[outcome.code](outcome.results) : Inner[outcome.code](),
      ext: xdr.InnerTransactionResultExt.v0(),
    }),
  });
  return wrap(outcome.code === "txSuccess" ? Result.txFeeBumpInnerSuccess(pair) : Result.txFeeBumpInnerFailed(pair));
}

const Tr = xdr.OperationResultTr;
const inner = (tr: xdr.OperationResultTr) => xdr.OperationResult.opInner(tr);
const capitalized = <T extends string>(code: T) => (code.charAt(0).toUpperCase() + code.slice(1)) as Capitalize<T>;

/** The codes of a result union, without their shared prefix. */
type Codes<Union extends { type: string }, Prefix extends string> = Union["type"] extends infer Name
  ? Name extends `${Prefix}${infer Code}`
    ? Code
    : never
  : never;

export const results = {
  createAccount: (code: Codes<xdr.CreateAccountResult, "createAccount">) =>
    inner(Tr.createAccount(xdr.CreateAccountResult[`createAccount${code}`]())),
  payment: (code: Codes<xdr.PaymentResult, "payment">) => inner(Tr.payment(xdr.PaymentResult[`payment${code}`]())),
  changeTrust: (code: Codes<xdr.ChangeTrustResult, "changeTrust">) =>
    inner(Tr.changeTrust(xdr.ChangeTrustResult[`changeTrust${code}`]())),
  setOptions: (code: Codes<xdr.SetOptionsResult, "setOptions">) =>
    inner(Tr.setOptions(xdr.SetOptionsResult[`setOptions${code}`]())),
  accountMerge: (code: Codes<xdr.AccountMergeResult, "accountMerge">, balance = 0n) =>
    inner(Tr.accountMerge(xdr.AccountMergeResult[`accountMerge${code}`](balance))),
  manageData: (code: Codes<xdr.ManageDataResult, "manageData">) =>
    inner(Tr.manageData(xdr.ManageDataResult[`manageData${code}`]())),
  bumpSequence: (code: Codes<xdr.BumpSequenceResult, "bumpSequence">) =>
    inner(Tr.bumpSequence(xdr.BumpSequenceResult[`bumpSequence${code}`]())),
};

/** `hash` is that of a successful invocation's return value and events. */
export function sorobanResult(
  operation: SorobanOperation,
  code: FailureCode | "success",
  hash: Uint8Array = new Uint8Array(32),
): xdr.OperationResult {
  if (operation.type === "invokeHostFunction") {
    return inner(Tr.invokeHostFunction(xdr.InvokeHostFunctionResult[`invokeHostFunction${capitalized(code)}`](hash)));
  }
  const name = capitalized(code === "trapped" || code === "entryArchived" ? "malformed" : code);
  return operation.type === "extendFootprintTtl"
    ? inner(Tr.extendFootprintTtl(xdr.ExtendFootprintTtlResult[`extendFootprintTtl${name}`]()))
    : inner(Tr.restoreFootprint(xdr.RestoreFootprintResult[`restoreFootprint${name}`]()));
}

export const isSuccess = (result: xdr.OperationResult): boolean =>
  result.type === "opInner" && result.tr.value.type.endsWith("Success");

/** The result codes of a transaction and of its operations, outermost first, for messages. */
export function resultCodes({ result }: xdr.TransactionResult | xdr.InnerTransactionResult): string[] {
  if ("innerResultPair" in result) return [result.type, ...resultCodes(result.innerResultPair.result)];
  const operations = "results" in result ? result.results : [];
  return [result.type, ...operations.map((each) => (each.type === "opInner" ? each.tr.value.type : each.type))];
}
