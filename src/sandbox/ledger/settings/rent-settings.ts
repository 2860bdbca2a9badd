import { xdr } from "@stellar/stellar-sdk";
import type { RentRates, StoredEntry } from "../../host.js";
import { ledgerEntry } from "../state.js";

function settingOf(id: xdr.ConfigSettingId, rates: RentRates, rentFactor: number): xdr.ConfigSettingEntry | undefined {
  const { ConfigSettingId: Id, ConfigSettingEntry: Entry } = xdr;
  if (id === Id.configSettingContractCostParamsMemoryBytes) {
    return Entry.configSettingContractCostParamsMemoryBytes(rates.memoryCosts);
  }
  if (id === Id.configSettingLiveSorobanStateSizeWindow) return Entry.configSettingLiveSorobanStateSizeWindow([0n]);
  if (id === Id.configSettingContractLedgerCostExtV0) {
    const ext = { txMaxFootprintEntries: 400, feeWrite1Kb: BigInt(rates.writeKb) };
    return Entry.configSettingContractLedgerCostExtV0(new xdr.ConfigSettingContractLedgerCostExtV0(ext));
  }
  if (id === Id.configSettingContractHistoricalDataV0) {
    const history = { feeHistorical1Kb: BigInt(rates.historyKb) };
    return Entry.configSettingContractHistoricalDataV0(new xdr.ConfigSettingContractHistoricalDataV0(history));
  }
  if (id === Id.configSettingContractEventsV0) {
    const events = { txMaxContractEventsSizeBytes: 16_384, feeContractEvents1Kb: BigInt(rates.eventsKb) };
    return Entry.configSettingContractEventsV0(new xdr.ConfigSettingContractEventsV0(events));
  }
  if (id === Id.configSettingContractBandwidthV0) {
    const sizes = { ledgerMaxTxsSizeBytes: 266_240, txMaxSizeBytes: 132_096, feeTxSize1Kb: BigInt(rates.bandwidthKb) };
    return Entry.configSettingContractBandwidthV0(new xdr.ConfigSettingContractBandwidthV0(sizes));
  }
  if (id !== Id.configSettingContractLedgerCostV0) return undefined;
  // A sandbox's rate does not grow with its state.
  const rent = BigInt(Math.floor(rates.rentKb * rentFactor));
  const cost = new xdr.ConfigSettingContractLedgerCostV0({
    ledgerMaxDiskReadEntries: 1000,
    ledgerMaxDiskReadBytes: 400_000,
    ledgerMaxWriteLedgerEntries: 1000,
    ledgerMaxWriteBytes: 286_720,
    txMaxDiskReadEntries: 200,
    txMaxDiskReadBytes: 200_000,
    txMaxWriteLedgerEntries: 200,
    txMaxWriteBytes: 132_096,
    feeDiskReadLedgerEntry: BigInt(rates.diskReadEntry),
    feeWriteLedgerEntry: BigInt(rates.writeEntry),
    feeDiskRead1Kb: BigInt(rates.diskReadKb),
    sorobanStateTargetSizeBytes: 3_000_000_000n,
    rentFee1KbSorobanStateSizeLow: rent,
    rentFee1KbSorobanStateSizeHigh: rent,
    sorobanStateRentFeeGrowthFactor: 0,
  });
  return Entry.configSettingContractLedgerCostV0(cost);
}

/**
 * The settings that price rent and calls, made when they are asked for, since a test may change `rentFactor` at any time. The
 * fees in them are the host's; the limits are only of the network's order.
 */
export function rentSetting(key: xdr.LedgerKey, rates: RentRates | undefined, rentFactor = 1): StoredEntry | undefined {
  const setting =
    rates && key.type === "configSetting" && settingOf(key.configSetting.configSettingId, rates, rentFactor);
  return setting ? { entry: ledgerEntry(xdr.LedgerEntryData.configSetting(setting), 1) } : undefined;
}
