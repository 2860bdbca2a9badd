import { type LookupAddress, lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { promisify } from "node:util";
import ipaddr from "ipaddr.js";
import { DeliveryError } from "../sinks/sink.js";

function isPrivate(address: string): boolean {
  return ipaddr.process(address).range() !== "unicast";
}

/** True for a host that is plainly not public. A name that only resolves to such an address is caught on connecting. */
export function namesPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, "").toLowerCase();
  return isIP(host) ? isPrivate(host) : host === "localhost" || host.endsWith(".localhost");
}

export function privateAddressError(): DeliveryError {
  const message = "the target is a private address, which needs server.allowPrivateTargets";
  return new DeliveryError(message, { hold: "probe" });
}

/** Checks the very answer that the socket then uses, so a name cannot change its address in between. */
export const publicLookup: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, options, (error, found, family) => {
    const addresses = error ? [] : typeof found === "string" ? [found] : found.map((entry) => entry.address);
    callback(addresses.some(isPrivate) ? privateAddressError() : error, found, family);
  });
};

/**
 * The URL's origin with a checked address in place of its name. A proxy that was given the name would look it up
 * again, and might get a private address.
 */
export async function publicOrigin(url: URL): Promise<string> {
  // An address resolves to itself.
  const name = url.hostname.replace(/^\[|\]$/g, "");
  const unresolved = (error: NodeJS.ErrnoException) => {
    if (error instanceof DeliveryError) throw error;
    const problem = `the target's name cannot be resolved here (${error.code})`;
    const message = `${problem}, and leaving that to the proxy needs server.allowPrivateTargets`;
    throw new DeliveryError(message, { hold: "probe" });
  };
  const found = (await promisify(publicLookup)(name, { all: true }).catch(unresolved)) as LookupAddress[];
  // Many proxies have no route for IPv6.
  const host = found.find(({ family }) => family === 4)?.address ?? `[${found[0]?.address}]`;
  return new URL(`${url.protocol}//${host}:${url.port}`).origin;
}
