import { getOrAdd } from "../base/get-or-add.js";
import { assetContractId } from "../chain/xdr/address.js";
import { assetEvents } from "./catalogs/stellar-asset.js";
import type { SelectedValues } from "./expressions/selected-values.js";
import type { Where } from "./expressions/where.js";
import { callMembersIn } from "./kinds/call.js";
import type { OccurrenceOf } from "./kinds/record.js";
import { type Selection, wantsTransactions } from "./selection.js";
import type { Subscription } from "./subscription.js";

/** Compiles each distinct `where` once, against what is selected. The expression engine is loaded only if there is one. */
export async function filterCompiler(subscriptions: readonly Subscription[], networkPassphrase: string) {
  const needed = subscriptions.some(({ where }) => where !== undefined);
  const engine = needed ? await import("./expressions/where.js") : undefined;
  const known = new Map<Selection, Map<string, Where>>();
  return (subscription: Subscription, selection: Selection): Where | undefined => {
    const { where: source, includeFailed = false, exact, select, list } = subscription;
    if (source === undefined || !engine) return undefined;
    const compiled = getOrAdd(known, selection, () => new Map());
    const hasAsset =
      source.includes("asset") && !list ? assetTest(select?.addresses, selection, networkPassphrase) : undefined;
    const key = JSON.stringify([includeFailed, source, hasAsset && select?.addresses]);
    return getOrAdd(compiled, key, () =>
      engine.compileWhere(source, selection.candidates, {
        transactions: wantsTransactions(selection),
        calls: callMembersIn(selection.kinds),
        misread: misreadIn(selection),
        selected: { ...selectedValues(selection, includeFailed), hasAsset },
        exact,
      }),
    );
  };
}

function selectedValues({ kinds, declared }: Selection, includeFailed: boolean): SelectedValues {
  const parts = [...kinds.values()];
  const listed = parts.every(({ names }) => names) ? parts.flatMap(({ names = [] }) => names) : undefined;
  const unlikely = parts.flatMap(({ unlikelyNames = [] }) => unlikelyNames);
  return {
    includeFailed,
    kinds: [...kinds.keys()].map(({ name }) => name),
    names: unlikely.length > 0 ? undefined : listed,
    unlistedNames: listed && unlikely.filter((name) => !listed.includes(name)),
    schemas: parts.flatMap(({ schemas }) => schemas.map(({ schema }) => schema)),
    declared,
    onlyFees: parts.length === 1 ? parts[0]?.onlyFees : undefined,
    addressLetters: parts.map(({ addressLetters }) => addressLetters).join(""),
  };
}

function misreadIn({ kinds }: Selection) {
  const byName = new Map(Array.from(kinds, ([{ name }, part]) => [name, part]));
  // An operation's `data` or `values` is no sign that a filter was written for a spec, so only kinds with specs count.
  const schemas = [...kinds.values()].flatMap((part) => (part.misread ? part.schemas : []));
  const typed = new Set(schemas.flatMap(({ params }) => params.map(({ name }) => name)));
  return (occurrence: OccurrenceOf, field: string) =>
    byName.get(occurrence.kind)?.misread?.(occurrence, field, typed.has(field));
}

/** Whether an asset can be that of a match, where only listed contracts' events are selected and the catalog types them. */
function assetTest(listed: readonly string[] | undefined, { candidates }: Selection, networkPassphrase: string) {
  // A config is first checked without its network, from which an asset's contract is derived.
  if (!networkPassphrase || !listed?.every((address) => address.startsWith("C"))) return undefined;
  const withAsset = candidates.filter((params) => params.some(({ name }) => name === "asset"));
  if (!withAsset.every((params) => assetEvents.some((event) => event.params === params))) return undefined;
  return (asset: string) => listed.includes(assetContractId(asset, networkPassphrase) ?? "");
}
