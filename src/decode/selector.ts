import type { z } from "zod";
import { InputError } from "../base/errors.js";
import { KINDS } from "./kinds/table.js";
import { unknownName } from "./selecting/listed-names.js";
import { listKey, type SelectorKey, type SelectorOf } from "./selecting/selector-key.js";

const addresses = listKey("addresses", "--address <strkey>", "a contract, or an account that is a party", 10_000);

/** What to look for, by the keys of each kind of occurrence, and at which addresses. */
export type Selector = SelectorOf<(typeof KINDS)[number]["keys"][number] | typeof addresses>;

export const KIND_KEYS = KINDS.flatMap(({ keys }): readonly SelectorKey[] => keys);
export const SELECTOR_KEYS: readonly SelectorKey[] = [...KIND_KEYS, addresses];

/** A selector with the value that `valueOf` gives for each key. It has not been checked. */
export function buildSelector(valueOf: (key: SelectorKey) => unknown): Selector {
  return Object.fromEntries(SELECTOR_KEYS.map((key) => [key.name, valueOf(key)]));
}

export function selectorSchema(zod: typeof z): z.ZodType<Selector, Selector> {
  return zod.strictObject(Object.fromEntries(SELECTOR_KEYS.map((key) => [key.name, key.schema(zod).optional()])));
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
