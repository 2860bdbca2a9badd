import type { z } from "zod";
import { InputError } from "../../base/errors.js";
import { likelyMeant } from "../../base/nearest.js";
import { errorNamer } from "../calls/error-names.js";
import { CALL_KINDS, CallMatcher, type SelectedCalls } from "../calls/match-calls.js";
import { EVERY_FUNCTION, hostFunctions } from "../catalogs/classic.js";
import { rawCallParams } from "../catalogs/raw.js";
import { ACCOUNT_KINDS } from "../matching/address-index.js";
import { checkListedNames, nearestNote, rawNames } from "../selecting/listed-names.js";
import { misreadBy } from "../selecting/misread.js";
import { SelectedPlans } from "../selecting/selected-plans.js";
import { type ListKey, listKey, type SelectorKey } from "../selecting/selector-key.js";
import { assetContractSpec } from "../specs/asset-spec.js";
import { ANY, type FunctionPlan, type Shape, type Spec } from "../specs/spec.js";
import { typeText } from "../specs/values/type-text.js";
import type { KindSelection, OccurrenceKind } from "./kind.js";

/** What a filter can count on in the selected calls. */
export interface CallMembers {
  /** The shapes of what they return, void aside. */
  readonly results: readonly Shape[];
  readonly hasNested: boolean;
}

type CallSelection = KindSelection & SelectedCalls & Pick<CallMembers, "results">;

const nestedKey = {
  name: "nested",
  flag: "--[no-]nested",
  help: "also the calls that contracts make, which --function includes by default",
  description: "Whether calls that contracts make count too. By default they do if `functions` is given",
  isList: false,
  isModifier: true,
  schema: (zod: typeof z) => zod.boolean(),
  check(value: unknown) {
    if (typeof value !== "boolean") throw new InputError("invalid_selector", "The selector's nested is true or false");
  },
} as const;

const VOID = typeText("void");

const namesOf = (plans: Iterable<{ readonly name: string }>) => Array.from(plans, ({ name }) => name);

/** An InvokeHostFunction operation: the call of a contract, or a host function such as an upload. */
export const call: OccurrenceKind<
  "function_call",
  ListKey<"functions"> | SelectorKey<"nested", boolean>,
  CallSelection
> = {
  name: "function_call",
  order: 1,
  keys: [listKey("functions", "--function <name>", "a contract function or a host function"), nestedKey],
  hasEnvelope: true,

  select({ functions = [], nested }, context) {
    const { all, supplied, ofAssets } = context.functions;
    const hasClassic = context.catalogs.has("classic");
    const listed = new Set(functions);
    const wantsEvery = hasClassic && listed.has(EVERY_FUNCTION);
    const isWanted = ({ name }: { name: string }) => context.isWhole || wantsEvery || listed.has(name);
    const calls = new SelectedPlans(context.functions, isWanted, wantsEvery ? "any" : rawNames(listed, context));
    const hosted = hasClassic ? hostFunctions.filter(isWanted) : [];
    if (nested && calls.isEmpty && !context.isWhole) {
      const hint = "List functions too, or leave nested out.";
      throw new InputError("invalid_selector", "The selector has nested, but selects no contract calls", { hint });
    }
    const known = {
      declared: [...namesOf(all), ...(hasClassic ? [...namesOf(hostFunctions), EVERY_FUNCTION] : [])],
      meansSupplied: (name: string) => Boolean(likelyMeant(name, namesOf(supplied))),
    };
    return {
      calls,
      hostFunctions: hosted,
      hasNested: !context.exact && !calls.isEmpty && (nested ?? listed.size > 0),
      nameError: errorNamer(supplied, context.errorSpecs),
      results: resultShapes(calls, hosted.length > 0),
      isEmpty: calls.isEmpty && hosted.length === 0,
      names: calls.names && [...calls.names, ...namesOf(hosted)],
      schemas: [...calls.plans, ...hosted].map(({ name, params }) => ({ schema: name, params })),
      rawParams: calls.hasRaw ? rawCallParams : undefined,
      declared: namesOf([...all, ...ofAssets, ...hostFunctions]),
      addressLetters: (calls.isEmpty ? "" : "CW") + (hosted.length > 0 ? "G" : ""),
      doubts: checkListedNames("function", listed, known, context),
      canHave({ kind }, includeFailed) {
        // The network fails every call that is addressed to a W address.
        if (kind === "muxedContract" && !includeFailed) return false;
        return (calls.isEmpty ? ACCOUNT_KINDS : CALL_KINDS).includes(kind);
      },
      // A call of any name can be sent, and fail.
      whyNotOn: (spec, includeFailed) =>
        functions.map((name) => (includeFailed ? undefined : whyNoFunction(name, spec))),
      misread: misreadBy(calls, rawCallParams, ({ name }) => calls.rawNames.has(name)),
    };
  },

  createMatcher: (subscribed) => new CallMatcher(subscribed),
};

/** Undefined if no calls are among the selected kinds. */
export function callMembersIn(kinds: ReadonlyMap<OccurrenceKind, KindSelection>): CallMembers | undefined {
  return kinds.get(call) as CallSelection | undefined;
}

function resultShapes(calls: SelectedPlans<FunctionPlan>, hasHostFunctions: boolean): Shape[] {
  const typed = new Set(namesOf(calls.plans));
  const hasUntyped = hasHostFunctions || !calls.names || [...calls.names].some((name) => !typed.has(name));
  return hasUntyped ? [ANY] : calls.plans.flatMap(({ result }) => (result.type === VOID ? [] : result.shape));
}

function whyNoFunction(name: string, spec: Spec): string | undefined {
  const names = namesOf("catalog" in spec ? assetContractSpec.functions : spec.functions);
  if (name === EVERY_FUNCTION || names.includes(name)) return undefined;
  return `there is no function ${name}${nearestNote(name, names)}`;
}
