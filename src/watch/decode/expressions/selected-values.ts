import { printable } from "../../../printable.js";
import { nearestNames } from "../nearest.js";
import type { Occurrence } from "../occurrence.js";
import type { Comparison } from "./literals.js";
import { pathOf, textOf } from "./syntax.js";

/** What the selector leaves for a filter to see. A list is undefined where any value can occur. */
export interface SelectedValues {
  readonly includeFailed: boolean;
  readonly kinds: readonly Occurrence["kind"][];
  readonly names?: readonly string[];
  readonly schemas?: readonly string[];
  /** The letters that an `address` can begin with. */
  readonly addressLetters: string;
}

/** Why a comparison asks for something that the selector has already left out, if it does. */
export function whyNotSelected(comparison: Comparison, selected: SelectedValues): string | undefined {
  const { node, subject, literal, wantsEqual } = comparison;
  const text = textOf(literal);
  if (text === undefined || node.op === "rcall") return undefined;
  const path = pathOf(subject);
  if (path === "tx.status") return (text === "FAILED") === wantsEqual ? whyNoFailures(selected) : undefined;
  if (path === "address") {
    if (!wantsEqual || selected.addressLetters.includes(text.charAt(0))) return undefined;
    return "An event or a call has its contract as its address, and an operation its source's G address. To follow an account, list it under addresses";
  }

  const lists: Record<string, readonly string[] | undefined> = {
    kind: selected.kinds,
    name: selected.names,
    schema: selected.schemas,
  };
  const values = path && Object.hasOwn(lists, path) ? lists[path] : undefined;
  if (!values || values.includes(text)) return undefined;
  // Excluding what is not selected does no harm, unless a selected one was meant.
  if (!wantsEqual && !values.some((value) => folded(value) === folded(text))) return undefined;
  const meant = nearestNames(text, values).map((value) => `"${printable(value)}"`);
  return `Nothing selected has this ${path}${meant.length > 0 ? `. Did you mean ${meant.join(" or ")}?` : ""}`;
}

const folded = (name: string) => name.replaceAll("_", "").toLowerCase();

function whyNoFailures({ kinds, includeFailed }: SelectedValues): string | undefined {
  if (kinds.every((kind) => kind === "event")) {
    return "A failed transaction emits no events. Select functions or operations, and set includeFailed (--include-failed)";
  }
  return includeFailed ? undefined : "Failed transactions are left out. Set includeFailed (--include-failed)";
}
