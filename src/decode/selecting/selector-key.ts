import type { z } from "zod";
import { InputError } from "../../base/errors.js";

/** One key of a selector, as a config, the API, the command line and the library each take it. */
export interface SelectorKey<Name extends string = string, Value = unknown> {
  readonly name: Name;
  /** The option of `scan` and `watch`, such as `--event <name>`. */
  readonly flag: string;
  readonly help: string;
  /** What the key means in a config, where the help of its flag would not do. */
  readonly description?: string;
  /** A list's flag can be repeated, and takes several items with commas between them. */
  readonly isList: boolean;
  /** The keys without which this one means nothing, since it only narrows what they select. */
  readonly requires?: readonly string[];
  /** Set for a key that selects nothing itself, so that a selector with only such keys still asks for everything. */
  readonly isModifier?: boolean;
  /** The caller passes zod in, so that a scan does not wait for it to load. */
  schema(zod: typeof z): z.ZodType<Value>;
  /** Throws for a bad value. Selectors also come from plain JavaScript, where the types promise nothing. */
  check(value: unknown): void;
}

export type SelectorOf<Keys extends SelectorKey> = {
  readonly [Key in Keys as Key["name"]]?: z.output<ReturnType<Key["schema"]>>;
};

export type ListKey<Name extends string> = SelectorKey<Name, readonly string[]>;

/** A key that takes a list of text. A monitor's list can have `most` items. */
export function listKey<Name extends string>(name: Name, flag: string, help: string, most = 1_000): ListKey<Name> {
  return {
    name,
    flag,
    help,
    isList: true,
    schema(zod) {
      const item = zod.string().trim().min(1).max(200);
      return zod.array(item).min(1, "cannot be empty. Leave it out, or list something").max(most);
    },
    check(list) {
      if (!Array.isArray(list) || !list.every((item) => typeof item === "string" && item !== "")) {
        throw new InputError("invalid_selector", `The selector's ${name} must be a list of text, none of it empty`);
      }
      if (list.length > 0) return;
      const hint = `Name at least one, or leave ${name} out.`;
      throw new InputError("invalid_selector", `The selector's list of ${name} is empty`, { hint });
    },
  };
}

/** A key that is true or false, whose flag takes no value. */
export function switchKey<Name extends string>(name: Name, flag: string, help: string): SelectorKey<Name, boolean> {
  const check = (value: unknown) => {
    if (typeof value === "boolean") return;
    throw new InputError("invalid_selector", `The selector's ${name} must be true or false`);
  };
  return { name, flag, help, isList: false, schema: (zod) => zod.boolean(), check };
}

/** A key that takes one of a few words. */
export function choiceKey<Name extends string, Choice extends string>(
  name: Name,
  flag: string,
  help: string,
  choices: readonly Choice[],
): SelectorKey<Name, Choice> {
  const listed = `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`;
  const check = (value: unknown) => {
    if (choices.some((choice) => choice === value)) return;
    throw new InputError("invalid_selector", `The selector's ${name} must be ${listed}`);
  };
  return { name, flag, help: `${help}: ${listed}`, isList: false, schema: (zod) => zod.enum(choices), check };
}

/** Throws for a key that is given without one that it requires. Alone, it would be ignored or select everything. */
export function assertRequiredKeys(select: object, keys: readonly SelectorKey[]): void {
  const isGiven = ({ name }: SelectorKey) => Boolean(Reflect.get(select, name));
  const spelt = ({ name, flag }: SelectorKey) => `${name} (${flag.split(" ")[0]})`;
  for (const key of keys) {
    const missing = key.requires && isGiven(key) && keys.find((it) => key.requires?.includes(it.name) && !isGiven(it));
    if (!missing) continue;
    const hint = `Add ${missing.name}, or leave ${key.name} out.`;
    throw new InputError("invalid_selector", `The selector's ${spelt(key)} needs ${spelt(missing)}`, { hint });
  }
}
