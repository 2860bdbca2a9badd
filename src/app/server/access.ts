import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { InputError } from "../../base/errors.js";
import type { ServerConfig } from "../config/config-schema.js";
import { Refusal } from "./refusal.js";

function isLoopback(host: string): boolean {
  const name = host.replace(/^\[|\]$/g, "").toLowerCase();
  return isIP(name) ? ipaddr.process(name).range() === "loopback" : name === "localhost";
}

/** Throws unless the server would be safe to start. */
export function assertServable({ host, token }: ServerConfig): void {
  if (token !== undefined || isLoopback(host)) return;
  throw new InputError("token_required", `server.token is required to listen on ${host}, which is not loopback`, {
    hint: "Make one with `openssl rand -hex 32`, or leave server.host out.",
  });
}

/**
 * Any page in the operator's browser can send to loopback. It gives itself away by its Origin, or, if it has pointed
 * its own name at 127.0.0.1, by its Host. The port may differ from the server's, as it does through a tunnel.
 */
function foreignHeader({ host = "", origin }: IncomingHttpHeaders): "Host" | "Origin" | undefined {
  if (!isLoopback(host.replace(/:\d+$/, ""))) return "Host";
  return origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}` ? undefined : "Origin";
}

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Who may ask for what. */
export class Access {
  constructor(private readonly config: Pick<ServerConfig, "host" | "token">) {}

  /** For every request. */
  checkOrigin(headers: IncomingHttpHeaders): void {
    const foreign = this.config.token === undefined && foreignHeader(headers);
    if (foreign)
      throw new Refusal(403, "forbidden", `A request with a foreign ${foreign} needs server.token to be set`);
  }

  /** For everything under /v1. */
  checkToken(headers: IncomingHttpHeaders): void {
    if (!this.hasToken(headers)) throw new Refusal(401, "unauthorized", "Send server.token as a bearer token");
  }

  /** Metrics and problems name accounts, balances and monitors. They are for the token, and for this machine. */
  mayInspect(headers: IncomingHttpHeaders): boolean {
    const proxied = ["forwarded", "x-forwarded-for", "x-real-ip"].some((name) => name in headers);
    return this.hasToken(headers) || (isLoopback(this.config.host) && !proxied && !foreignHeader(headers));
  }

  private hasToken({ authorization = "" }: IncomingHttpHeaders): boolean {
    const { token } = this.config;
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "";
    // Digests have one length, so the time taken does not tell the token's either.
    return token === undefined || timingSafeEqual(digest(given), digest(token));
  }
}
