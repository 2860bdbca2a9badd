import { z } from "zod";
import { base64, hex } from "../ledger/bytes.js";
import type { ClosedLedger, Landed } from "../ledger/history.js";
import { eventsOf, succeeded, toid } from "../ledger/read-meta.js";
import type { NodeView } from "./node-view.js";
import { internalError, invalidParams, invalidRequest, parseParams, text, uint32, zeroed } from "./rpc-error.js";

const MAX_LIMIT = 200;

const pageSchema = z.object({
  startLedger: uint32,
  pagination: zeroed(z.object({ cursor: text, limit: uint32 }), { cursor: "", limit: 0 }),
});

/** An archive node takes its datastore to start here, whatever it holds. */
const FIRST_LEDGER = 2;

const between = (oldest: number, { latest }: NodeView) =>
  `must be between the oldest ledger: ${oldest} and the latest ledger: ${latest.sequence} for this rpc instance`;

function readPage(view: NodeView, params: unknown, oldest = view.oldest.sequence) {
  const { startLedger, pagination } = parseParams(pageSchema, params);
  const { cursor, limit } = pagination;
  if (cursor && startLedger) {
    throw invalidRequest(`startLedger (${startLedger}) and cursor (${cursor}) cannot both be set`);
  }
  if (!cursor && (startLedger < oldest || startLedger > view.latest.sequence))
    throw invalidRequest(`start ledger (${startLedger}) ${between(oldest, view)}`);
  if (limit > MAX_LIMIT) throw invalidRequest(`limit must not exceed ${MAX_LIMIT}`);
  if (!/^\d{0,19}$/.test(cursor)) throw invalidParams(`strconv.ParseInt: parsing "${cursor}": invalid syntax`);
  return { startLedger, cursor: cursor ? BigInt(cursor) : undefined, limit: limit || 50 };
}

const served = <T>(view: NodeView, items: T[]) => (view.faults.inconsistentPage ? items.toSpliced(1, 1) : items);
const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);

/** One ledger that the datastore lacks fails the whole page. */
function assertStored(view: NodeView, sequence: number): void {
  const { from = 0, missing = [] } = view.faults.datastore ?? {};
  const stored = sequence >= Math.max(from, view.chain.history.oldest) && !missing.includes(sequence);
  if (stored || view.holds(sequence)) return;
  const cause = `ledger object containing sequence ${sequence} is missing: file does not exist`;
  throw internalError(`error fetching ledgers from datastore: ${cause}`);
}

export function getLedgers(view: NodeView, params: unknown) {
  const oldest = view.faults.datastore ? FIRST_LEDGER : view.oldest.sequence;
  const { startLedger, cursor, limit } = readPage(view, params, oldest);
  const start = cursor === undefined ? startLedger : Number(cursor) + 1;
  if (start < oldest || start > view.latest.sequence) {
    throw invalidParams(`cursor ('${cursor}') ${between(oldest, view)}`);
  }
  const last = Math.min(start + limit - 1, view.latest.sequence);
  const ledgers = Array.from({ length: last - start + 1 }, (_, offset) => {
    assertStored(view, start + offset);
    const { hash, sequence, closeTime, bytes, meta } = view.ledger(start + offset);
    const metadataXdr = base64(view.meta(sequence, bytes));
    return {
      hash,
      sequence,
      ledgerCloseTime: String(closeTime),
      headerXdr: base64(meta.value.ledgerHeader),
      metadataXdr,
    };
  });
  return { ledgers: served(view, ledgers), ...view.range(Number), cursor: String(last) };
}

function describe(view: NodeView, ledger: ClosedLedger, { envelope, processed, order }: Landed) {
  const { fees, operations, diagnosticEvents } = eventsOf(processed.txApplyProcessing);
  return {
    status: succeeded(processed) ? "SUCCESS" : "FAILED",
    txHash: hex(processed.result.transactionHash.value),
    applicationOrder: order,
    feeBump: envelope.type === "envelopeTypeTxFeeBump",
    envelopeXdr: base64(envelope),
    resultXdr: base64(processed.result.result),
    resultMetaXdr: base64(view.meta(ledger.sequence, processed.txApplyProcessing.toXdr())),
    diagnosticEventsXdr: unlessEmpty(diagnosticEvents.map(base64)),
    events: {
      transactionEventsXdr: unlessEmpty(fees.map(base64)),
      contractEventsXdr: unlessEmpty(operations.map((events) => events.map(base64))),
    },
    ledger: ledger.sequence,
    createdAt: ledger.closeTime,
  };
}

export function getTransactions(view: NodeView, params: unknown) {
  const { startLedger, cursor: sent, limit } = readPage(view, Array.isArray(params) ? byName(params) : params);
  const start = sent === undefined ? startLedger : Number(sent >> 32n);
  const seen = Number(((sent ?? 0n) >> 12n) & 0xfffffn);
  if (start < view.oldest.sequence) throw invalidParams(`database does not contain metadata for ledger: ${start}`);
  const transactions: ReturnType<typeof describe>[] = [];
  // As on real nodes, this stays 0 if no ledger is walked, and falls back to a ledger's start if it has nothing new.
  let cursor = 0n;
  for (let sequence = start; sequence <= view.latest.sequence && transactions.length < limit; sequence++) {
    const ledger = view.ledger(sequence);
    const taken = ledger.transactions.slice(sequence === start ? seen : 0).slice(0, limit - transactions.length);
    transactions.push(...taken.map((landed) => describe(view, ledger, landed)));
    cursor = toid(sequence, taken.at(-1)?.order ?? 0, 1);
  }
  if (view.faults.cursorBugs === false && sent !== undefined && cursor < sent) cursor = sent;
  return {
    transactions: served(view, transactions),
    latestLedger: view.latest.sequence,
    latestLedgerCloseTimestamp: view.latest.closeTime,
    oldestLedger: view.oldest.sequence,
    oldestLedgerCloseTimestamp: view.oldest.closeTime,
    cursor: String(cursor),
  };
}

const byName = ([startLedger, pagination, xdrFormat]: unknown[]) => ({ startLedger, pagination, xdrFormat });
const hashSchema = z.object({ hash: text });

export function getTransaction(view: NodeView, params: unknown) {
  const { hash } = parseParams(hashSchema, params);
  if (hash.length !== 64) throw invalidParams(`unexpected hash length (${hash.length})`);
  if (!/^[\da-f]+$/i.test(hash)) throw invalidParams("incorrect hash: encoding/hex: invalid byte");
  const place = view.chain.history.place(hash.toLowerCase());
  const ledger = place && view.holds(place.sequence) ? view.ledger(place.sequence) : undefined;
  const landed = place && ledger?.transactions[place.index];
  const found =
    ledger && landed
      ? describe(view, ledger, landed)
      : { status: "NOT_FOUND", applicationOrder: 0, feeBump: false, events: {}, ledger: 0, createdAt: 0 };
  return { ...view.range(String), ...found, txHash: hash, createdAt: String(found.createdAt) };
}
