import { Asset, StrKey, scValToBigInt, scValToNative, xdr } from "@stellar/stellar-sdk";
import type { StateView } from "../host.js";
import { loadAccount, loadTrustline } from "./accounts.js";
import { memoize } from "./bytes.js";
import { assetContractId, assetNamed } from "./operations/asset-events.js";
import type { WritableState } from "./state.js";
import { address, i128, scAddress, struct, symbol, vec } from "./values.js";

export type DataKey = Extract<xdr.LedgerKey, { type: "contractData" }>;

export function dataKey(owner: string, key: xdr.ScVal, durability = xdr.ContractDataDurability.persistent): DataKey {
  return xdr.LedgerKey.contractData(new xdr.LedgerKeyContractData({ contract: scAddress(owner), key, durability }));
}

export const instanceKey = memoize((contractId) => dataKey(contractId, xdr.ScVal.scvLedgerKeyContractInstance()));

export const codeKey = (hash: xdr.Hash | Uint8Array): xdr.LedgerKey =>
  xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash }));

export function loadData(state: StateView, key: DataKey): xdr.ScVal | undefined {
  const data = state.get(key)?.entry.data;
  return data?.type === "contractData" ? data.contractData.val : undefined;
}

export function saveData(state: WritableState, ledgerKey: DataKey, val: xdr.ScVal, liveUntil?: number): void {
  const { contract, key, durability } = ledgerKey.contractData;
  const entry = new xdr.ContractDataEntry({ ext: xdr.ExtensionPoint.v0(), contract, key, durability, val });
  state.put(ledgerKey, xdr.LedgerEntryData.contractData(entry), liveUntil);
}

export function loadInstance(state: StateView, contractId: string): xdr.ScContractInstance | undefined {
  const value = loadData(state, instanceKey(contractId));
  return value?.type === "scvContractInstance" ? value.instance : undefined;
}

/** The keys without which a contract cannot run: its instance and, unless it is built in, its code. */
export function contractKeys(state: StateView, contractId: string): xdr.LedgerKey[] {
  const executable = loadInstance(state, contractId)?.executable;
  return [
    instanceKey(contractId),
    ...(executable?.type === "contractExecutableWasm" ? [codeKey(executable.wasmHash)] : []),
  ];
}

export function wasmInstance(hash: Uint8Array): xdr.ScVal {
  const executable = xdr.ContractExecutable.contractExecutableWasm(hash);
  return xdr.ScVal.scvContractInstance(new xdr.ScContractInstance({ executable, storage: null }));
}

/** The instance of an asset's contract, laid out as the Soroban host does, so that either host can use it. */
export function assetInstance(asset: Asset): xdr.ScVal {
  const { code, issuer } = asset;
  const entry = (key: xdr.ScVal, val: xdr.ScVal) => new xdr.ScMapEntry({ key, val });
  const names = { name: xdr.ScVal.scvString(asset.toString()), symbol: xdr.ScVal.scvString(issuer ? code : "native") };
  const storage = [entry(symbol("METADATA"), struct({ decimal: xdr.ScVal.scvU32(7), ...names }))];
  let info = vec(symbol("Native"));
  if (issuer) {
    const width = code.length > 4 ? 12 : 4;
    const key = xdr.ScVal.scvBytes(StrKey.decodeEd25519PublicKey(issuer));
    info = vec(
      symbol(`AlphaNum${width}`),
      struct({ asset_code: xdr.ScVal.scvString(code.padEnd(width, "\0")), issuer: key }),
    );
    storage.push(entry(vec(symbol("Admin")), address(issuer)));
  }
  storage.push(entry(vec(symbol("AssetInfo")), info));
  const executable = xdr.ContractExecutable.contractExecutableStellarAsset();
  return xdr.ScVal.scvContractInstance(new xdr.ScContractInstance({ executable, storage }));
}

export function assetOf(instance: xdr.ScContractInstance | undefined): Asset {
  const metadata = instance?.storage?.[0]?.val;
  return metadata ? assetNamed(scValToNative(metadata).name) : Asset.native();
}

const balanceKey = (token: string, holder: string) => dataKey(token, vec(symbol("Balance"), address(holder)));

/** What an account or a contract holds. Undefined for a missing account or trustline. */
export function loadBalance(state: StateView, holder: string, asset: Asset, passphrase: string): bigint | undefined {
  if (holder.startsWith("G")) {
    return (asset.isNative() ? loadAccount(state, holder) : loadTrustline(state, holder, asset))?.balance;
  }
  const value = loadData(state, balanceKey(assetContractId(asset, passphrase), holder));
  const amount = value?.type === "scvMap" ? value.map?.[0]?.val : undefined;
  return amount ? scValToBigInt(amount) : 0n;
}

export function saveContractBalance(
  state: WritableState,
  token: string,
  holder: string,
  amount: bigint,
  liveUntil?: number,
) {
  const flags = { authorized: xdr.ScVal.scvBool(true), clawback: xdr.ScVal.scvBool(false) };
  saveData(state, balanceKey(token, holder), struct({ amount: i128(amount), ...flags }), liveUntil);
}
