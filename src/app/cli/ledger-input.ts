import type { Command } from "commander";
import type { ExportReader } from "../../chain/exports/export-reader.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { MAX_LEDGER } from "../../watch/scan-options.js";
import { openSource, spanWithin } from "../../watch/scan-source.js";
import { wholeNumber } from "./whole-number.js";

export interface LedgerInputOptions {
  rpc?: string[];
  network?: string;
  from?: number;
  to?: number;
}

export interface LedgerInput {
  /** With both paths and endpoints, the paths stand in for the ledgers that the endpoints have dropped. */
  history: LedgerHistory;
  client?: SorobanRpcClient;
  /** The paths, when there are endpoints too. */
  archive?: LedgerHistory;
  networkPassphrase: string;
  span: LedgerSpan;
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addNetworkInput(command: Command): Command {
  return command
    .option("--rpc <url>", "a stellar-rpc endpoint; repeat it for failover (testnet has a default)", repeatable)
    .option("--network <name>", "mainnet, testnet, futurenet or a passphrase, where the source does not say");
}

/** Declares `[paths...]`, `--rpc`, `--network`, `--from` and `--to`. */
export function addLedgerInput(command: Command): Command {
  return addNetworkInput(command)
    .argument("[paths...]", "Galexie stores (folder, s3://, https://), batch files or bare .xdr ledgers")
    .option("--from <ledger>", "the first ledger", wholeNumber(1, MAX_LEDGER))
    .option("--to <ledger>", "the last ledger, inclusive", wholeNumber(1, MAX_LEDGER));
}

/** `span` is `--from` to `--to`, each defaulting to that end of the history. */
export async function openLedgerInput(
  paths: readonly string[],
  { rpc, network, from, to }: LedgerInputOptions,
  signal?: AbortSignal,
): Promise<LedgerInput> {
  const source = await openSource({ paths, rpc, network, from, to }, signal);
  const { networkPassphrase } = source;
  if (source.client) {
    const { RpcHistory } = await import("../../chain/rpc/rpc-history.js");
    const history = new RpcHistory(source.client, { archive: source.reader });
    return {
      history,
      client: source.client,
      archive: source.reader,
      networkPassphrase,
      span: spanWithin(await history.bounds(signal), { from, to }),
    };
  }
  const history = source.reader as ExportReader;
  const ends = (await history.spans({ from, to }, signal)).flatMap((span) => [span.from, span.to]);
  return { history, networkPassphrase, span: { from: from ?? Math.min(...ends), to: to ?? Math.max(...ends) } };
}
