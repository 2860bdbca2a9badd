import { extname } from "node:path";
import { InputError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { assertCanMatch, createDecoder } from "../../decode/decoder.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { type DecodeProblem, misfitKey } from "../../decode/problems.js";
import { Selections } from "../../decode/selection.js";
import { buildSelector } from "../../decode/selector.js";
import { CATALOGS, loadSpec } from "../../decode/specs/load-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import { readSpecFile } from "../../decode/specs/spec-file.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { Subscription } from "../../decode/subscription.js";
import type { PinnedSpec } from "../../decode/typing/typed-occurrence.js";
import type { ScanOptions } from "./scan-options.js";
import { shapeOf } from "./selected-shape.js";

/** What a scan looks for, as data that can be sent to a thread. */
export interface Selection extends Pick<Subscription, "select" | "where" | "includeFailed" | "addressFormat"> {
  readonly networkPassphrase: string;
  readonly specs?: readonly SpecInput[];
  readonly contractSpecs?: ReadonlyMap<string, SpecInput>;
  /** Set when a program has the types of `specs`, so that `contractSpecs` must read nothing. */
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

/** A catalog's name or a file's path, as a spec. */
export async function resolveSpec(name: string): Promise<SpecInput> {
  const catalog = CATALOGS.find((known) => known === name.toLowerCase().replace("_", "-"));
  if (catalog) return { catalog };
  if (extname(name) !== "") return readSpecFile(name);
  throw new InputError("invalid_spec", `There is no catalog ${name}. The catalogs are ${CATALOGS.join(", ")}`, {
    hint: "A spec file's name ends in .wasm, .json or .xdr.",
  });
}

function isPinned(spec: unknown): spec is PinnedSpec {
  return typeof Reflect.get(Object(spec), "pinned") === "string";
}

export async function selectionOf(options: ScanOptions, networkPassphrase: string): Promise<Selection> {
  const { where, includeFailed, addressFormat } = options;
  const specs = options.specs?.map(async (given) => {
    const spec = isPinned(given) ? given.pinned : given;
    return typeof spec === "string" ? resolveSpec(spec) : spec;
  });
  return {
    networkPassphrase,
    specs: specs && (await Promise.all(specs)),
    isPinned: options.specs?.some(isPinned),
    select: buildSelector(({ name }) => Reflect.get(options, name)),
    where,
    includeFailed,
    addressFormat,
  };
}

export async function createFinder({ networkPassphrase, ...selection }: Selection, logger?: Logger) {
  const specs = selection.specs && (await Promise.all(selection.specs.map(loadSpec)));
  const contractSpecs = new Map<string, Spec>();
  for (const [contractId, input] of selection.contractSpecs ?? []) contractSpecs.set(contractId, await loadSpec(input));
  const subscription = {
    ...selection,
    id: "scan",
    specs,
    contractSpecs: selection.isPinned ? undefined : contractSpecs,
  };
  const decoder = await createDecoder([subscription], { networkPassphrase });
  assertCanMatch(decoder);
  for (const { message } of decoder.warnings) logger?.warn({}, message);
  const toldMisfits = new Set<string>();
  const isNews = (problem: DecodeProblem) => {
    const key = problem.kind === "undecodable" && problem.misfit && misfitKey(problem.misfit);
    return !key || (!toldMisfits.has(key) && Boolean(toldMisfits.add(key)));
  };
  return {
    needs: decoder.needs,
    shape: () => shapeOf(new Selections(networkPassphrase).of(subscription)),
    find(slice: LedgerSlice) {
      const { matches, problems } = decoder.decode(slice);
      return { occurrences: matches.map(({ occurrence }) => occurrence), problems: problems.filter(isNews) };
    },
  };
}
