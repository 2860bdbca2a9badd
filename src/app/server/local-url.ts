import { isIPv6 } from "node:net";

/** Where a server that listens on this host is reached from its own machine. */
export function localUrl(host: string, port: number): string {
  const address = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host;
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}
