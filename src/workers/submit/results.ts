import { StrKey, xdr } from "@stellar/stellar-sdk";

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

export interface HostError {
  /** As the host writes it, such as `Error(Contract, #3)`. */
  text: string;
  contractId: string | undefined;
}

/** The errors in a call's diagnostic events, earliest first. The last one ended the call; others may have been caught. */
export function hostErrors(diagnosticEvents: readonly string[] = []): HostError[] {
  return diagnosticEvents.flatMap((encoded) => {
    if (!xdr.DiagnosticEvent.validateXdr(encoded, "base64")) return [];
    const { event } = xdr.DiagnosticEvent.fromXdr(encoded, "base64");
    const [name, topic] = event.body.value.topics;
    if (name?.type !== "scvSymbol" || !/^(error|host_fn_failed)$/.test(name.value) || topic?.type !== "scvError")
      return [];
    const error = topic.value;
    const code = error.type === "sceContract" ? `#${error.value}` : error.value.name.replace(/^scec/, "");
    const contractId = event.contractId ? StrKey.encodeContract(event.contractId.toBytes()) : undefined;
    return { text: `Error(${error.type.replace(/^sce/, "")}, ${code})`, contractId };
  });
}
