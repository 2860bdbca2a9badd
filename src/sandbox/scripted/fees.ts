import { xdr } from "@stellar/stellar-sdk";
import type { RentRates } from "../host.js";
import { restoredIndexes } from "../ledger/operations/soroban-resources.js";
import { hasTtl, isLive, isTemporary } from "../ledger/state.js";
import { type Storage, sizeOf } from "./storage.js";

/** The formula is the network's; the rates, in stroops, and the limits are only of the network's order. */
const RATES = {
  per10kInstructions: 25,
  diskReadEntry: 6250,
  writeEntry: 10_000,
  diskReadKb: 1786,
  writeKb: 3500,
  historyKb: 16_235,
  bandwidthKb: 1624,
  eventsKb: 10_000,
  byteLedgersPerStroop: 1215,
};
export const LIMITS = { instructions: 100_000_000, entries: 100, writeEntries: 50, bytes: 132_096, eventBytes: 16_384 };
const RESULT_BYTES = 300;

/** Code pays the full rate here and a third of it on a network, so the settings give it twice its size in memory. */
function memoryCosts(): xdr.ContractCostParamEntry[] {
  const cost = (linearTerm: bigint) =>
    new xdr.ContractCostParamEntry({ ext: xdr.ExtensionPoint.v0(), constTerm: 0n, linearTerm });
  const unused = Array.from({ length: xdr.ContractCostType.vmInstantiation.value }, () => cost(0n));
  return [...unused, cost(2n * 128n)];
}

export const RENT_RATES: RentRates = { ...RATES, rentKb: 1024, memoryCosts: memoryCosts() };

const perKb = (bytes: number, rate: number) => Math.ceil((bytes * rate) / 1024);

export function withinLimits({ footprint, ...used }: xdr.SorobanResources, transactionSize: number): boolean {
  return (
    used.instructions <= LIMITS.instructions &&
    footprint.readOnly.length + footprint.readWrite.length <= LIMITS.entries &&
    footprint.readWrite.length <= LIMITS.writeEntries &&
    Math.max(used.diskReadBytes, used.writeBytes, transactionSize) <= LIMITS.bytes
  );
}

export function nonRefundableFee(data: Pick<xdr.SorobanTransactionData, "resources" | "ext">, size: number): number {
  const { footprint, instructions, diskReadBytes, writeBytes } = data.resources;
  // Live contract entries are in memory: only classic and archived ones are read from disk.
  const classic = [...footprint.readOnly, ...footprint.readWrite].filter((key) => !hasTtl(key));
  return (
    Math.ceil((instructions * RATES.per10kInstructions) / 10_000) +
    (classic.length + restoredIndexes(data).length) * RATES.diskReadEntry +
    footprint.readWrite.length * RATES.writeEntry +
    perKb(diskReadBytes, RATES.diskReadKb) +
    perKb(writeBytes, RATES.writeKb) +
    perKb(size + RESULT_BYTES, RATES.historyKb) +
    perKb(size, RATES.bandwidthKb)
  );
}

export const eventsFee = (bytes: number): number => perKb(bytes, RATES.eventsKb);

/** Rent pays for the byte-ledgers that an operation adds, by lengthening an entry's life or by growing it. */
export function rentFee({ changes, before, ledger }: Storage): number {
  let byteLedgers = 0;
  for (const { key, after } of changes) {
    if (after?.liveUntil === undefined) continue;
    const old = before.get(key);
    const paid = old && isLive(old, ledger.sequence) ? old : undefined;
    const paidUntil = paid?.liveUntil ?? ledger.sequence - 1;
    const growth = Math.max(0, sizeOf(after) - sizeOf(paid)) * (paidUntil - ledger.sequence + 1);
    byteLedgers += (sizeOf(after) * (after.liveUntil - paidUntil) + growth) / (isTemporary(key) ? 2 : 1);
  }
  return Math.ceil((byteLedgers * ledger.rentFactor) / RATES.byteLedgersPerStroop);
}

export function bytesUsed(storage: Storage): { diskReadBytes: number; writeBytes: number } {
  const used = { diskReadBytes: 0, writeBytes: 0 };
  for (const { key, written, restored } of storage.accesses.values()) {
    if (restored || !hasTtl(key)) used.diskReadBytes += sizeOf(storage.before.get(key));
    if (written) used.writeBytes += sizeOf(storage.get(key));
  }
  return used;
}
