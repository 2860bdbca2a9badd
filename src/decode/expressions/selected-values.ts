import { didYouMean, likelyMeant, nearestNames } from "../../base/nearest.js";
import { printable } from "../../base/printable.js";
import { foldName } from "../catalogs/classic.js";
import type { KindSelection } from "../kinds/kind.js";
import { constantOf } from "./constants.js";
import type { Objection } from "./expression.js";
import type { Comparison } from "./literals.js";
import { textOf } from "./syntax.js";

/** What the selector leaves for a filter to see. A list is undefined where any value can occur. */
export interface SelectedValues extends Pick<KindSelection, "addressLetters" | "onlyFees"> {
  readonly includeFailed: boolean;
  /** Whether nested calls are selected. Undefined if that is not known. */
  readonly hasNested?: boolean;
  readonly kinds: readonly string[];
  readonly names?: readonly string[];
  readonly schemas?: readonly string[];
  /** The names and schemas that another selector could have. */
  readonly declared?: ReadonlySet<string>;
  /** The token events that are not selected, although an event that is selected by its second topic can have any name. */
  readonly unlistedNames?: readonly string[];
  /** Says whether `args.asset` can be this asset. */
  readonly hasAsset?: (asset: string) => boolean;
}

/** Why a comparison asks for something that the selector has already left out, if it does. */
export function whyNotSelected(comparison: Comparison, selected: SelectedValues): Objection | undefined {
  const { node, path, literal, wantsEqual } = comparison;
  if (path?.startsWith("tx.error.")) return unselected(whyNoFailures(selected));
  if (path === "caller" || path === "depth") return whyNoSuchCall(comparison, selected);
  const text = textOf(literal);
  if (text === undefined || node.op === "rcall") return undefined;
  if (path === "tx.status") {
    const reason = "The network's fee events have no status, and failed transactions pay fees too";
    if (selected.onlyFees === "network") return unselected(reason);
    if ((text === "FAILED") === wantsEqual) return unselected(whyNoFailures(selected));
    return selected.onlyFees && { reason, isUnlikely: true };
  }
  if (path === "name" && wantsEqual && selected.unlistedNames?.includes(text)) {
    return { reason: `A token's ${text} is not selected. List ${text} under events`, isUnlikely: true };
  }
  if (path === "args.asset") {
    if (!wantsEqual || (selected.hasAsset?.(text) ?? true)) return undefined;
    return unselected("None of the listed contracts is this asset's. List its contract, or leave addresses out");
  }
  if (path === "address") {
    if (!wantsEqual || selected.addressLetters.includes(text.charAt(0))) return undefined;
    const reason =
      "An event or a call has its contract as its address, and an operation its source's G address. To follow an account, list it under addresses";
    return { reason, isUnselected: /^[CGW]/.test(text) };
  }

  const lists: Record<string, readonly string[] | undefined> = {
    kind: selected.kinds,
    name: selected.names,
    schema: selected.schemas,
  };
  const values = path && Object.hasOwn(lists, path) ? lists[path] : undefined;
  if (!values || values.includes(text)) return undefined;
  const isRespelt = values.some((value) => foldName(value) === foldName(text));
  // Excluding what is not selected does no harm, unless a selected one was meant.
  if (!wantsEqual && !isRespelt) return undefined;
  const advice = didYouMean(nearestNames(text, values).map((value) => `"${printable(value)}"`));
  const reason = `Nothing selected has this ${path}${advice && `. ${advice}`}`;
  // A raw event or call can have any name, but only a spec gives a schema.
  const mayBeRaw = path === "name" && !isRespelt && !likelyMeant(text, values);
  const exists = path === "kind" || mayBeRaw || selected.declared?.has(text);
  return { reason, isUnselected: wantsEqual && exists };
}

/** Why a filter that mentions these paths may see less than its author thinks, whatever it does with them. */
export function doubtsAbout(paths: ReadonlySet<string>, selected: SelectedValues): string[] {
  const noFailures = paths.has("tx.error") ? whyNoFailures(selected) : undefined;
  const nesting = selected.hasNested === false ? ["caller", "depth"].filter((path) => paths.has(path)) : [];
  return [
    ...(noFailures ? [`\`tx.error\`: ${noFailures}`] : []),
    ...nesting.map((path) => `\`${path}\`: ${NO_NESTED}`),
  ];
}

const NO_NESTED = "Nested calls are left out. List functions, or set nested (--nested)";

function whyNoSuchCall(
  { node, literal, wantsEqual }: Comparison,
  { hasNested }: SelectedValues,
): Objection | undefined {
  if (node.op === "rcall") return undefined;
  const value = constantOf(literal);
  const isTopLevel = value === null || value === 0n;
  if (hasNested === false && isTopLevel !== wantsEqual) return unselected(NO_NESTED);
  if (typeof value !== "string" || !value.startsWith("G")) return undefined;
  return { reason: "A call that an account makes itself has no caller. Test tx.source", isUnlikely: true };
}

function unselected(reason: string | undefined): Objection | undefined {
  return reason === undefined ? undefined : { reason, isUnselected: true };
}

function whyNoFailures({ kinds, includeFailed }: SelectedValues): string | undefined {
  if (kinds.every((kind) => kind === "event" || kind === "payment")) {
    const lacks = kinds.map((kind) => (kind === "event" ? "emits no events" : "makes no payments")).join(" and ");
    return `A failed transaction ${lacks}. To see what it attempted, select functions or operations with includeFailed (--include-failed)`;
  }
  return includeFailed ? undefined : "Failed transactions are left out. Set includeFailed (--include-failed)";
}
