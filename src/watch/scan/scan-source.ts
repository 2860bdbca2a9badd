import { InputError, type SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { ExportReader } from "../../chain/exports/export-reader.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import { knownNetwork, knownPassphrase } from "../../chain/networks.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { checkRange, type SourceOptions } from "./scan-options.js";

const TESTNET_RPC = "https://soroban-testnet.stellar.org";

export type OpenedSource = { readonly networkPassphrase: string } & (
  | { readonly reader: ExportReader; readonly client?: SorobanRpcClient }
  | { readonly reader?: undefined; readonly client: SorobanRpcClient }
);

function passphraseOf({ network }: SourceOptions): string | undefined {
  return network === undefined ? undefined : (knownPassphrase(network.trim()) ?? network);
}

/** The endpoints that were named, or SDF's when the network is testnet and there is nothing else to read. */
export function rpcOf(options: SourceOptions): readonly string[] | SorobanRpcClient {
  const { rpc = [], paths = [] } = options;
  const given = typeof rpc === "string" ? [rpc] : rpc;
  if ("pool" in given || given.length > 0 || paths.length > 0) return given;
  return knownNetwork(passphraseOf(options) ?? "") === "testnet" ? [TESTNET_RPC] : [];
}

/** Lets a client wait out rate limits, and says so the first time. */
export function warnOfRateLimit(logger: Logger): (error: SiderealError) => void {
  let warned = false;
  return (error) => {
    if (!warned) logger.warn({ error: error.message }, "Waiting out a rate limit");
    warned = true;
  };
}

/** Undefined when no endpoint is named or implied. With a logger to say so, the client waits out rate limits. */
export async function openClient(options: SourceOptions, logger?: Logger): Promise<SorobanRpcClient | undefined> {
  const rpc = rpcOf(options);
  if ("pool" in rpc) return rpc;
  if (rpc.length === 0) return undefined;
  const { SorobanRpcClient } = await import("../../chain/rpc/client.js");
  const endpoints = rpc.map((url, index) => ({ name: rpc.length === 1 ? "rpc" : `rpc-${index + 1}`, url }));
  const onRateLimit = logger && warnOfRateLimit(logger);
  return new SorobanRpcClient({ endpoints, networkPassphrase: passphraseOf(options), onRateLimit });
}

export async function historyOf(client: SorobanRpcClient, archive?: LedgerHistory): Promise<LedgerHistory> {
  const { RpcHistory } = await import("../../chain/feed/rpc-history.js");
  return new RpcHistory(client, { archive });
}

export function noEndpoint(message: string): InputError {
  return new InputError("no_source", message, {
    hint: "Give --rpc URL, or --network testnet for its public endpoint.",
  });
}

/** Opens the export, the endpoints or both, and checks that they and `network` agree. */
export async function openSource(options: SourceOptions, signal?: AbortSignal, logger?: Logger): Promise<OpenedSource> {
  checkRange(options);
  const { paths = [], from, to } = options;
  const client = await openClient(options, logger);
  const named = passphraseOf(options);
  const served = await client?.networkPassphrase(signal);
  if (named !== undefined && served !== undefined && named !== served) {
    throw new InputError("wrong_network", `The endpoints serve "${served}", not "${named}"`);
  }
  if (paths.length === 0) {
    if (client && served !== undefined) return { client, networkPassphrase: served };
    throw noEndpoint("There is nothing to read: name an export, a ledger file or an RPC node");
  }
  const { openExport } = await import("../../chain/exports/open-export.js");
  const near = [from, to].filter((end) => end !== undefined);
  const reader = await openExport(paths, { networkPassphrase: named ?? served, near });
  return { reader, client, networkPassphrase: await reader.networkPassphrase(signal) };
}
