// A `buildArgs` stands in its worker's terms by its text, which does not show a constant that it reads from outside.
import { hash } from "node:crypto";
import type { ArgBuilder, ChainState } from "../../submit/call-definition.js";

/** Ends a loop that follows the members of a stand-in until there are none. */
const MAX_READS = 10_000;

/** Stands in for a value of any shape. As a primitive it is `one`. */
function anything(one: number | bigint): unknown {
  const members: Record<PropertyKey, unknown> = {
    toJSON: () => "any",
    [Symbol.toPrimitive]: () => one,
    [Symbol.iterator]: () => [standIn].values(),
    toXdr: undefined,
  };
  let reads = 0;
  const standIn: unknown = new Proxy(() => {}, {
    get(_target, name) {
      if (++reads > MAX_READS) throw new RangeError("It has no end");
      return Object.hasOwn(members, name) ? members[name] : standIn;
    },
    apply: () => standIn,
  });
  return standIn;
}

/** Does not depend on the version of Node or of the SDK. */
function plain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const { toXdr } = Object(this[key]);
  if (typeof toXdr === "function") return toXdr.call(this[key], "base64");
  if (value instanceof Map) return [...value];
  return typeof value === "bigint" ? `${value}n` : value;
}

function trial(build: ArgBuilder, one: number | bigint): string {
  const any = anything(one);
  const state = { ledgerSequence: 1, closeTimeUnix: 1, dueMs: 1000, windowId: "", event: any, result: any, item: any };
  try {
    return JSON.stringify(build(state as ChainState), plain);
  } catch {
    return "";
  }
}

/** The same function, whose text also has a digest of what it gives for a made-up window. */
export function withTrialInText(build: ArgBuilder): ArgBuilder {
  const text = `${String(build)}\n// ${hash("sha256", JSON.stringify([trial(build, 1), trial(build, 1n)]))}`;
  return Object.assign((state: ChainState) => build(state), { toString: () => text });
}
