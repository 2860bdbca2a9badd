import { createHash } from "node:crypto";
import { getOrAdd } from "../../base/get-or-add.js";
import { conjunctsOf } from "../../decode/expressions/conjuncts.js";
import { compileExpression, type Expression } from "../../decode/expressions/expression.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { ANY } from "../../decode/specs/spec.js";
import type { CancelMatch, CancelTerms } from "./deferral.js";

const VARIABLES = { event: ANY, cancel: ANY };

/** JSON that keeps integers of any width apart from text. A number and a bigint that CEL finds equal come out alike. */
function pack(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "bigint" || Number.isInteger(item)) return `n${BigInt(item as number)}`;
    if (typeof item === "string") return `s${item}`;
    if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function unpack(text: string): unknown {
  return JSON.parse(text, (_key, item: unknown) => {
    if (typeof item !== "string") return item;
    return item.startsWith("n") ? BigInt(item.slice(1)) : item.slice(1);
  });
}

/** What is asked of one of the two events alone: tests that it must pass, and values that the other's must equal. */
class Side {
  readonly tests: Expression[] = [];
  readonly values: Expression[] = [];

  /** Undefined if it fails a test. */
  keyOf(variables: object): string | undefined {
    if (!this.tests.every((test) => test(variables))) return undefined;
    const values = this.values.map((value) => value(variables));
    return createHash("sha256").update(pack(values)).digest("base64url");
  }
}

function sideOf({ paths }: Expression): "event" | "cancel" | undefined {
  if (!paths.has("event")) return "cancel";
  return paths.has("cancel") ? undefined : "event";
}

/**
 * `cancelOn.where`, taken apart so that a cancellation finds its windows by a key, however many wait. In
 * `cancel.args.id == event.args.id && cancel.args.final`, each event's key is its id, and only a final one has any.
 */
export class CancelCondition {
  private readonly sides = { event: new Side(), cancel: new Side() };
  /** Tests that need both events, so that a window must keep its own. */
  private readonly joint: Expression[] = [];
  private readonly unpacked = new WeakMap<CancelTerms, unknown>();

  constructor(where = "true") {
    // The pieces alone would not say where in the whole a mistake is.
    compileExpression(where, VARIABLES, { expect: "bool" });
    for (const { source, equates } of conjunctsOf(where)) {
      const operands = equates?.map((operand) => compileExpression(operand, VARIABLES)) ?? [];
      const [ofEvent, ofCancel] = ["event", "cancel"].map((name) => operands.find((each) => sideOf(each) === name));
      if (ofEvent && ofCancel) {
        this.sides.event.values.push(ofEvent);
        this.sides.cancel.values.push(ofCancel);
        continue;
      }
      const test = compileExpression(source, VARIABLES, { expect: "bool" });
      const side = sideOf(test);
      (side ? this.sides[side].tests : this.joint).push(test);
    }
  }

  /** What a window keeps of its event. It is empty if nothing can cancel it. */
  termsFor(event: Occurrence): CancelTerms {
    const cancelKey = this.sides.event.keyOf({ event });
    if (cancelKey === undefined) return {};
    return this.joint.length > 0 ? { cancelKey, packedEvent: pack(event) } : { cancelKey };
  }

  matchFor(cancel: Occurrence): CancelMatch | undefined {
    const key = this.sides.cancel.keyOf({ cancel });
    if (key === undefined) return undefined;
    const cancels = (window: CancelTerms) => {
      const { packedEvent } = window;
      const variables = { cancel, event: packedEvent && getOrAdd(this.unpacked, window, () => unpack(packedEvent)) };
      return this.joint.every((test) => test(variables));
    };
    return { key, cancels };
  }
}
