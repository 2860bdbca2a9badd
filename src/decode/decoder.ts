import { InputError } from "../base/errors.js";
import { printable } from "../base/printable.js";
import { joinNeeds, type SourceNeeds } from "../chain/feed/needs.js";
import type { LedgerSlice } from "../chain/ledger/views.js";
import { parseAddress } from "../chain/xdr/address.js";
import { filterCompiler } from "./filter-compiler.js";
import type { OccurrenceKind } from "./kinds/kind.js";
import { KINDS } from "./kinds/table.js";
import { Collector } from "./matching/collector.js";
import type { Occurrence } from "./occurrence.js";
import type { DecodeProblem } from "./problems.js";
import { Selections } from "./selection.js";
import { assertSelector } from "./selector.js";
import { selectorWarnings } from "./selector-warnings.js";
import type { Match, Subscription } from "./subscription.js";

const IN_REPORT_ORDER: readonly OccurrenceKind<Occurrence["kind"]>[] = KINDS.toSorted((a, b) => a.order - b.order);

interface Decoded {
  /** Kind by kind, and within a kind by position. */
  readonly matches: Match[];
  readonly problems: DecodeProblem[];
}

interface DecoderWarning {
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
  const compileWhere = await filterCompiler(subscriptions, networkPassphrase);
  const warnings: DecoderWarning[] = [];

  const compile = (subscription: Subscription) => {
    const {
      id,
      select = {},
      list,
      includeFailed = false,
      includeUnreadable = false,
      addressFormat: format = "strkey",
    } = subscription;
    if (format !== "strkey" && format !== "hex")
      throw new InputError("invalid_format", "addressFormat is strkey or hex");
    assertSelector(select);
    const selection = selections.of(subscription);
    const addresses = select.addresses?.map(parseAddress) ?? (list && []);
    const where = compileWhere(subscription, selection);
    const contractIds = new Set(select.addresses?.filter((address) => address.startsWith("C")));
    for (const warning of selectorWarnings(subscription, selection, addresses)) {
      warnings.push({ subscriptionId: id, ...warning });
    }
    for (const message of where?.mistakes ?? []) warnings.push({ subscriptionId: id, message, cannotMatch: true });
    for (const message of where?.doubts ?? []) warnings.push({ subscriptionId: id, message });
    return {
      selection,
      addresses,
      list,
      subscriber: { id, where, includeFailed, includeUnreadable, format, contractIds },
    };
  };

  const compiled = subscriptions.map((subscription) => {
    try {
      return compile(subscription);
    } catch (error) {
      if (!(error instanceof InputError) || subscriptions.length === 1) throw error;
      const message = `${printable(subscription.id)}: ${error.message}`;
      throw new InputError(error.code, message, { hint: error.hint, cause: error });
    }
  });

  const matchers = IN_REPORT_ORDER.flatMap((kind) => {
    const subscribed = compiled.flatMap((each) => {
      const selection = each.selection.kinds.get(kind);
      return selection ? { ...each, selection } : [];
    });
    return subscribed.length > 0 ? kind.createMatcher(subscribed) : [];
  });
  return {
    needs: joinNeeds(matchers.map(({ needs }) => needs)),
    warnings,
    decode(slice) {
      const collector = new Collector({ number: slice.sequence, timestamp: slice.closeTime });
      let matches: Match[] = [];
      for (const matcher of matchers) matches = matches.concat(matcher.match(slice, collector));
      // Envelopes are met in set order in a ledger and in apply order over getTransactions.
      const problems = collector.problems.sort((a, b) => (a.id < b.id ? -1 : Number(a.id > b.id)));
      return { matches, problems };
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
