import { InputError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { printable } from "../../base/printable.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { AddressSet } from "../../decode/matching/address-set.js";
import { type DecodeProblem, isUnseenCalls } from "../../decode/problems.js";
import { SELECTOR_KEYS, type Selector } from "../../decode/selector.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { PinnedSpec } from "../../decode/typing/typed-occurrence.js";

export const MAX_THREADS = 64;
export const MAX_LEDGER = 2 ** 32 - 1;

export interface SourceOptions {
  /** Galexie stores (a folder, `s3://` or `https://`), batch files and bare ledgers. */
  readonly paths?: readonly string[];
  /** One URL, several that back each other up, or a client. Testnet has a default. */
  readonly rpc?: string | readonly string[] | SorobanRpcClient;
  /** `mainnet`, `testnet`, `futurenet` or a passphrase. Needed only where the source does not say. */
  readonly network?: string;
  /** The first ledger. */
  readonly from?: number;
  /** The last ledger, inclusive. */
  readonly to?: number;
}

export interface ScanOptions extends SourceOptions, Selector {
  /**
   * In place of `from`: the first ledger that closed at or after this time. Text is a date such as `2026-03-01`, in UTC
   * unless it has a time and an offset, or a length of time before the range's end, such as `7d`.
   */
  readonly since?: string | Date;
  /** In place of `to`: the last ledger that closed before this time. A date without a time takes in that whole day. */
  readonly until?: string | Date;
  /** Catalog names, paths of spec files, or specs. Default: the three catalogs, and the specs of `addresses`. */
  readonly specs?: readonly (string | SpecInput | PinnedSpec)[];
  /** @internal More addresses, from the files of `--address @FILE`. */
  readonly list?: AddressSet;
  /** A CEL condition on each occurrence. */
  readonly where?: string;
  readonly includeFailed?: boolean;
  readonly addressFormat?: AddressFormat;
  /** How many threads decode an export. `auto` uses every core for a long local range. Default 1. */
  readonly threads?: number | "auto";
  /** Hears of each thing that could not be decoded, and each failure of `where`. Default: a warning to `logger`. */
  readonly onProblem?: (problem: DecodeProblem) => void;
  /** Hears of outages, ledgers that are passed over, and specs that could not be imported. Default: process warnings. */
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

/** The compiler finds a misspelt member only where it expects a fixed type, and these options have their own. */
export type OnlyKnown<Options, Known> = Options & { readonly [Key in Exclude<keyof Options, keyof Known>]: never };

const LISTS = ["paths", "specs", ...SELECTOR_KEYS.flatMap(({ name, isList }) => (isList ? name : []))];
const OTHERS = ["rpc", "network", "from", "to", "since", "until", "where", "includeFailed", "addressFormat", "threads"];
const KEYS = ["paths", "specs", ...SELECTOR_KEYS.map(({ name }) => name), ...OTHERS, "onProblem", "logger", "signal"];

function refuse(message: string): never {
  throw new InputError("invalid_option", message);
}

function isCount(value: unknown, most: number): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most;
}

export function checkRange({ from, to }: SourceOptions): void {
  for (const [name, ledger] of Object.entries({ from, to })) {
    if (ledger !== undefined && !isCount(ledger, MAX_LEDGER)) refuse(`${name} must be a ledger number, not ${ledger}`);
  }
  if (from !== undefined && to !== undefined && from > to) refuse(`The range is empty: from ${from} is after to ${to}`);
}

/** A misspelt option would otherwise select everything. */
export function checkOptions(options: ScanOptions, moreKeys: readonly string[] = []): void {
  const keys = [...KEYS, ...moreKeys];
  const unknown = Object.keys(options).find(
    (key) => !keys.includes(key) && !(key === "list" && options.list instanceof AddressSet),
  );
  if (unknown) refuse(`There is no option ${unknown}. The options are ${keys.join(", ")}`);
  for (const key of LISTS) if (!Array.isArray(Reflect.get(options, key) ?? [])) refuse(`${key} must be a list`);
  const { specs, threads = 1, addressFormat = "strkey" } = options;
  if (specs?.length === 0) refuse("specs is empty; leave it out to use the catalogs");
  if (threads !== "auto" && !isCount(threads, MAX_THREADS))
    refuse(`threads must be from 1 to ${MAX_THREADS}, not ${threads}`);
  if (!["strkey", "hex"].includes(addressFormat)) refuse(`addressFormat must be strkey or hex, not ${addressFormat}`);
}

export function describeProblem(problem: DecodeProblem): string {
  const { kind, id, reason } = problem;
  if (isUnseenCalls(problem)) return reason;
  return kind === "undecodable" ? `Cannot decode ${id}: ${reason}` : `Cannot evaluate where for ${id}: ${reason}`;
}

/** A logger that hands each warning to `write` as one safe line. */
export function warningLogger(write: (line: string) => void): Logger {
  const warn: Logger["warn"] = ({ error }, message) => {
    write(printable(typeof error === "string" ? `${message}: ${error}` : message));
  };
  return { ...silentLogger, warn, error: warn };
}
