import { InputError } from "../base/errors.js";
import { printable } from "../base/printable.js";
import type { SourceNeeds } from "../chain/feed/needs.js";
import { recordedEventsOf } from "../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../chain/ledger/views.js";
import { parseAddress } from "../chain/xdr/address.js";
import { Delivery } from "./delivery.js";
import type { Where } from "./expressions/where.js";
import { matchEvents } from "./match-events.js";
import { matchTransactions } from "./match-transactions.js";
import { misread } from "./misread.js";
import { EventNeeds } from "./needs.js";
import { assetTest, eventsHaveMuxedIds, selectedValues, selectorWarnings } from "./reach.js";
import { Routes } from "./routes.js";
import { type Selection, Selections, wantsTransactions } from "./selection.js";
import { assertSelector } from "./selector.js";
import type { Decoded, Subscription } from "./subscription.js";
import { unknownFeesProblem } from "./unknown-fees.js";
import { Vocabulary } from "./vocabulary.js";

export interface DecoderWarning {
  readonly subscriptionId: string;
  readonly message: string;
  /**
   * Set where the selector, or a comparison in `where`, is sure not to match. What is new is refused for it. The
   * decoder does not throw, so that a stored monitor cannot keep a daemon from starting.
   */
  readonly cannotMatch?: boolean;
}

export interface Decoder {
  readonly needs: SourceNeeds;
  /** Selectors that are valid but will probably match nothing. Worth showing to whoever wrote them. */
  readonly warnings: readonly DecoderWarning[];
  /** Pure. Throws `wrong_network` or `ledger_undecodable` if a matching envelope of a ledger has no result. */
  decode(slice: LedgerSlice): Decoded;
}

/** Compiles each distinct filter once. The expression engine is loaded only if there is one. */
async function whereCompiler(subscriptions: readonly Subscription[], networkPassphrase: string) {
  const needed = subscriptions.some(({ where }) => where !== undefined);
  const engine = needed ? await import("./expressions/where.js") : undefined;
  const known = new Map<Selection, Map<string, Where>>();
  return (subscription: Subscription, selection: Selection): Where | undefined => {
    const { where: source, includeFailed = false, exact, select } = subscription;
    if (source === undefined || !engine) return undefined;
    const compiled = known.get(selection) ?? new Map<string, Where>();
    const hasAsset = source.includes("asset") ? assetTest(subscription, selection, networkPassphrase) : undefined;
    const key = JSON.stringify([includeFailed, source, hasAsset && select?.addresses]);
    const where =
      compiled.get(key) ??
      engine.compileWhere(source, selection.candidates, {
        transactions: wantsTransactions(selection),
        misread: (occurrence, field) => misread(selection, occurrence, field),
        selected: { ...selectedValues(selection, includeFailed), hasAsset },
        exact,
      });
    known.set(selection, compiled.set(key, where));
    return where;
  };
}

/**
 * Compiles subscriptions into one index, so that each ledger is read once however many there are.
 * Throws InputError for a bad selector or `where`.
 *
 * @example
 * const decoder = await createDecoder([{ id: "moves", select: { events: ["transfer"] } }], { networkPassphrase });
 * const { matches, problems } = decoder.decode(readLedger(bytes, networkPassphrase));
 */
export async function createDecoder(
  subscriptions: readonly Subscription[],
  { networkPassphrase }: { readonly networkPassphrase: string },
): Promise<Decoder> {
  const selections = new Selections(networkPassphrase);
  const compileWhere = await whereCompiler(subscriptions, networkPassphrase);
  const vocabulary = new Vocabulary();
  const events = new Routes(["contract", "account", "muxed"]);
  const calls = new Routes(["contract", "muxedContract", "account", "muxed"]);
  const hostFunctions = new Routes(["account", "muxed"]);
  const operations = new Routes(["account", "muxed"]);
  const eventNeeds = new EventNeeds();
  const warnings: DecoderWarning[] = [];

  const subscribe = (subscription: Subscription) => {
    const {
      id,
      select = {},
      includeFailed = false,
      includeUnreadable = false,
      addressFormat: format = "strkey",
    } = subscription;
    if (format !== "strkey" && format !== "hex")
      throw new InputError("invalid_format", "addressFormat is strkey or hex");
    assertSelector(select);
    const selection = selections.of(subscription);
    const addresses = select.addresses?.map(parseAddress);
    const where = compileWhere(subscription, selection);
    const contractIds = new Set(select.addresses?.filter((address) => address.startsWith("C")));
    const subscriber = { id, where, includeFailed, includeUnreadable, format, contractIds };
    const route = (routes: Routes, wanted: boolean) => (wanted ? routes.add(selection, subscriber, addresses) : []);
    const reached = new Set([
      ...route(events, !selection.events.isEmpty).filter(
        ({ kind }) => kind !== "muxed" || eventsHaveMuxedIds(selection),
      ),
      ...route(calls, !selection.calls.isEmpty),
      ...route(hostFunctions, selection.hostFunctions.size > 0),
      ...route(operations, selection.operations.size > 0),
    ]);
    if (!selection.events.isEmpty) eventNeeds.add(selection, addresses, subscription);
    // The network fails every call that is addressed to a W address.
    const unreached = addresses?.filter(
      (address) => !reached.has(address) || (address.kind === "muxedContract" && !includeFailed),
    );
    for (const warning of selectorWarnings(subscription, selection, unreached))
      warnings.push({ subscriptionId: id, ...warning });
    for (const message of where?.mistakes ?? []) warnings.push({ subscriptionId: id, message, cannotMatch: true });
    for (const message of where?.doubts ?? []) warnings.push({ subscriptionId: id, message });
  };

  for (const subscription of subscriptions) {
    try {
      subscribe(subscription);
    } catch (error) {
      if (!(error instanceof InputError) || subscriptions.length === 1) throw error;
      throw new InputError(error.code, `${printable(subscription.id)}: ${error.message}`, {
        hint: error.hint,
        cause: error,
      });
    }
  }
  for (const selection of selections.all) {
    for (const name of [...selection.events.vocabulary, ...selection.calls.vocabulary]) vocabulary.add(name);
  }

  const transactions = !calls.isEmpty || !hostFunctions.isEmpty || !operations.isEmpty;
  const needs = { transactions, ...eventNeeds.needs };
  const eventsOf = (slice: LedgerSlice) => (needs.classicEvents ? slice.events : recordedEventsOf(slice));
  return {
    needs,
    warnings,
    decode(slice) {
      const block = { number: slice.sequence, timestamp: slice.closeTime };
      const delivery = new Delivery();
      const invoked = transactions
        ? matchTransactions(slice, { calls, hostFunctions, operations, vocabulary }, block, delivery)
        : [];
      const emitted = events.isEmpty
        ? []
        : matchEvents(eventsOf(slice), { routes: events, vocabulary }, block, delivery);
      if (needs.classicEvents) delivery.problems.push(...unknownFeesProblem(slice, events));
      // Envelopes are met in set order in a ledger and in apply order over getTransactions.
      const problems = delivery.problems.sort((a, b) => (a.id < b.id ? -1 : Number(a.id > b.id)));
      return { matches: invoked.concat(emitted), problems };
    },
  };
}

/** Throws for the first subscription that cannot match, among those that `isRefused` picks. */
export function assertCanMatch(
  { warnings }: Decoder,
  isRefused: (subscriptionId: string) => boolean = () => true,
): void {
  const mistake = warnings.find(({ cannotMatch, subscriptionId }) => cannotMatch && isRefused(subscriptionId));
  if (mistake) throw new InputError("cannot_match", mistake.message);
}
