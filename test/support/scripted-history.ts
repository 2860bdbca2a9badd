import { SiderealError } from "../../src/base/errors.js";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { buildLedger, testPassphrase } from "./ledgers.js";

/**
 * A LedgerHistory that holds the transactions of `script`, by sequence, and is empty elsewhere, so it can be long.
 * Like an RPC node, it leaves ledgers without transactions out of `transactions`.
 */
export function scriptedHistory(script = {}, { first = 2, last = 200, missing = [], closeTime = (n) => n * 5 } = {}) {
  const built = new Map();
  const history = {
    last,
    /** Ledgers looked at, in any way. */
    reads: 0,
    hashAt: (sequence, index = 0) => view(sequence).transactions[index].hash,
    networkPassphrase: async () => testPassphrase,
    bounds: async () => ({ oldest: read(first), latest: read(history.last) }),
    stamp: async (sequence) => read(sequence),
    async *ledgers({ from, to }) {
      for (let sequence = from; sequence <= to; sequence++) {
        const stamp = read(sequence);
        yield script[sequence] ? view(sequence) : { ...stamp, envelopes: [], transactions: [], events: [] };
      }
    },
    async *transactions(span) {
      for await (const ledger of history.ledgers(span)) if (ledger.transactions.length > 0) yield ledger;
    },
  };
  function read(sequence) {
    history.reads++;
    if (sequence < first || sequence > history.last || missing.includes(sequence)) {
      throw new SiderealError("ledger_missing", `Ledger ${sequence} is missing`);
    }
    return { sequence, closeTime: closeTime(sequence) };
  }
  function view(sequence) {
    if (!built.has(sequence)) {
      const { bytes } = buildLedger({ sequence, closeTime: closeTime(sequence), transactions: script[sequence] });
      built.set(sequence, readLedger(bytes, testPassphrase));
    }
    return built.get(sequence);
  }
  return history;
}
