import { indexSuffix } from "../../chain/ledger/ids.js";
import { Outcome } from "../../chain/ledger/payments/outcome.js";
import type { Party, PaymentView } from "../../chain/ledger/payments/payment.js";
import { PaymentFinder } from "../../chain/ledger/payments/payment-finder.js";
import type { LedgerSlice, OperationView } from "../../chain/ledger/views.js";
import { type AddressKind, addressToXdr } from "../../chain/xdr/address.js";
import type { Matcher } from "../kinds/kind.js";
import { ACCOUNT_KINDS, AddressIndex, type Subscribed, type SubscriberGroup } from "../matching/address-index.js";
import type { Collector } from "../matching/collector.js";
import { EnvelopeMatches, matchEnvelopes } from "../matching/match-envelopes.js";
import { paymentNeeds } from "./payment-needs.js";
import { paymentReading } from "./payment-record.js";
import type { SelectedPayments } from "./selected-payments.js";

export const PARTY_KINDS: readonly AddressKind[] = ["contract", "muxedContract", ...ACCOUNT_KINDS];

type Index = AddressIndex<SelectedPayments>;
type Groups = readonly SubscriberGroup<SelectedPayments>[];
type Envelope = EnvelopeMatches<"payment">;

const NO_BYTES = Buffer.alloc(0);

const namingOf = (index: number) => ({ kind: "payment", idSuffix: `${indexSuffix(index)}-pay` }) as const;
const FIRST_PAYMENT = namingOf(0);

/** Those who list the party, and those who list nobody. */
function groupsOf(index: Index, party: Party | undefined): Groups {
  if (party?.kind !== "contract") {
    const everywhere = index.forContract(NO_BYTES, -1);
    return party && index.hasAccounts ? index.forParties(party.bytes, [party], everywhere) : everywhere;
  }
  const { bytes, keyAt, idAt } = party;
  if (idAt === undefined) return index.forContract(bytes, keyAt);
  const payload = Buffer.concat([bytes.subarray(keyAt, keyAt + 32), bytes.subarray(idAt, idAt + 8)]);
  return index.forCallee(addressToXdr({ kind: "muxedContract", payload }), 0);
}

/** A payment between two of a subscriber's addresses is still one payment. */
function union(first: Groups, second: Groups): Groups {
  if (first.length === 0 || second.length === 0) return first.length === 0 ? second : first;
  const seen = new Set(first.flatMap(({ subscribers }) => subscribers));
  const others = second.map((group) => ({ ...group, subscribers: group.subscribers.filter((it) => !seen.has(it)) }));
  return first.concat(others);
}

export class PaymentMatcher implements Matcher<"payment"> {
  readonly needs: Matcher["needs"];
  /** Those who list no addresses are among the recipients alone. */
  private readonly recipients: Index;
  private readonly senders: Index;
  private readonly finder: PaymentFinder;

  constructor(subscribed: readonly Subscribed<SelectedPayments>[]) {
    const incoming = subscribed.filter(({ selection }) => selection.direction !== "out");
    const outgoing = subscribed.filter(({ selection, addresses }) => addresses && selection.direction !== "in");
    this.recipients = new AddressIndex(incoming, PARTY_KINDS);
    this.senders = new AddressIndex(outgoing, PARTY_KINDS);
    this.finder = new PaymentFinder(subscribed[0]?.selection.networkPassphrase ?? "");
    this.needs = this.recipients.isEmpty && this.senders.isEmpty ? {} : paymentNeeds(subscribed);
  }

  match(slice: LedgerSlice, collector: Collector) {
    if (!this.needs.transactions) return [];
    let outcome: Outcome | undefined;
    return matchEnvelopes(slice, collector, FIRST_PAYMENT, (operation, envelope) => {
      if (outcome?.envelope !== envelope.envelope) outcome = new Outcome(envelope.envelope);
      try {
        for (const view of this.finder.in(operation, outcome)) this.matchPayment(view, operation, envelope);
      } catch (error) {
        collector.undecodable(envelope.idOf(operation), error);
      }
    });
  }

  private matchPayment(view: PaymentView, operation: OperationView, envelope: Envelope): void {
    const ofParties = union(groupsOf(this.recipients, view.recipient), groupsOf(this.senders, view.sender));
    const token = ofParties.length > 0 && view.token();
    if (!token) return;
    const groups = ofParties.filter(({ selection }) => selection.tokens?.has(token.contractId) ?? true);
    const payment = groups.length > 0 && view.read();
    if (!payment) return;
    // An operation can make several payments, and each has an id of its own.
    const { index } = view;
    const own = index === 0 ? envelope : new EnvelopeMatches(envelope.envelope, envelope.collector, namingOf(index));
    for (const group of groups) own.offer(group, operation, (format) => paymentReading(payment, token, format));
    if (own !== envelope) for (const match of own.matches) envelope.matches.push(match);
  }
}
