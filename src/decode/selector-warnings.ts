// What is said of a selector that is valid, and will match nothing or less than its author thinks.
import { printable } from "../base/printable.js";
import { type Address, baseAddress, formatAddress } from "../chain/xdr/address.js";
import type { KindSelection } from "./kinds/kind.js";
import type { Selection } from "./selection.js";
import type { Subscription } from "./subscription.js";

function whyUnused(address: Address): string {
  const text = formatAddress(address);
  const base = baseAddress(text);
  if (address.kind === "muxed")
    return `Nothing selected can have the address ${text}: these events have no muxed id. List ${base}`;
  const id = base === text ? "" : ` && args.to_muxed_id == ${address.payload.readBigUInt64BE(32)}`;
  const advice =
    address.kind === "contract"
      ? "an operation's address is an account"
      : `only accounts and contracts are selected by address. To follow it, filter on args, as in: args.to == "${base}"${id}`;
  return `Nothing selected can have the address ${text}: ${advice}`;
}

/** Why none of the listed names can occur on the listed contracts, going by their own specs. */
function whyNoNames({ select, contractSpecs, includeFailed = false }: Subscription, parts: readonly KindSelection[]) {
  const reasons = new Set<string>();
  for (const address of select?.addresses ?? []) {
    const spec = contractSpecs?.get(address);
    if (!spec) return undefined;
    for (const reason of parts.flatMap((part) => part.whyNotOn(spec, includeFailed))) {
      if (reason === undefined) return undefined;
      reasons.add(reason);
    }
  }
  const shown = [...reasons].slice(0, 3).join("; ");
  return shown ? `Nothing selected can occur on the listed contracts: ${printable(shown)}` : undefined;
}

export function selectorWarnings(
  subscription: Subscription,
  selection: Selection,
  addresses: readonly Address[] = [],
): { message: string; cannotMatch?: boolean }[] {
  const parts = [...selection.kinds.values()];
  if (parts.length === 0) {
    return [{ message: "Nothing is selected: the spec declares no events and no functions", cannotMatch: true }];
  }
  const noNames = subscription.list ? undefined : whyNoNames(subscription, parts);
  if (noNames) return [{ message: noNames, cannotMatch: true }];
  const { includeFailed = false } = subscription;
  const unused = addresses.filter((address) => !parts.some((part) => part.canHave(address, includeFailed)));
  const cannotMatch = unused.length === addresses.length && !subscription.list;
  return [
    ...parts.flatMap(({ doubts = [] }) => doubts.map((message) => ({ message }))),
    ...unused.map((address) => ({ message: whyUnused(address), cannotMatch })),
  ];
}
