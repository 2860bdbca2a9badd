import type { Command } from "commander";
import type { ExportReader } from "../../chain/exports/export-reader.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { SourceOptions } from "../../watch/scan/scan-options.js";
import { MAX_LEDGER, warningLogger } from "../../watch/scan/scan-options.js";
import { historyOf, openSource } from "../../watch/scan/scan-source.js";
import { say } from "./output/say.js";
import { wholeNumber } from "./whole-number.js";

export type LedgerInputOptions = Omit<SourceOptions, "paths">;

export interface LedgerInput {
  /** With both paths and endpoints, the paths stand in for the ledgers that the endpoints have dropped. */
  history: LedgerHistory;
  client?: SorobanRpcClient;
  /** The paths, when there are endpoints too. */
  archive?: LedgerHistory;
  networkPassphrase: string;
  span: LedgerSpan;
}

export const stderrLogger = warningLogger(say);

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

/** The input that endpoints give, with an archive behind them. */
export async function openEndpoints(
  client: SorobanRpcClient,
  archive: LedgerHistory | undefined,
  wanted: Partial<LedgerSpan>,
  signal?: AbortSignal,
): Promise<LedgerInput> {
  const { spanOnOffer } = await import("../../chain/feed/on-offer.js");
  return {
    history: await historyOf(client, archive),
    client,
    archive,
    networkPassphrase: await client.networkPassphrase(signal),
    span: await spanOnOffer({ client, archive }, wanted, signal),
  };
}

/** `span` is `--from` to `--to`, each defaulting to that end of the history. */
export async function openLedgerInput(
  paths: readonly string[],
  { rpc, network, from, to }: LedgerInputOptions,
  signal?: AbortSignal,
): Promise<LedgerInput> {
  const source = await openSource({ paths, rpc, network, from, to }, signal, stderrLogger);
  const { networkPassphrase } = source;
  if (source.client) return openEndpoints(source.client, source.reader, { from, to }, signal);
  const history = source.reader as ExportReader;
  const ends = (await history.spans({ from, to }, signal)).flatMap((span) => [span.from, span.to]);
  return { history, networkPassphrase, span: { from: from ?? Math.min(...ends), to: to ?? Math.max(...ends) } };
}
