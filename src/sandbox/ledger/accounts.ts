import { type Asset, StrKey, xdr } from "@stellar/stellar-sdk";
import type { StateView } from "../host.js";
import { memoize } from "./bytes.js";
import { MAX_INT64, NETWORK_SETTINGS } from "./settings/settings.js";
import type { WritableState } from "./state.js";

const accountId = memoize((address) => xdr.PublicKey.publicKeyTypeEd25519(StrKey.decodeEd25519PublicKey(address)));

export const accountKey = memoize((address) =>
  xdr.LedgerKey.account(new xdr.LedgerKeyAccount({ accountId: accountId(address) })),
);

export function trustlineKey(address: string, asset: Asset): xdr.LedgerKey {
  const line = { accountId: accountId(address), asset: asset.toTrustLineXdrObject() };
  return xdr.LedgerKey.trustline(new xdr.LedgerKeyTrustLine(line));
}

/** The G form of an account, muxed or not. */
export function addressOf(account: xdr.MuxedAccount | xdr.PublicKey): string {
  const key = account.type === "keyTypeMuxedEd25519" ? account.med25519.ed25519 : account.ed25519;
  return StrKey.encodeEd25519PublicKey(key.value);
}

export function loadAccount(state: StateView, address: string): xdr.AccountEntry | undefined {
  const data = state.get(accountKey(address))?.entry.data;
  return data?.type === "account" ? data.account : undefined;
}

export function loadTrustline(state: StateView, address: string, asset: Asset): xdr.TrustLineEntry | undefined {
  const data = state.get(trustlineKey(address, asset))?.entry.data;
  return data?.type === "trustline" ? data.trustLine : undefined;
}

type AccountFields = ConstructorParameters<typeof xdr.AccountEntry>[0];

/** Changes an account's fields, creating the account if need be. */
export function saveAccount(state: WritableState, address: string, fields: Partial<AccountFields>): void {
  const blank: AccountFields = {
    accountId: accountId(address),
    balance: 0n,
    seqNum: 0n,
    numSubEntries: 0,
    inflationDest: null,
    flags: 0,
    homeDomain: "",
    thresholds: Uint8Array.of(1, 0, 0, 0),
    signers: [],
    ext: xdr.AccountEntryExt.v0(),
  };
  const account = new xdr.AccountEntry(Object.assign(blank, loadAccount(state, address), fields));
  state.put(accountKey(address), xdr.LedgerEntryData.account(account));
}

export function saveTrustline(state: WritableState, address: string, asset: Asset, balance: bigint, limit: bigint) {
  const line = new xdr.TrustLineEntry({
    accountId: accountId(address),
    asset: asset.toTrustLineXdrObject(),
    balance,
    limit,
    flags: xdr.TrustLineFlags.authorizedFlag.value,
    ext: xdr.TrustLineEntryExt.v0(),
  });
  state.put(trustlineKey(address, asset), xdr.LedgerEntryData.trustline(line));
}

export const reserveFor = (subEntries: number): bigint => BigInt((2 + subEntries) * NETWORK_SETTINGS.baseReserve);
export const spendable = (account: xdr.AccountEntry): bigint => account.balance - reserveFor(account.numSubEntries);

/** A new account's sequence number holds the ledger that made it, so that a merged account cannot replay. */
export const firstSequence = (ledger: number): bigint => BigInt(ledger) << 32n;

type BalanceFault = "noAccount" | "noTrust" | "underfunded" | "full";

/** Adds to an account's holding of an asset, or takes from it. An issuer's holding is without limit. */
export function addBalance(state: WritableState, address: string, asset: Asset, delta: bigint): BalanceFault | void {
  if (asset.isNative()) {
    const account = loadAccount(state, address);
    if (!account) return "noAccount";
    if (delta < 0n && spendable(account) + delta < 0n) return "underfunded";
    if (account.balance + delta > MAX_INT64) return "full";
    return saveAccount(state, address, { balance: account.balance + delta });
  }
  if (asset.issuer === address) return;
  const line = loadTrustline(state, address, asset);
  if (!line) return "noTrust";
  if (line.balance + delta < 0n) return "underfunded";
  if (line.balance + delta > line.limit) return "full";
  saveTrustline(state, address, asset, line.balance + delta, line.limit);
}
