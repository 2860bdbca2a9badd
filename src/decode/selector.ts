import type { z } from "zod";
import { InputError } from "../base/errors.js";
import { KINDS } from "./kinds/table.js";
import { unknownName } from "./selecting/listed-names.js";
import { listKey, type SelectorKey, type SelectorOf } from "./selecting/selector-key.js";

const addresses = {
  ...listKey(
    "addresses",
    "--address <strkey>",
    "a contract, an account that is a party, or @FILE with one on each line",
    10_000,
  ),
  description:
    "Contracts, and accounts that are a party. With `payments`, the parties. An `M…` or `W…` address matches only with its id",
};

/** What to look for, by the keys of each kind of occurrence, and at which addresses. */
export type Selector = SelectorOf<(typeof KINDS)[number]["keys"][number] | typeof addresses>;

export const KIND_KEYS = KINDS.flatMap(({ keys }): readonly SelectorKey[] => keys);
export const SELECTOR_KEYS: readonly SelectorKey[] = [...KIND_KEYS, addresses];

/** A selector with the value that `valueOf` gives for each key. It has not been checked. */
export function buildSelector(valueOf: (key: SelectorKey) => unknown): Selector {
  return Object.fromEntries(SELECTOR_KEYS.map((key) => [key.name, valueOf(key)]));
}

/** A monitor's, whose addresses may be those of a named list. */
export type MonitorSelector = Omit<Selector, "addresses"> & {
  readonly addresses?: Selector["addresses"] | { readonly list: string };
};

export function selectorSchema(zod: typeof z): z.ZodType<MonitorSelector, MonitorSelector> {
  const listed = zod.union([
    addresses.schema(zod),
    zod.strictObject({ list: zod.string().min(1).describe("The name of a list, in place of addresses") }),
  ]);
  const schemaOf = (key: SelectorKey) => (key === addresses ? listed : key.schema(zod));
  const describedSchema = (key: SelectorKey) =>
    schemaOf(key)
      .optional()
      .describe(key.description ?? key.help);
  return zod.strictObject(Object.fromEntries(SELECTOR_KEYS.map((key) => [key.name, describedSchema(key)])));
}

/** The name of the list, and the selector without it. */
export function splitList({ addresses: given, ...rest }: MonitorSelector = {}): { list?: string; select: Selector } {
  if (given === undefined) return { select: rest };
  return "list" in given ? { list: given.list, select: rest } : { select: { ...rest, addresses: given } };
}

export function assertSelector(select: Selector): void {
  const names = SELECTOR_KEYS.map(({ name }) => name);
  if (typeof select !== "object" || select === null || Array.isArray(select)) {
    throw new InputError("invalid_selector", `A selector is an object with any of the keys ${names.join(", ")}`);
  }
  for (const [name, value] of Object.entries(select)) {
    const key = SELECTOR_KEYS.find((known) => known.name === name);
    if (!key) throw unknownName("invalid_selector", "A selector has no key", name, names);
    if (value !== undefined) key.check(value);
  }
}
