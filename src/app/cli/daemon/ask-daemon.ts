import { type Command, Option } from "commander";
import { InputError, SiderealError } from "../../../base/errors.js";
import { outboundFetch } from "../../../base/http/outbound-fetch.js";
import { localUrl } from "../../server/local-url.js";
import type { ApiError } from "../../server/schemas/index.js";
import { configOption } from "../config-option.js";

const TOKEN_VARIABLE = "SIDEREAL_API_TOKEN";
const TIMEOUT_MS = 10_000;

export interface DaemonFlags {
  config: string;
  url?: string;
}

interface Question<Answer> {
  readonly path: string;
  /** With one, the request is a POST. */
  readonly body?: object;
  readonly isAnswer: (body: Partial<Answer>) => boolean;
}

export function addDaemonOptions(command: Command): Command {
  const url = new Option("--url <url>", `the daemon's address. Its token is read from ${TOKEN_VARIABLE}`);
  return command.addOption(configOption()).addOption(url.conflicts("config"));
}

async function locate({ config, url }: DaemonFlags): Promise<{ base: URL; token: string | undefined }> {
  if (url !== undefined) {
    const base = URL.canParse(url) ? new URL(url) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      throw new InputError("invalid_url", "--url must be like http://127.0.0.1:7800, with no user or password");
    }
    const token = process.env[TOKEN_VARIABLE]?.trim() || undefined;
    if (/[^!-~]/.test(token ?? "")) throw new InputError("invalid_token", `${TOKEN_VARIABLE} is not printable ASCII`);
    return { base: new URL(base.pathname.replace(/\/?$/, "/"), base.origin), token };
  }
  const { loadConfig } = await import("../../config/load-config.js");
  const { server } = await loadConfig(config, { only: ["server"] });
  if (server === false) throw new InputError("no_server", `${config} has server: false, so its daemon cannot be asked`);
  if (server.port === 0) {
    throw new InputError("no_server", `${config} lets the daemon pick its port. Give --url, as the daemon logged it`);
  }
  return { base: new URL(localUrl(server.host, server.port)), token: server.token };
}

/** Sends one request to the daemon that the flags name. */
export async function askDaemon<Answer>(flags: DaemonFlags, question: Question<Answer>): Promise<Answer> {
  const { base, token } = await locate(flags);
  // A config's daemon is on this machine, at whichever address it listens.
  const send = flags.url === undefined ? fetch : outboundFetch;
  const where = base.href.replace(/\/$/, "");
  const response = await send(new URL(question.path, base), {
    ...(question.body && { method: "POST", body: JSON.stringify(question.body) }),
    headers: {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(question.body && { "content-type": "application/json" }),
    },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error & { cause?: NodeJS.ErrnoException }) => {
    if (error instanceof SiderealError) throw error;
    const reason = error.cause?.code ?? error.cause?.message ?? `silent for ${TIMEOUT_MS / 1000} s`;
    const hint = "Start one with `sidereal run`, or name another with --config or --url.";
    throw new SiderealError("no_daemon", `No daemon answers at ${where} (${reason})`, { hint });
  });
  const body = (await response.json().catch(() => undefined)) as (Partial<Answer> & Partial<ApiError>) | undefined;
  if (response.ok && body && question.isAnswer(body)) return body as Answer;
  if (!body?.error?.code) {
    throw new SiderealError("no_daemon", `What answers at ${where} is not a Sidereal daemon (HTTP ${response.status})`);
  }
  if (response.status === 401) {
    const message = `The daemon at ${where} ${token === undefined ? "needs a token" : "refused the token"}`;
    throw new InputError("unauthorized", message, { hint: `Use its --config, or set ${TOKEN_VARIABLE} with --url.` });
  }
  const { code, message, hint } = body.error;
  if (question.body && response.status < 500) throw new InputError(code, message, { hint });
  throw new SiderealError(code, `The daemon at ${where} is running, and says: ${message}`, { hint });
}
