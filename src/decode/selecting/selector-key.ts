import type { z } from "zod";
import { InputError } from "../../base/errors.js";

/** One key of a selector, as a config, the API, the command line and the library each take it. */
export interface SelectorKey<Name extends string = string, Value = unknown> {
  readonly name: Name;
  /** The option of `scan` and `watch`, such as `--event <name>`. */
  readonly flag: string;
  readonly help: string;
  /** A list's flag can be repeated, and takes several items with commas between them. */
  readonly isList: boolean;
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
