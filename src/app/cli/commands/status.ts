import { type Command, Option } from "commander";
import { InputError, SiderealError } from "../../../base/errors.js";
import { outboundFetch } from "../../../base/http/outbound-fetch.js";
import { localUrl } from "../../server/local-url.js";
import type { ApiError, Status } from "../../server/schemas/index.js";
import { configOption } from "../config-option.js";
import { formatOption } from "../output/printer.js";
import { statusText } from "../output/status-text.js";

const TOKEN_VARIABLE = "SIDEREAL_API_TOKEN";
const TIMEOUT_MS = 10_000;

interface Flags {
  config: string;
  url?: string;
  format?: "table" | "jsonl";
}

async function locate({ config, url }: Flags): Promise<{ base: URL; token: string | undefined }> {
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

async function ask(base: URL, token: string | undefined, send: typeof fetch): Promise<Status> {
  const where = base.href.replace(/\/$/, "");
  const response = await send(new URL("v1/status", base), {
    headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error & { cause?: NodeJS.ErrnoException }) => {
    if (error instanceof SiderealError) throw error;
    const reason = error.cause?.code ?? error.cause?.message ?? `silent for ${TIMEOUT_MS / 1000} s`;
    const hint = "Start one with `sidereal run`, or name another with --config or --url.";
    throw new SiderealError("no_daemon", `No daemon answers at ${where} (${reason})`, { hint });
  });
  const body = (await response.json().catch(() => undefined)) as Partial<Status & ApiError> | undefined;
  if (response.ok && Array.isArray(body?.problems) && Array.isArray(body.networks)) return body as Status;
  if (!body?.error?.code) {
    throw new SiderealError("no_daemon", `What answers at ${where} is not a Sidereal daemon (HTTP ${response.status})`);
  }
  if (response.status === 401) {
    const message = `The daemon at ${where} ${token === undefined ? "needs a token" : "refused the token"}`;
    throw new InputError("unauthorized", message, { hint: `Use its --config, or set ${TOKEN_VARIABLE} with --url.` });
  }
  throw new SiderealError(body.error.code, `The daemon at ${where} is running, and says: ${body.error.message}`);
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .addOption(
      new Option("--url <url>", `the daemon's address. Its token is read from ${TOKEN_VARIABLE}`).conflicts("config"),
    )
    .addOption(new Option(formatOption().flags, formatOption().description).choices(["table", "jsonl"]))
    .addHelpText("after", "\nExits with 0 if the daemon is ready, and with 1 if it is not or none answers.")
    .action(async (flags: Flags) => {
      const { base, token } = await locate(flags);
      // A config's daemon is on this machine, at whichever address it listens.
      const status = await ask(base, token, flags.url === undefined ? fetch : outboundFetch);
      process.stdout.write(await statusText(status, flags.format ?? (process.stdout.isTTY ? "table" : "jsonl")));
      if (!status.ready) process.exitCode = 1;
    });
}
