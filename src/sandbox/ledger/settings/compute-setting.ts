import { xdr } from "@stellar/stellar-sdk";
import type { Overlay } from "../state.js";

/** Publishes the host's limit on a transaction's instructions. The other figures are only of the network's order. */
export function putComputeSetting(state: Overlay, maxInstructions: number): void {
  const compute = new xdr.ConfigSettingContractComputeV0({
    ledgerMaxInstructions: 600_000_000n,
    txMaxInstructions: BigInt(maxInstructions),
    feeRatePerInstructionsIncrement: 7n,
    txMemoryLimit: 40 * 2 ** 20,
  });
  const configSettingId = xdr.ConfigSettingId.configSettingContractComputeV0;
  state.put(
    xdr.LedgerKey.configSetting(new xdr.LedgerKeyConfigSetting({ configSettingId })),
    xdr.LedgerEntryData.configSetting(xdr.ConfigSettingEntry.configSettingContractComputeV0(compute)),
  );
}
