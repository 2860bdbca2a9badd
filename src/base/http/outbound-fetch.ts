import { hasProxy } from "./proxy-settings.js";

/**
 * The `fetch` with which Sidereal reaches nodes and exports, unless the caller gives its own. It follows HTTPS_PROXY,
 * HTTP_PROXY and NO_PROXY, and leaves whatever needs no proxy to the program's global dispatcher.
 *
 * Besides the errors of `fetch`, it throws a `ProxyError`, and an `InputError` for a malformed variable.
 */
export const outboundFetch: typeof fetch = async (input, init) => {
  if (!hasProxy()) return fetch(input, init);
  // Loading undici would slow the start of every command.
  const { proxyFetch } = await import("./proxy-fetch.js");
  return proxyFetch(input, init);
};
