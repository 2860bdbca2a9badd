import { xdr } from "@stellar/stellar-sdk";

export interface ResultSummary {
  /** The most specific code: the failed operation's, or else the transaction's. A fee bump is unwrapped. */
  code: string;
  /** What was charged; with `txInsufficientFee`, what would have been enough. */
  feeCharged: number;
}

/** Undefined when the result is absent or from a newer protocol. The status beside it is true all the same. */
export function summarize(resultXdr: string | undefined): ResultSummary | undefined {
  if (!resultXdr || !xdr.TransactionResult.validateXdr(resultXdr, "base64")) return undefined;
  const { feeCharged, result: outer } = xdr.TransactionResult.fromXdr(resultXdr, "base64");
  const result = "innerResultPair" in outer ? outer.innerResultPair.result.result : outer;
  const operations = result.type === "txFailed" ? result.results : [];
  const codes = operations.map((operation) =>
    operation.type === "opInner" ? operation.value.value.type : operation.type,
  );
  return { code: codes.find((code) => !code.endsWith("Success")) ?? result.type, feeCharged: Number(feeCharged) };
}
