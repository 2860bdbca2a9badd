import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import type { Value } from "../../chain/xdr/value.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { requireFunction } from "../../decode/specs/require-function.js";
import type { Shape } from "../../decode/specs/spec.js";
import type { ArgsTemplate } from "../../decode/specs/values/call-schemas.js";
import type { ArgBuilder, ChainState } from "../../submit/call-definition.js";
import { looksLikeSecret } from "../../submit/signers/secret-scan.js";
import type { Trigger } from "../triggers/kinds.js";
import { kindOf } from "../triggers/kinds.js";
import type { Revision } from "./revision.js";

type Variables = Record<string, Value>;

export function variablesFor(trigger: Trigger): Record<string, Shape> {
  return {
    ledgerSequence: { kind: "integer" },
    closeTimeUnix: { kind: "integer" },
    windowId: { kind: "string" },
    ...kindOf(trigger).variables,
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

/** What a program's code throws is a mistake in its worker, and is shown and stored unless it holds a key. */
export function runBuilder(build: ArgBuilder, state: ChainState): unknown {
  try {
    return build(state);
  } catch (error) {
    if (error instanceof SiderealError) throw error;
    const said = messageOf(error);
    throw new InputError(
      "invalid_arguments",
      looksLikeSecret(said) ? "buildArgs failed with an error that holds a secret key" : said,
    );
  }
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
    const args = runBuilder(build, state) ?? [];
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
