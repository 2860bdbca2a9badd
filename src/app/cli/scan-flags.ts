import { type Command, Option } from "commander";
import type { AddressFormat } from "../../chain/xdr/value.js";
import type { SelectorKey } from "../../decode/selecting/selector-key.js";
import { buildSelector, SELECTOR_KEYS } from "../../decode/selector.js";
import { MAX_THREADS, type ScanOptions } from "../../watch/scan/scan-options.js";
import { addLedgerInput, type LedgerInputOptions, repeatable } from "./ledger-input.js";
import { type Format, formatOption } from "./output/printer.js";
import { wholeNumber } from "./whole-number.js";

/** Commander also sets a member for the flag of each key of the selector. */
export interface ScanFlags extends LedgerInputOptions {
  spec?: string[];
  where?: string[];
  includeFailed?: boolean;
  addressFormat?: AddressFormat;
  threads?: number;
  format?: Format;
}

function names(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((name) => name.trim())];
}

function optionOf({ flag, help, isList }: SelectorKey): Option {
  return isList ? new Option(flag, `${help}; repeatable`).argParser(names) : new Option(flag, help);
}

/** The flags that `scan` and `watch` share. */
export function addScanFlags(command: Command): Command {
  addLedgerInput(command).option(
    "--spec <spec>",
    "classic, stellar-asset, raw, or a .wasm, .json or .xdr file; repeatable",
    repeatable,
  );
  for (const key of SELECTOR_KEYS) command.addOption(optionOf(key));
  return command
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
    ...buildSelector((key) => Reflect.get(flags, optionOf(key).attributeName())),
    where: where.length > 1 ? where.map((condition) => `(${condition})`).join(" && ") : where[0],
    includeFailed,
    addressFormat,
    threads,
  };
}
