import { type Command, InvalidArgumentError, Option } from "commander";
import { toJsonLines } from "../../../chain/xdr/json.js";
import { openSource } from "../../../watch/scan/scan-source.js";
import { timeRangeOf } from "../../../watch/scan/time-range.js";
import { stderrLogger } from "../ledger-input.js";
import { say } from "../output/say.js";
import { addReadingFlags, type ScanFlags } from "../scan-flags.js";
import { findTransaction } from "../tx/find-transaction.js";
import { parseHash } from "../tx/parse-hash.js";
import { transactionPage } from "../tx/transaction-page.js";
import { transactionRecord } from "../tx/transaction-record.js";
import { givenSpecs, specsFor } from "../tx/transaction-specs.js";

const EXAMPLES = `
Examples:
  sidereal tx HASH --rpc URL
  sidereal tx https://stellar.expert/explorer/testnet/tx/HASH --network testnet
  sidereal tx HASH ./ledgers --from 63092982 --to 63092996 --spec pool.wasm`;

/** One transaction makes no rows, so there is no csv. */
function parseFormat(text: string): string {
  const format = text.toLowerCase();
  if (format !== "table" && format !== "jsonl") throw new InvalidArgumentError("Choose table or jsonl.");
  return format;
}

async function show(text: string, paths: string[], flags: ScanFlags): Promise<void> {
  const { rpc, network, from, to, since, until, format = process.stdout.isTTY ? "table" : "jsonl" } = flags;
  const hash = parseHash(text);
  const range = timeRangeOf({ from, to, since, until }) ?? { from, to };
  const given = await givenSpecs(flags.spec);
  const source = await openSource({ paths, rpc, network, from, to }, undefined, stderrLogger);
  const found = await findTransaction(hash, source, range);
  const record = await transactionRecord(found, await specsFor(found, given, source.client));
  if (format === "table") {
    process.stdout.write(transactionPage(record, source.networkPassphrase));
    return;
  }
  process.stdout.write(toJsonLines([record]));
  for (const note of record.notes) say(`warning: ${note}`);
}

export function define(command: Command): void {
  command.argument("<hash>", "a transaction's hash, or an explorer's URL for it");
  addReadingFlags(command, { hasEnd: true })
    .addOption(new Option("--format <format>", "table, the default on a terminal, or jsonl").argParser(parseFormat))
    .addHelpText("after", EXAMPLES)
    .action(show);
}
