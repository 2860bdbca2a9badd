import { type Command, Option } from "commander";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { MAX_THREADS, type ScanOptions } from "../../watch/scan/scan-options.js";
import { addLedgerInput, type LedgerInputOptions, repeatable } from "./ledger-input.js";
import { type Format, formatOption } from "./output/printer.js";
import { wholeNumber } from "./whole-number.js";

export interface ScanFlags extends LedgerInputOptions {
  spec?: string[];
  event?: string[];
  function?: string[];
  operation?: string[];
  address?: string[];
  where?: string[];
  includeFailed?: boolean;
  addressFormat?: AddressFormat;
  threads?: number;
  format?: Format;
}

function names(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((name) => name.trim())];
}

/** The flags that `scan` and `watch` share. */
export function addScanFlags(command: Command): Command {
  return addLedgerInput(command)
    .option("--spec <spec>", "classic, stellar-asset, raw, or a .wasm, .json or .xdr file; repeatable", repeatable)
    .option("--event <name>", "an event's first or second topic, such as transfer; repeatable", names)
    .option("--function <name>", "a contract function or a host function; repeatable", names)
    .option("--operation <name>", "a classic operation, such as Payment; repeatable", names)
    .option("--address <strkey>", "a contract, or an account that is a party; repeatable", names)
    .option("--where <cel>", "a condition, such as 'args.amount >= 10000000'; if repeated, all must hold", repeatable)
    .option("--include-failed", "keep what failed transactions attempted")
    .addOption(
      new Option("--address-format <format>", "how addresses print (default: strkey)").choices(["strkey", "hex"]),
    )
    .option(
      "--threads <count>",
      "threads that decode an export (default: every core for a long range)",
      wholeNumber(1, MAX_THREADS),
    )
    .addOption(formatOption());
}

export function scanOptionsOf(paths: string[], flags: ScanFlags): ScanOptions {
  const { rpc, network, from, to, where = [], includeFailed, addressFormat, threads = "auto" } = flags;
  return {
    paths,
    rpc,
    network,
    from,
    to,
    specs: flags.spec,
    events: flags.event,
    functions: flags.function,
    operations: flags.operation,
    addresses: flags.address,
    where: where.length > 1 ? where.map((condition) => `(${condition})`).join(" && ") : where[0],
    includeFailed,
    addressFormat,
    threads,
  };
}
