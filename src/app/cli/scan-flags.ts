import { type Command, InvalidArgumentError, Option } from "commander";
import type { AddressFormat } from "../../chain/xdr/value.js";
import type { SelectorKey } from "../../decode/selecting/selector-key.js";
import { buildSelector, SELECTOR_KEYS } from "../../decode/selector.js";
import { readListFile } from "../../watch/lists/read-list.js";
import { MAX_THREADS, type ScanOptions } from "../../watch/scan/scan-options.js";
import { addLedgerInput, type LedgerInputOptions, repeatable } from "./ledger-input.js";
import { type Format, formatOption } from "./output/printer.js";
import { wholeNumber } from "./whole-number.js";

/** Commander also sets a member for the flag of each key of the selector. */
export interface ScanFlags extends LedgerInputOptions {
  since?: string;
  until?: string;
  spec?: string[];
  where?: string[];
  includeFailed?: boolean;
  addressFormat?: AddressFormat;
  threads?: number;
  format?: Format;
  columns?: string[];
}

function names(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((name) => name.trim())];
}

/** A second value would otherwise replace the first in silence. */
function once(choices: readonly string[] | undefined) {
  return (text: string, earlier: string | undefined): string => {
    const value = choices ? choices.find((choice) => choice === text.toLowerCase()) : text;
    if (value === undefined) throw new InvalidArgumentError(`Choose one of ${choices?.join(", ")}.`);
    if (earlier !== undefined && earlier !== value) throw new InvalidArgumentError("It takes one value.");
    return value;
  };
}

/**
 * A key's `flag` says what it takes: `--payments` is true if given, `--[no-]nested` or `--no-nested` is true, false or
 * left out, `--direction <in|out|both>` is one of those words, and any other `<value>` is text or a list.
 */
export function optionsOf({
  flag,
  help,
  isList,
}: Pick<SelectorKey, "flag" | "help" | "isList">): [Option, ...Option[]] {
  if (isList) return [new Option(flag, `${help}; repeatable`).argParser(names)];
  const [, negatable] = /^--(?:\[no-\]|no-)([\w-]+)$/.exec(flag) ?? [];
  // Commander makes a lone `--no-` flag default to true, but not one that follows its opposite.
  if (negatable) {
    const [on, off] = [`--${negatable}`, `--no-${negatable}`];
    const [onHelp, offHelp] = flag === off ? [`the opposite of ${off}`, help] : [help, `the opposite of ${on}`];
    return [new Option(on, onHelp), new Option(off, offHelp)];
  }
  const option = new Option(flag, help);
  const choices = /<(.+\|.+)>$/.exec(flag)?.[1]?.split("|");
  return [option.required ? option.argParser(once(choices)) : option];
}

/** Where the ledgers come from, which of them are read, and by which specs. */
export function addReadingFlags(command: Command, { hasEnd = false } = {}): Command {
  addLedgerInput(command).option("--since <time>", "in place of --from: a date (UTC), or a length of time such as 7d");
  if (hasEnd) command.option("--until <date>", "in place of --to: through this day (UTC), or up to this time");
  return command.option(
    "--spec <spec>",
    "classic, stellar-asset, raw, blend, soroswap, aquarius, or a .wasm, .json or .xdr file; repeatable",
    repeatable,
  );
}

/** The flags that `scan` and `watch` share. */
export function addScanFlags(command: Command, { hasEnd = false } = {}): Command {
  addReadingFlags(command, { hasEnd });
  for (const option of SELECTOR_KEYS.flatMap(optionsOf)) command.addOption(option);
  return command
    .option("--where <cel>", "a condition, such as 'args.amount >= 10000000'; if repeated, all must hold", repeatable)
    .option("--include-failed", "keep what failed transactions attempted")
    .addOption(
      new Option("--address-format <format>", "how addresses print (default: strkey)").choices(["strkey", "hex"]),
    )
    .option(
      "--threads <count>",
      `threads that decode an export, up to ${MAX_THREADS} (default: every core for a long range)`,
      wholeNumber(1, MAX_THREADS),
    )
    .addOption(formatOption())
    .option(
      "--columns <paths>",
      "the columns of a csv or a table, such as time,args.amount,tx.memo.value. In a pipe it implies csv",
      names,
    );
}

/** Reads the files that `--address @FILE` names. */
async function addressesOf(given: readonly string[] | undefined): Promise<Pick<ScanOptions, "addresses" | "list">> {
  const [first, ...more] = given?.filter((text) => text.startsWith("@")).map((text) => text.slice(1)) ?? [];
  if (first === undefined) return { addresses: given };
  const list = await readListFile(first);
  for (const path of more) list.addPacked((await readListFile(path)).packed);
  return { addresses: given?.filter((text) => !text.startsWith("@")), list };
}

export async function scanOptionsOf(paths: string[], flags: ScanFlags): Promise<ScanOptions> {
  const selector = buildSelector((key) => Reflect.get(flags, optionsOf(key)[0].attributeName()));
  const { rpc, network, from, to, since, until, where = [], includeFailed, addressFormat, threads = "auto" } = flags;
  return {
    paths,
    rpc,
    network,
    from,
    to,
    since,
    until,
    specs: flags.spec,
    ...selector,
    ...(await addressesOf(selector.addresses)),
    where: where.length > 1 ? where.map((condition) => `(${condition})`).join(" && ") : where[0],
    includeFailed,
    addressFormat,
    threads,
  };
}
