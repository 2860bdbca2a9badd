import { closest } from "fastest-levenshtein";
import { InputError } from "../../base/errors.js";
import type { Value } from "../../chain/xdr/value.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import type { FunctionPlan, Shape, Spec } from "../../decode/specs/spec.js";
import type { ArgBuilder, ChainState, Trigger } from "./definition.js";
import type { Revision } from "./revision.js";
import type { ArgsTemplate } from "./worker-fields.js";

type Variables = Record<string, Value>;

export function variablesFor(trigger: Trigger): Record<string, Shape> {
  return {
    ledgerSequence: { kind: "integer" },
    closeTimeUnix: { kind: "integer" },
    windowId: { kind: "string" },
    ...(trigger.kind === "time" && { dueMs: { kind: "integer" } }),
    ...(trigger.kind === "event" && { event: { kind: "any" } }),
  };
}

/** The source of `{expr: <CEL>}`; undefined for a literal. */
export function expressionIn(item: unknown): string | undefined {
  if (typeof item !== "object" || item === null || Object.keys(item).length !== 1 || !("expr" in item))
    return undefined;
  if (typeof item.expr !== "string") throw new InputError("invalid_worker", "expr must be text");
  return item.expr;
}

function compileItem(item: unknown, shapes: Record<string, Shape>): (variables: Variables) => unknown {
  const source = expressionIn(item);
  if (source !== undefined) return compileExpression(source, shapes);
  if (typeof item !== "object" || item === null) return () => item;
  const members = Object.entries(item).map(([key, member]) => [key, compileItem(member, shapes)] as const);
  if (Array.isArray(item)) return (variables) => members.map(([, build]) => build(variables));
  return (variables) => Object.fromEntries(members.map(([key, build]) => [key, build(variables)]));
}

/** Makes a `buildArgs` of a config's `args`. Throws for an expression that does not compile. */
export function compileArgs(template: ArgsTemplate | undefined, trigger: Trigger): ArgBuilder {
  const build = compileItem(template ?? [], variablesFor(trigger));
  return (state) => build(state as unknown as Variables);
}

/** A function of a contract. `owner` names the contract in the error if there is none. */
export function requireFunction(spec: Spec, owner: string, name: string): FunctionPlan {
  const functions = callable(spec)?.functions ?? [];
  const plan = functions.find((candidate) => candidate.name === name);
  if (plan) return plan;
  const names = functions.map((candidate) => candidate.name).filter((other) => !other.startsWith("__"));
  const nearest = names.length > 0 ? `; the nearest is ${closest(name, names)}` : "";
  throw new InputError("undeclared_name", `${owner} has no function ${name}${nearest}`);
}

/** Gives the function that rebuilds a window's arguments, as base64 ScVals, from the revision alone. */
export async function argumentEncoder(revision: Revision): Promise<(state: ChainState) => string[]> {
  const plan =
    revision.spec && requireFunction(await loadSpec(revision.spec), "The worker's spec", revision.functionName);
  const build = revision.buildArgs ?? (revision.builderHash ? undefined : compileArgs(revision.args, revision.trigger));
  return (state) => {
    if (!build) {
      throw new InputError(
        "arguments_unavailable",
        "Its arguments come from a buildArgs that this process does not have",
      );
    }
    const args = build(state) ?? [];
    if (typeof args !== "object" || args instanceof Promise) {
      throw new InputError("invalid_arguments", "buildArgs must return a list, or an object by parameter name");
    }
    if (plan) return plan.encode(args as ArgsTemplate);
    if (Object.keys(args).length === 0) return [];
    throw new InputError("arguments_unavailable", `The argument types of ${revision.functionName} are not recorded`, {
      hint: "Give the worker a spec, or use the output of `sidereal manifest`.",
    });
  };
}
