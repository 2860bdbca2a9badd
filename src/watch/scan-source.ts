import type { ExportReader } from "../chain/exports/export-reader.js";
import type { LedgerSpan } from "../chain/ledger/history.js";
import { knownNetwork, knownPassphrase } from "../chain/networks.js";
import type { SorobanRpcClient } from "../chain/rpc/client.js";
import { InputError, SiderealError } from "../errors.js";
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

/** Undefined when no endpoint is named or implied. */
export async function openClient(options: SourceOptions): Promise<SorobanRpcClient | undefined> {
  const rpc = rpcOf(options);
  if ("pool" in rpc) return rpc;
  if (rpc.length === 0) return undefined;
  const { SorobanRpcClient } = await import("../chain/rpc/client.js");
  const endpoints = rpc.map((url, index) => ({ name: rpc.length === 1 ? "rpc" : `rpc-${index + 1}`, url }));
  return new SorobanRpcClient({ endpoints, networkPassphrase: passphraseOf(options) });
}

export function noEndpoint(message: string): InputError {
  return new InputError("no_source", message, {
    hint: "Give --rpc URL, or --network testnet for its public endpoint.",
  });
}

/** Opens the export, the endpoints or both, and checks that they and `network` agree. */
export async function openSource(options: SourceOptions, signal?: AbortSignal): Promise<OpenedSource> {
  checkRange(options);
  const { paths = [], from, to } = options;
  const client = await openClient(options);
  const named = passphraseOf(options);
  const served = await client?.networkPassphrase(signal);
  if (named !== undefined && served !== undefined && named !== served) {
    throw new InputError("wrong_network", `The endpoints serve "${served}", not "${named}"`);
  }
  if (paths.length === 0) {
    if (client && served !== undefined) return { client, networkPassphrase: served };
    throw noEndpoint("There is nothing to read: name an export, a ledger file or an RPC node");
  }
  const { openExport } = await import("../chain/exports/open-export.js");
  const near = [from, to].filter((end) => end !== undefined);
  const reader = await openExport(paths, { networkPassphrase: named ?? served, near });
  return { reader, client, networkPassphrase: await reader.networkPassphrase(signal) };
}

/** Fills in the ends of a range from what is on offer, and refuses an end that lies outside it. */
export function spanWithin(
  { oldest, latest }: Record<"oldest" | "latest", { sequence: number }>,
  { from = oldest.sequence, to = latest.sequence }: SourceOptions,
): LedgerSpan {
  const outside = [from, to].find((end) => end < oldest.sequence || end > latest.sequence);
  if (outside === undefined) return { from, to };
  const held = `the history on offer runs from ${oldest.sequence} to ${latest.sequence}`;
  throw new SiderealError("ledger_missing", `Ledger ${outside} is missing: ${held}`);
}
