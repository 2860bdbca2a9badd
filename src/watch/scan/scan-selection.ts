import { extname } from "node:path";
import { InputError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { assertCanMatch, createDecoder } from "../../decode/decoder.js";
import { AddressSet, type AddressTable } from "../../decode/matching/address-set.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { type DecodeProblem, repeatKey } from "../../decode/problems.js";
import { Selections } from "../../decode/selection.js";
import { buildSelector } from "../../decode/selector.js";
import { builtInSpec, CATALOGS, loadSpec, type SpecSource } from "../../decode/specs/load-spec.js";
import { PROTOCOLS, withImported } from "../../decode/specs/protocols/protocol-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import { readSpecFile } from "../../decode/specs/spec-file.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { Subscription } from "../../decode/subscription.js";
import type { PinnedSpec } from "../../decode/typing/typed-occurrence.js";
import { sortAddresses } from "./scan-addresses.js";
import type { ScanOptions } from "./scan-options.js";
import { shapeOf } from "./selected-shape.js";

/** What a scan looks for, as data that can be sent to a thread. */
export interface Selection extends Pick<Subscription, "select" | "where" | "includeFailed" | "addressFormat"> {
  readonly networkPassphrase: string;
  readonly specs?: readonly SpecSource[];
  readonly contractSpecs?: ReadonlyMap<string, SpecInput>;
  readonly list?: AddressTable;
  /** Set when a program has the types of `specs`, so that `contractSpecs` may only name errors. */
  readonly isPinned?: boolean;
}

/** What was found in the next few ledgers. */
export interface Findings {
  readonly ledgers: number;
  readonly occurrences: readonly Occurrence[];
  /** Occurrences that a thread has turned into text, in place of the objects. */
  readonly rendered?: { readonly count: number; readonly text: Uint8Array };
  readonly problems: readonly DecodeProblem[];
}

export type Finder = Awaited<ReturnType<typeof createFinder>>;

/** The name of a catalog or a ready spec, or a file's path, as a spec. */
export async function resolveSpec(name: string): Promise<SpecSource> {
  const builtIn = builtInSpec(name.replace("_", "-"));
  if (builtIn) return builtIn;
  if (extname(name) !== "") return readSpecFile(name);
  throw new InputError("invalid_spec", `There is no catalog ${name}. The catalogs are ${CATALOGS.join(", ")}`, {
    hint: `The ready specs are ${PROTOCOLS.join(", ")}. A spec file's name ends in .wasm, .json or .xdr.`,
  });
}

function isPinned(spec: unknown): spec is PinnedSpec {
  return typeof Reflect.get(Object(spec), "pinned") === "string";
}

export async function selectionOf(
  options: ScanOptions,
  networkPassphrase: string,
  logger?: Logger,
): Promise<Selection> {
  const { where, includeFailed, addressFormat } = options;
  const specs = options.specs?.map(async (given) => {
    const spec = isPinned(given) ? given.pinned : given;
    return typeof spec === "string" ? resolveSpec(spec) : spec;
  });
  const { addresses, list } = sortAddresses(options, logger);
  return {
    networkPassphrase,
    specs: specs && (await Promise.all(specs)),
    isPinned: options.specs?.some(isPinned),
    select: { ...buildSelector(({ name }) => Reflect.get(options, name)), addresses },
    list: list?.share(),
    where,
    includeFailed,
    addressFormat,
  };
}

/** Passes a problem unless it only repeats one that has been passed. */
function newsFilter(): (problem: DecodeProblem) => boolean {
  const told = new Set<string>();
  return (problem) => {
    const key = repeatKey(problem);
    return key === undefined || (!told.has(key) && Boolean(told.add(key)));
  };
}

/** A finder tells of a thing once, but each thread has its own, and an upgrade brings a new one. */
export async function* withoutRepeats<Found extends Findings>(all: AsyncIterable<Found>): AsyncGenerator<Found> {
  const isNews = newsFilter();
  for await (const findings of all) yield { ...findings, problems: findings.problems.filter(isNews) };
}

export async function createFinder({ networkPassphrase, ...selection }: Selection, logger?: Logger) {
  const given = selection.specs && (await Promise.all(selection.specs.map(loadSpec)));
  const contractSpecs = new Map<string, Spec>();
  for (const [contractId, input] of selection.contractSpecs ?? []) contractSpecs.set(contractId, await loadSpec(input));
  const subscription = {
    ...selection,
    id: "scan",
    specs: given?.map((spec) => withImported(spec, contractSpecs)),
    contractSpecs: selection.isPinned ? undefined : contractSpecs,
    errorSpecs: contractSpecs,
    list: selection.list && new AddressSet(selection.list),
  };
  const decoder = await createDecoder([subscription], { networkPassphrase });
  assertCanMatch(decoder);
  for (const { message } of decoder.warnings) logger?.warn({}, message);
  const isNews = newsFilter();
  return {
    needs: decoder.needs,
    shape: () => shapeOf(new Selections(networkPassphrase).of(subscription)),
    find(slice: LedgerSlice) {
      const { matches, problems } = decoder.decode(slice);
      return { occurrences: matches.map(({ occurrence }) => occurrence), problems: problems.filter(isNews) };
    },
  };
}
