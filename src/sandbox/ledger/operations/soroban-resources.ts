import { SorobanDataBuilder, xdr } from "@stellar/stellar-sdk";

export const INSTRUCTION_MARGIN = { factor: 1.04, leastLeeway: 50_000 };

/** stellar-rpc declares the larger of the count times `factor` and the count plus a leeway. */
export function declaredInstructions(counted: number, leeway: number): number {
  const { factor, leastLeeway } = INSTRUCTION_MARGIN;
  return Math.floor(Math.max(counted * factor, counted + Math.max(leastLeeway, leeway)));
}

/** The places in the read-write footprint of the archived entries that a call restores. */
export const restoredIndexes = ({ ext }: Pick<xdr.SorobanTransactionData, "ext">): number[] =>
  ext.type === "resourceExt" ? ext.resourceExt.archivedSorobanEntries : [];

/** The operation and the footprint with which to simulate restoring some keys. */
export function restoreOperation(keys: xdr.LedgerKey[]) {
  return {
    operation: xdr.OperationBody.restoreFootprint(new xdr.RestoreFootprintOp({ ext: xdr.ExtensionPoint.v0() })),
    sorobanData: new SorobanDataBuilder().setReadWrite(keys).build(),
  };
}
