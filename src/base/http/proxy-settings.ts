import { BlockList, isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { InputError, SiderealError } from "../errors.js";

export interface HttpProxy {
  /** Stands for the proxy in messages, since its URL may hold a password. */
  readonly variable: string;
  readonly origin: string;
  /** The value of `Proxy-Authorization`. */
  readonly authorization?: string;
}

/** The request never left for its target: the proxy was away, refused it, or gave no usable connection. */
export class ProxyError extends SiderealError {
  constructor({ variable }: HttpProxy, reason: string) {
    super("proxy_unavailable", `no connection through the proxy in ${variable} (${reason})`, { retryable: true });
  }
}

interface Setting {
  readonly variable: string;
  readonly value: string;
}

/** At a proxy, these would mean the proxy's machine. */
const THIS_MACHINE = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];

/** Lower case wins, as in curl, and an empty variable counts as unset. */
function setting(name: string, env: NodeJS.ProcessEnv): Setting | undefined {
  return [name.toLowerCase(), name]
    .map((variable) => ({ variable, value: env[variable]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}

function parseProxy({ variable, value }: Setting): HttpProxy {
  const text = value.includes("://") ? value : `http://${value}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A path is what becomes of a password with a bare slash in it, whose start would be taken for the host.
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== "/") {
    throw new InputError("invalid_proxy", `${variable} is not the URL of an http:// or https:// proxy`, {
      hint: "Write it like http://user:password@proxy.example.com:3128, with any / ? or # in the password percent-encoded.",
    });
  }
  const { origin, username, password } = url;
  if (!username && !password) return { variable, origin };
  const login = Buffer.from(percentDecode(`${username}:${password}`));
  return { variable, origin, authorization: `Basic ${login.toString("base64")}` };
}

const bare = (host: string) => host.replaceAll(/^\[|\]$|\.$/g, "");
const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** `range` is an address, with or without a prefix length. */
function inRange(address: string, range: string): boolean {
  const [, network = "", prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = isIP(network) === 6 ? 128 : 32;
  const length = Number(prefix ?? bits);
  if (!isIP(network) || length > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, length, familyOf(network));
  return list.check(address, familyOf(address));
}

/** Whether an entry of NO_PROXY covers the target. Names are not resolved, so an address covers only an address. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const [, pattern = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const targetPort = target.port || (target.protocol === "https:" ? "443" : "80");
  if (port !== undefined && port !== targetPort) return false;
  const host = bare(target.hostname);
  if (isIP(host)) return inRange(host, bare(pattern));
  const domain = bare(pattern).replace(/^\*?\./, "");
  return host === domain || host.endsWith(`.${domain}`);
}

export function hasProxy(env = process.env): boolean {
  return ["HTTP_PROXY", "HTTPS_PROXY"].some((name) => setting(name, env));
}

/** The proxy that the environment names for a URL, if any. Throws if that one is malformed. */
export function proxyFor(target: URL, env = process.env): HttpProxy | undefined {
  const proxy = setting(target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY", env);
  if (!proxy) return undefined;
  const listed = setting("NO_PROXY", env)?.value.toLowerCase() ?? "";
  const exceptions = [...THIS_MACHINE, ...(listed.match(/[^\s,]+/g) ?? [])];
  return exceptions.some((entry) => covers(entry, target)) ? undefined : parseProxy(proxy);
}
