import type { SourceNeeds, Trace } from "../../chain/feed/needs.js";
import { assetContractId, baseAddress, formatAddress } from "../../chain/xdr/address.js";
import type { Subscribed } from "../matching/address-index.js";
import type { SelectedPayments } from "./selected-payments.js";

const NAMES = ["burn", "clawback", "mint", "transfer"];
/** A mint's recipient is where a transfer's sender is, so both are looked at whatever the direction. */
const PARTY_TOPICS = [1, 2];

/**
 * Every payment of a classic asset leaves an event with each of its parties in a topic, without a muxed id (CAP-67).
 * The issuer is the exception. Any other token may put an M address there, for which no node can look by account.
 */
function traceOf({ selection, addresses, list }: Subscribed<SelectedPayments>): Trace | undefined {
  const { assets, networkPassphrase } = selection;
  if (!assets || !addresses || list || addresses.some(({ kind }) => kind === "muxedContract")) return undefined;
  const contractIds = assets.flatMap((asset) => assetContractId(asset, networkPassphrase) ?? []);
  const parties = new Set(addresses.map((address) => baseAddress(formatAddress(address))));
  const hasIssuer = assets.some((asset) => parties.has(asset.split(":")[1] ?? ""));
  if (hasIssuer || contractIds.length < assets.length) return undefined;
  return { contractIds, names: NAMES, parties: { addresses: [...parties], topics: PARTY_TOPICS } };
}

export function paymentNeeds(subscribed: readonly Subscribed<SelectedPayments>[]): Partial<SourceNeeds> {
  const traces = subscribed.map(traceOf);
  return traces.every((trace) => trace !== undefined) ? { transactions: true, traces } : { transactions: true };
}
