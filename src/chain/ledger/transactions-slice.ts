import type { RpcTransaction } from "../rpc/methods.js";
import { XdrError } from "../xdr/walk.js";
import { type DerivedEvents, deriveEvents } from "./derive/derive-events.js";
import { FeesFromMeta } from "./derive/fees-from-meta.js";
import { undecodableLedger } from "./pairing.js";
import { readTransactions } from "./rpc-slice.js";
import type { EventView, LedgerSlice, LedgerStamp } from "./views.js";

/** All of one ledger's items from getTransactions, with the events that the whole ledger would give. */
export function transactionsSlice(
  { sequence, closeTime }: LedgerStamp,
  items: readonly RpcTransaction[],
  networkPassphrase: string,
): LedgerSlice {
  const { transactions, meta } = readTransactions(sequence, items);

  function recordedEvents(): EventView[] {
    try {
      return meta().all();
    } catch (error) {
      throw error instanceof XdrError ? undecodableLedger(sequence, error.message, error) : error;
    }
  }

  function derive(): DerivedEvents {
    const recorded = recordedEvents();
    // A ledger's pages may come from two nodes, of which only one has the events.
    const allHaveFees = transactions.every(({ events }) => events.some(({ operation }) => operation === undefined));
    if (allHaveFees) return { events: recorded, unknownFees: [] };
    const fees = new FeesFromMeta(transactions);
    return deriveEvents({ sequence, networkPassphrase, transactions, sorobanFees: (one) => fees.of(one) });
  }

  let derived: DerivedEvents | undefined;
  return {
    sequence,
    closeTime,
    transactions,
    get recordedEvents() {
      return recordedEvents();
    },
    get events() {
      derived ??= derive();
      return derived.events;
    },
    get unknownFees() {
      derived ??= derive();
      return derived.unknownFees;
    },
  };
}
