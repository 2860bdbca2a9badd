import type { Logger } from "../../base/logger.js";
import { formatAddress, tryParseAddress } from "../../chain/xdr/address.js";
import { AddressSet, ENTRY_BYTES, MAX_LISTED, unpack } from "../../decode/matching/address-set.js";
import type { ScanOptions } from "./scan-options.js";

/** Up to this many, a file's addresses are given to a node's filters, and its contracts have their specs imported. */
const FEW = 1_000;

const textsOf = (packed: Buffer) => Array.from(unpack(packed), (address) => formatAddress(address));

/** Moves a program's many accounts into a set, which takes a tenth of the memory. What is no account stays, to be judged. */
function withoutAccounts(addresses: readonly string[], list: AddressSet): string[] {
  return addresses.filter((text) => {
    const address = typeof text === "string" && list.size < MAX_LISTED ? tryParseAddress(text) : undefined;
    if (address?.kind !== "account" && address?.kind !== "muxed") return true;
    list.add(address);
    return false;
  });
}

/** Divides a scan's addresses into those that its selector names and those that it looks up in a set. */
export function sortAddresses(options: ScanOptions, logger?: Logger): Pick<ScanOptions, "addresses" | "list"> {
  const { addresses = [], list = new AddressSet() } = options;
  if (list.size === 0 && addresses.length <= FEW) return { addresses: options.addresses };
  if (addresses.length + list.size <= FEW) return { addresses: [...addresses, ...textsOf(list.packed)] };
  const named = withoutAccounts(addresses, list);
  const contracts = list.contracts();
  if (contracts.length <= FEW * ENTRY_BYTES) named.push(...textsOf(contracts));
  else if (!options.specs && !options.payments) {
    logger?.warn({}, `More than ${FEW} contracts are listed, so their own specs are not imported`);
  }
  return { addresses: named.length > 0 ? named : undefined, list };
}
