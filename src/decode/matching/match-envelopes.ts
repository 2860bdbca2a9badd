// The walk over a ledger's operations, for the kinds whose occurrences are read from what was signed.
import { errorOf, type TransactionError } from "../../chain/ledger/calls/transaction-error.js";
import { baseAccountAt } from "../../chain/ledger/envelope.js";
import { toid } from "../../chain/ledger/ids.js";
import type { EnvelopeView, LedgerSlice, OperationView } from "../../chain/ledger/views.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { type ErrorNamer, txErrorOf } from "../calls/error-names.js";
import type { MatchOf, OccurrenceOf } from "../kinds/record.js";
import type { SubscriberGroup } from "./address-index.js";
import type { Collector } from "./collector.js";

/** The members of an occurrence that its kind reads from the operation. */
export type Reading = Pick<OccurrenceOf, "name" | "schema" | "address" | "args" | "result" | "caller" | "depth">;

interface Naming<Kind> {
  readonly kind: Kind;
  /** What follows the operation's TOID in an id. */
  readonly idSuffix: string;
}

interface OfferOptions {
  /** What follows the operation's id, where it has several occurrences of the kind. */
  readonly idSuffix?: string;
  /** Names a contract's own error. */
  readonly nameError?: ErrorNamer;
}

/** The matches of one envelope. It is hashed, to find its result, only once an address and a name have matched. */
export class EnvelopeMatches<Kind extends string> {
  readonly matches: MatchOf<Kind>[] = [];
  private tx?: Partial<Record<AddressFormat, OccurrenceOf["tx"]>>;
  private failure?: { readonly error: TransactionError | undefined };

  constructor(
    readonly envelope: EnvelopeView,
    readonly collector: Collector,
    private readonly naming: Naming<Kind>,
  ) {}

  get failed(): boolean {
    return this.envelope.transaction.status === "FAILED";
  }

  get error(): TransactionError | undefined {
    if (!this.failed) return undefined;
    this.failure ??= { error: errorOf(this.envelope.transaction) };
    return this.failure.error;
  }

  idOf({ index }: OperationView, suffix = ""): string {
    const place = toid(this.collector.block.number, this.envelope.transaction.order, index);
    // A sum of strings is left in pieces, and costs more to read than this does to join.
    return [place, this.naming.idSuffix + suffix].join("");
  }

  offer(
    group: SubscriberGroup,
    operation: OperationView,
    read: (format: AddressFormat) => Reading | undefined,
    { idSuffix = "", nameError }: OfferOptions = {},
  ): void {
    const { failed, collector } = this;
    const { kind } = this.naming;
    const complete = (format: AddressFormat): OccurrenceOf<Kind> | undefined => {
      const reading = read(format);
      if (!reading) return undefined;
      const id = this.idOf(operation, idSuffix);
      const tx = this.withErrorName(this.txIn(format), nameError);
      const { name, schema, address, args } = reading;
      // Most occurrences are operations, and a spread would make them slower to build.
      if (!("result" in reading)) return { id, kind, name, schema, address, args, block: collector.block, tx };
      return { id, kind, ...reading, block: collector.block, tx };
    };
    try {
      collector.offer(group, failed, complete, this.matches);
    } catch (error) {
      collector.undecodable(this.idOf(operation, idSuffix), error);
    }
  }

  private txIn(format: AddressFormat): OccurrenceOf["tx"] {
    this.tx ??= {};
    const known = this.tx[format];
    if (known) return known;
    const { bytes, sourceAt, feeSourceAt, memo, transaction } = this.envelope;
    const source = baseAccountAt(bytes, sourceAt, format);
    const feeSource = feeSourceAt === sourceAt ? source : baseAccountAt(bytes, feeSourceAt, format);
    const { hash, status } = transaction;
    const error = this.error && txErrorOf(this.error, format);
    const tx = error ? { hash, status, source, feeSource, memo, error } : { hash, status, source, feeSource, memo };
    this.tx[format] = tx;
    return tx;
  }

  /** What a contract's own error is called depends on the specs of whoever asks. */
  private withErrorName(tx: OccurrenceOf["tx"], nameError: ErrorNamer | undefined): OccurrenceOf["tx"] {
    if (tx.error?.type !== "contract" || !this.error) return tx;
    return { ...tx, error: { ...tx.error, name: nameError?.(this.error) ?? null } };
  }
}

function envelopesOf(slice: LedgerSlice, collector: Collector): readonly EnvelopeView[] {
  if (slice.envelopes) return slice.envelopes;
  return slice.transactions.flatMap((transaction) => {
    try {
      return transaction.envelope;
    } catch (error) {
      collector.undecodable(`${toid(slice.sequence, transaction.order, 0)}-tx`, error);
      return [];
    }
  });
}

/**
 * Shows `visit` each operation of a slice, and returns the matches of what it offered, in apply order. With `places`, it
 * may pass over the envelopes that hold none of them.
 */
export function matchEnvelopes<Kind extends string>(
  slice: LedgerSlice,
  collector: Collector,
  naming: Naming<Kind>,
  visit: (operation: OperationView, envelope: EnvelopeMatches<Kind>) => void,
  places?: readonly number[],
): MatchOf<Kind>[] {
  const matched: EnvelopeMatches<Kind>[] = [];
  for (const envelope of (places && slice.search?.envelopesAt(places)) ?? envelopesOf(slice, collector)) {
    const found = new EnvelopeMatches(envelope, collector, naming);
    for (const operation of envelope.operations) visit(operation, found);
    if (found.matches.length > 0) matched.push(found);
  }
  matched.sort((a, b) => a.envelope.transaction.order - b.envelope.transaction.order);
  const matches: MatchOf<Kind>[] = [];
  for (const found of matched) for (const match of found.matches) matches.push(match);
  return matches;
}
