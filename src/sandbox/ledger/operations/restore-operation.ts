import { SorobanDataBuilder, xdr } from "@stellar/stellar-sdk";

/** The operation and the footprint with which to simulate restoring some keys. */
export function restoreOperation(keys: xdr.LedgerKey[]) {
  return {
    operation: xdr.OperationBody.restoreFootprint(new xdr.RestoreFootprintOp({ ext: xdr.ExtensionPoint.v0() })),
    sorobanData: new SorobanDataBuilder().setReadWrite(keys).build(),
  };
}
