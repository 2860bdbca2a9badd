import { xdr } from "@stellar/stellar-sdk";
import type { Host } from "../../host.js";
import type { Overlay } from "../state.js";
import { NETWORK_SETTINGS } from "./settings.js";

function put(state: Overlay, setting: xdr.ConfigSettingEntry): void {
  const key = new xdr.LedgerKeyConfigSetting({ configSettingId: xdr.ConfigSettingId[setting.type] });
  state.put(xdr.LedgerKey.configSetting(key), xdr.LedgerEntryData.configSetting(setting));
}

/** Publishes the lifetimes of entries and the host's limit on instructions. The rest is only of the network's order. */
export function putFixedSettings(
  state: Overlay,
  { maxInstructions, rentRates }: Pick<Host, "maxInstructions" | "rentRates">,
): void {
  const archival = new xdr.StateArchivalSettings({
    ...NETWORK_SETTINGS,
    persistentRentRateDenominator: 1215n,
    tempRentRateDenominator: 2430n,
    maxEntriesToArchive: 1000,
    liveSorobanStateSizeWindowSampleSize: 30,
    liveSorobanStateSizeWindowSamplePeriod: 64,
    evictionScanSize: 500_000,
    startingEvictionScanLevel: 7,
  });
  put(state, xdr.ConfigSettingEntry.configSettingStateArchival(archival));
  if (!maxInstructions) return;
  const compute = new xdr.ConfigSettingContractComputeV0({
    ledgerMaxInstructions: 600_000_000n,
    txMaxInstructions: BigInt(maxInstructions),
    feeRatePerInstructionsIncrement: BigInt(rentRates?.per10kInstructions ?? 7),
    txMemoryLimit: 40 * 2 ** 20,
  });
  put(state, xdr.ConfigSettingEntry.configSettingContractComputeV0(compute));
}
