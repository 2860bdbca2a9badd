import Mustache, { type TemplateSpans } from "mustache";
import { messageOf } from "../../base/errors.js";
import { didYouMean, likelyMeant, nearestNames } from "../../base/nearest.js";
import { structShape } from "../../decode/expressions/shapes.js";
import type { Shape } from "../../decode/specs/spec.js";

const ANY: Shape = { kind: "any" };
const TEXT: Shape = { kind: "string" };

export interface UnknownName {
  /** The tag's path, as far as its first unknown step. */
  readonly name: string;
  readonly message: string;
}

const present = (shape: Shape): Shape => (shape.kind === "option" ? present(shape.of) : shape);

/** What a template can name at its top level. */
export type Names = Readonly<Record<string, Shape>>;

/** An integer, or a payment's `sent`. */
function isAmount(name: string, shape: Shape): boolean {
  return ["integer", "any"].includes(present(shape).kind) || (name === "sent" && namesIn(shape).includes("amount"));
}

function amountsShape(args: Shape): Shape {
  if (args.kind !== "struct") return ANY;
  const amounts = args.fields.filter(({ name, shape }) => isAmount(name, shape));
  return structShape(Object.fromEntries(amounts.map(({ name }) => [name, TEXT])));
}

const ABOUT: Names = { type: TEXT, network: TEXT, timestamp: TEXT, summary: TEXT, monitor: TEXT, severity: TEXT };

export const ALARM_NAMES: Names = {
  ...ABOUT,
  message: TEXT,
  resolved: TEXT,
  condition: TEXT,
  key: TEXT,
  result: ANY,
  amounts: structShape({ result: TEXT }),
  ledger: { kind: "integer" },
  raisedIn: { kind: "integer" },
};

/** The names in the match of an occurrence that has these members. */
export function matchNames(occurrence: Names): Names {
  return { ...occurrence, ...ABOUT, link: TEXT, amounts: amountsShape(occurrence.args ?? ANY) };
}

/** The names in an alert that is one of these matches or else an alarm. */
export function eitherNames(ofMatches: Names): Names {
  const { amounts = ANY } = ofMatches;
  const withResult = structShape(Object.fromEntries([...namesIn(amounts), "result"].map((name) => [name, TEXT])));
  return { ...ofMatches, ...ALARM_NAMES, amounts: amounts.kind === "any" ? ANY : withResult };
}

function memberOf(owner: Shape, name: string): Shape | undefined {
  const shape = present(owner);
  if (shape.kind === "any") return ANY;
  if (shape.kind === "struct") return shape.fields.find((field) => field.name === name)?.shape;
  if (name === "length") return { kind: "integer" };
  return shape.kind === "list" && /^\d+$/.test(name) ? shape.of : undefined;
}

function namesIn(owner: Shape): string[] {
  const shape = present(owner);
  return shape.kind === "struct" ? shape.fields.map(({ name }) => name) : [];
}

/** How many steps of the path lead somewhere, and to what. */
function follow(scope: Shape, steps: readonly string[]): { depth: number; shape: Shape } {
  let shape = scope;
  for (const [depth, step] of steps.entries()) {
    const member = memberOf(shape, step);
    if (!member) return { depth, shape };
    shape = member;
  }
  return { depth: steps.length, shape };
}

type Lookup = { found: Shape } | { unknown: UnknownName; mayBeElsewhere: boolean };

/** Mustache tries a path in the innermost section first, and then in each that encloses it. */
function lookUp(path: string, scopes: readonly Shape[]): Lookup {
  if (path === "." && scopes.length > 1) return { found: scopes[0] ?? ANY };
  const steps = path.split(".");
  const tries = scopes.map((scope) => follow(scope, steps));
  const found = tries.find(({ depth }) => depth === steps.length);
  if (found) return { found: found.shape };

  const deepest = Math.max(...tries.map(({ depth }) => depth));
  const known = tries.filter(({ depth }) => depth === deepest).flatMap(({ shape }) => namesIn(shape));
  const step = steps[deepest] ?? "";
  const pathTo = (last: string) => [...steps.slice(0, deepest), last].join(".");
  const name = pathTo(step);
  const [nearest] = nearestNames(step, known);
  const isArgument = deepest === 1 && (steps[0] === "args" || steps[0] === "amounts");
  const mayBeElsewhere = isArgument && likelyMeant(step, known) === undefined;
  const sentences = [
    `has no value called "${name}".`,
    nearest && didYouMean([`"${pathTo(nearest)}"`]),
    mayBeElsewhere && `To allow for it all the same, put it between {{#${name}}} and {{/${name}}}.`,
  ];
  return { unknown: { name, message: sentences.filter(Boolean).join(" ") }, mayBeElsewhere };
}

function* unknownIn(tags: TemplateSpans, scopes: readonly Shape[]): Generator<UnknownName> {
  for (const [kind, path, , , inner] of tags) {
    if (kind === "text" || kind === "!" || kind === "=") continue;
    if (kind === ">") {
      yield { name: `>${path}`, message: `cannot include the partial "${path}": there are none` };
      continue;
    }
    const lookup = lookUp(path, scopes);
    const isSection = kind === "#" || kind === "^";
    // A section asks whether a value is there, so it may name the argument of a monitor that is made later.
    if ("unknown" in lookup && !(isSection && lookup.mayBeElsewhere)) yield lookup.unknown;
    if (!isSection || !Array.isArray(inner)) continue;
    const shape = "found" in lookup ? present(lookup.found) : ANY;
    const item = shape.kind === "list" ? shape.of : shape;
    yield* unknownIn(inner, kind === "#" ? [item, ...scopes] : scopes);
  }
}

/** The names in a template that are not among these, or else its fault of syntax. */
export function unknownNames(source: string, names: Names): UnknownName[] {
  let tags: TemplateSpans;
  try {
    // Mustache's shared writer would keep every template that it was ever given.
    tags = new Mustache.Writer().parse(source) as TemplateSpans;
  } catch (error) {
    return [{ name: "", message: `is not a valid template: ${messageOf(error)}` }];
  }
  const byName = new Map([...unknownIn(tags, [structShape(names)])].map((unknown) => [unknown.name, unknown]));
  return [...byName.values()];
}
