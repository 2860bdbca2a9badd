import { type Asset, StrKey } from "@stellar/stellar-sdk";
import { InputError } from "../base/errors.js";
import { firstSequence, loadAccount, loadTrustline, saveAccount, saveTrustline } from "./ledger/accounts.js";
import type { Chain } from "./ledger/chain.js";
import {
  assetInstance,
  contractKeys,
  instanceKey,
  loadBalance,
  saveContractBalance,
  saveData,
} from "./ledger/contract-entries.js";
import { assetContractId } from "./ledger/operations/asset-events.js";
import { MAX_INT64, NETWORK_SETTINGS } from "./ledger/settings/settings.js";
import type { Overlay } from "./ledger/state.js";

const longestLife = (state: Overlay) => state.sequence + NETWORK_SETTINGS.maxEntryTtl - 1;

/** Adds to a balance, creating the account and the trustline if need be. */
export function fund(chain: Chain, holder: string, amount: bigint, asset: Asset): void {
  const isContract = StrKey.isValidContract(holder);
  if (!isContract && !StrKey.isValidEd25519PublicKey(holder)) {
    throw new InputError("bad_address", `Cannot fund "${holder}": it is not a G or C address`);
  }
  chain.setUp((state) => {
    const balance = (loadBalance(state, holder, asset, chain.passphrase) ?? 0n) + amount;
    if (balance < 0n || balance > MAX_INT64)
      throw new InputError("bad_amount", `${holder} cannot hold ${balance} stroops`);
    if (isContract)
      return saveContractBalance(state, assetContractId(asset, chain.passphrase), holder, balance, longestLife(state));
    const account = loadAccount(state, holder);
    if (asset.isNative())
      return saveAccount(state, holder, { balance, seqNum: account?.seqNum ?? firstSequence(state.sequence) });
    if (!account) throw new InputError("no_such_account", `Fund ${holder} with lumens before giving it ${asset.code}`);
    const line = loadTrustline(state, holder, asset);
    if (!line) saveAccount(state, holder, { numSubEntries: account.numSubEntries + 1 });
    saveTrustline(state, holder, asset, balance, line?.limit ?? MAX_INT64);
  });
}

export function deployAsset(chain: Chain, asset: Asset): string {
  const contractId = assetContractId(asset, chain.passphrase);
  const key = instanceKey(contractId);
  if (!chain.state.get(key)) chain.setUp((state) => saveData(state, key, assetInstance(asset), longestLife(state)));
  return contractId;
}

export function archive(chain: Chain, contractId: string): void {
  chain.setUp((state) => {
    for (const key of contractKeys(state, contractId)) {
      const stored = state.get(key);
      if (!stored) throw new InputError("no_such_contract", `The sandbox has no contract ${contractId}`);
      state.write([{ key, after: { ...stored, liveUntil: state.sequence - 1 } }]);
    }
  });
}
