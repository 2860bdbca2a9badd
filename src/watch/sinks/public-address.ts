import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { DeliveryError } from "./sink.js";

function isPrivate(address: string): boolean {
  return ipaddr.process(address).range() !== "unicast";
}

/** True for a host that is plainly not public. A name that only resolves to such an address is caught on connecting. */
export function namesPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, "").toLowerCase();
  return isIP(host) ? isPrivate(host) : host === "localhost" || host.endsWith(".localhost");
}

export function privateAddressError(): DeliveryError {
  return new DeliveryError("the target is a private address, which needs server.allowPrivateTargets");
}

/** Checks the very answer that the socket then uses, so a name cannot change its address in between. */
export const publicLookup: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, options, (error, found, family) => {
    const addresses = error ? [] : typeof found === "string" ? [found] : found.map((entry) => entry.address);
    callback(addresses.some(isPrivate) ? privateAddressError() : error, found, family);
  });
};
