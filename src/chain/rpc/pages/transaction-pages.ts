import type { LedgerSpan } from "../../ledger/history.js";
import { ledgerOfCursor, placeOf } from "../../ledger/ids.js";
import type { SorobanRpcClient } from "../client.js";
import type { Answer, PageParams, RpcTransaction } from "../methods.js";
import type { ReadOptions } from "../pool/pool.js";
import { type LedgerPage, PageAssembler, withPageSize } from "./ledger-page.js";

/** The ledger being read, and how many of its transactions have been. */
interface Position {
  readonly ledger: number;
  readonly order: number;
}

/** Every transaction of the span. The node's cursor is never sent back, since at the tip it runs backwards. */
export async function* transactionPages(
  client: SorobanRpcClient,
  { from, to }: LedgerSpan,
  options: ReadOptions = {},
): AsyncGenerator<LedgerPage<RpcTransaction>, void> {
  const assembler = new PageAssembler<RpcTransaction>();
  let at: Position = { ledger: from, order: 0 };
  while (at.ledger <= to) {
    const start = at;
    at = await withPageSize(client, "getTransactions", async (limit) => {
      const check = (page: Answer<"getTransactions">) => contradiction(page, start, limit);
      const call = { ...options, minLedger: start.ledger, hasCheaperForm: limit > 1, check };
      const answer = await client.getTransactions(pageAfter(start, limit), call);
      for (const item of answer.transactions) assembler.add(item, item.ledger, () => item.createdAt);
      return positionAfter(answer, start, limit);
    });
    if (at.ledger > start.ledger) yield assembler.take(Math.min(at.ledger - 1, to));
  }
}

function pageAfter({ ledger, order }: Position, limit: number): PageParams {
  if (order === 0) return { startLedger: ledger, pagination: { limit } };
  const cursor = (BigInt(ledger) << 32n) | (BigInt(order) << 12n) | 1n;
  return { pagination: { cursor: String(cursor), limit } };
}

function positionAfter(answer: Answer<"getTransactions">, start: Position, limit: number): Position {
  const last = answer.transactions.at(-1);
  const reached = last ? { ledger: last.ledger, order: last.applicationOrder } : start;
  if (answer.transactions.length >= limit) return reached;
  // A short page ends with the last ledger that the node walked, which its cursor names.
  const walked = ledgerOfCursor(answer.cursor) ?? 0;
  return walked >= reached.ledger ? { ledger: walked + 1, order: 0 } : reached;
}

function contradiction(answer: Answer<"getTransactions">, start: Position, limit: number): string | undefined {
  let at = start;
  for (const { ledger, applicationOrder: order } of answer.transactions) {
    const follows = ledger === at.ledger ? order === at.order + 1 : ledger > at.ledger && order === 1;
    if (!follows) return `transaction ${order} of ledger ${ledger} cannot follow ${at.order} of ledger ${at.ledger}`;
    at = { ledger, order };
  }
  if (!/^\d{1,19}$/.test(answer.cursor)) return "the cursor is not a number";
  const cursor = { ledger: ledgerOfCursor(answer.cursor) ?? 0, order: placeOf(answer.cursor).transaction };
  if (Math.max(at.ledger, cursor.ledger) > answer.latestLedger) return "the page runs past the node's own tip";
  if (cursor.order > (cursor.ledger === at.ledger ? at.order : 0)) {
    return `the cursor names transaction ${cursor.order} of ledger ${cursor.ledger}, which is not on the page`;
  }
  const short = answer.transactions.length < limit;
  if (short && cursor.ledger < answer.latestLedger && (cursor.order > 0 || cursor.ledger < at.ledger)) {
    return `the page is short, yet it stops in ledger ${cursor.ledger}, before the tip`;
  }
  return undefined;
}
