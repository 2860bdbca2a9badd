import { SqlChannelStore } from "../../../store/workers/channel-store.js";
import { ChannelSupply, type ChannelSupplyOptions } from "../../../workers/channels/channel-supply.js";
import type { NetworkContext } from "../context.js";

/** A daemon without a key sends nothing, so it has no supply. */
export function supplyChannels(
  context: NetworkContext,
  runner: Pick<ChannelSupplyOptions, "claims" | "onAccounts">,
): ChannelSupply | undefined {
  const { passphrase, channels, lowBalanceStroops, maxFeeStroops } = context.settings;
  const signer = context.signerFor(passphrase);
  const store = new SqlChannelStore(context.database);
  return (
    signer && new ChannelSupply({ ...context, ...runner, signer, store, channels, lowBalanceStroops, maxFeeStroops })
  );
}
