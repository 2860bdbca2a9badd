// What a selector can reach, and so what is said of one that reaches nothing.

import { nearestNames } from "../base/nearest.js";
import { printable } from "../base/printable.js";
import { type Address, assetContractId, baseAddress, formatAddress } from "../chain/xdr/address.js";
import { assetFunctions } from "./catalogs/asset-interface.js";
import { classicOperations, EVERY_FUNCTION } from "./catalogs/classic.js";
import type { SelectedValues } from "./expressions/selected-values.js";
import { TOKEN_EVENTS } from "./parties.js";
import { eventName, type Selection, wantsTransactions } from "./selection.js";
import type { Spec } from "./specs/spec.js";
import type { Subscription } from "./subscription.js";

export function selectedValues(selection: Selection, includeFailed: boolean): SelectedValues {
  const { events, calls, hostFunctions, operations, secondTopics } = selection;
  const classic = [...hostFunctions.values(), ...classicOperations.filter(({ type }) => operations.has(type))];
  const classicNames = classic.map(({ name }) => name);
  const anyName = (events.hasRaw && (!events.names || secondTopics.size > 0)) || !calls.names;
  const names = [...events.plans.map(eventName), ...events.rawNames, ...(calls.names ?? []), ...classicNames];
  return {
    includeFailed,
    kinds: [
      ...(events.isEmpty ? [] : ["event" as const]),
      ...(calls.isEmpty && hostFunctions.size === 0 ? [] : ["function_call" as const]),
      ...(operations.size === 0 ? [] : ["operation" as const]),
    ],
    names: anyName ? undefined : names,
    schemas: [...events.plans.map(({ schema }) => schema), ...calls.plans.map(({ name }) => name), ...classicNames],
    declared: selection.declared,
    onlyFees: onlyFees(selection),
    unlistedNames: anyName && events.names && calls.names ? [...TOKEN_EVENTS].filter((it) => !names.includes(it)) : [],
    addressLetters: [events.isEmpty ? "" : "C", calls.isEmpty ? "" : "CW", classic.length > 0 ? "G" : ""].join(""),
  };
}

function onlyFees(selection: Selection): SelectedValues["onlyFees"] {
  const { events, assetParams } = selection;
  if (wantsTransactions(selection) || events.names?.size !== 1 || !events.names.has("fee")) return undefined;
  if (events.plans.length === 0 || !events.plans.every(({ params }) => assetParams.has(params))) return undefined;
  return events.hasRaw ? "any" : "network";
}

/** Whether an asset can be that of a match, where only listed contracts' events are selected and the catalog types them. */
export function assetTest(
  { select }: Subscription,
  selection: Selection,
  networkPassphrase: string,
): ((asset: string) => boolean) | undefined {
  const listed = select?.addresses;
  // A config is first checked without its network, from which an asset's contract is derived.
  if (!networkPassphrase || !listed?.every((address) => address.startsWith("C"))) return undefined;
  const withAsset = selection.candidates.filter((params) => params.some(({ name }) => name === "asset"));
  if (!withAsset.every((params) => selection.assetParams.has(params))) return undefined;
  return (asset) => listed.includes(assetContractId(asset, networkPassphrase) ?? "");
}

/** Token events name accounts without their ids. Only a transfer and a mint have one, in their data. */
export function eventsHaveMuxedIds({ events }: Selection): boolean {
  if (!events.names) return true;
  return [...events.names].some((name) => !TOKEN_EVENTS.has(name) || name === "transfer" || name === "mint");
}

function whyUnreached(address: Address): string {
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

/** Why a contract whose own spec is known cannot emit this event. Only an asset's list of events is sure to be whole. */
function whyNoEvent(name: string, spec: Spec): string | undefined {
  if ("catalog" in spec) {
    return TOKEN_EVENTS.has(name) ? undefined : `an asset has no event ${name}${suggest(name, TOKEN_EVENTS)}`;
  }
  if (spec.events.some((plan) => eventName(plan) === name || plan.laterTopics?.[0] === name)) return undefined;
  const plan = spec.events.find(({ schema }) => schema === name);
  return plan && `${name} is the name of a schema, and its event is selected as ${plan.name}`;
}

function whyNoFunction(name: string, spec: Spec): string | undefined {
  const names = ("catalog" in spec ? assetFunctions : spec.functions).map((plan) => plan.name);
  return name === EVERY_FUNCTION || names.includes(name)
    ? undefined
    : `there is no function ${name}${suggest(name, names)}`;
}

function suggest(name: string, known: Iterable<string>): string {
  const [nearest] = nearestNames(name, known);
  return nearest ? ` (the nearest is ${nearest})` : "";
}

/** Why none of the listed names can occur on the listed contracts, going by their own specs. */
function whyNoNames({ select = {}, contractSpecs, includeFailed }: Subscription): string | undefined {
  const { events = [], functions = [], addresses = [] } = select;
  const reasons = new Set<string>();
  for (const address of addresses) {
    const spec = contractSpecs?.get(address);
    if (!spec) return undefined;
    // A call of any name can be sent, and fail.
    const ofCalls = functions.map((name) => (includeFailed ? undefined : whyNoFunction(name, spec)));
    for (const reason of [...events.map((name) => whyNoEvent(name, spec)), ...ofCalls]) {
      if (reason === undefined) return undefined;
      reasons.add(reason);
    }
  }
  const shown = [...reasons].slice(0, 3).join("; ");
  return shown ? `Nothing selected can occur on the listed contracts: ${printable(shown)}` : undefined;
}

/** `unreached` are the listed addresses that nothing selected can have. */
export function selectorWarnings(
  subscription: Subscription,
  selection: Selection,
  unreached: readonly Address[] = [],
): { message: string; cannotMatch?: boolean }[] {
  if (selection.events.isEmpty && !wantsTransactions(selection)) {
    return [{ message: "Nothing is selected: the spec declares no events and no functions", cannotMatch: true }];
  }
  const noNames = whyNoNames(subscription);
  if (noNames) return [{ message: noNames, cannotMatch: true }];
  const cannotMatch = unreached.length === subscription.select?.addresses?.length;
  return [
    ...selection.doubts.map((message) => ({ message })),
    ...unreached.map((address) => ({ message: whyUnreached(address), cannotMatch })),
  ];
}
