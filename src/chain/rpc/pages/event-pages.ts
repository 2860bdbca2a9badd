import type { LedgerSpan } from "../../ledger/history.js";
import { ledgerOfCursor } from "../../ledger/ids.js";
import type { SorobanRpcClient } from "../client.js";
import type { Answer, EventFilter, EventParams, RpcEvent } from "../methods.js";
import type { ReadOptions } from "../pool/pool.js";
import { EventQuery } from "./event-query.js";
import { type LedgerPage, PageAssembler } from "./ledger-page.js";

/** How a cursor ends when the node has scanned its ledger to the end. */
const END_OF_LEDGER = "-4294967295";

export function closeTimeOf(event: RpcEvent): number {
  return Math.floor(Date.parse(event.ledgerClosedAt) / 1000);
}

/** The cheapest getEvents that there is: with no filter, the node stops at the first event that it meets. */
export function firstEventOf({ from, to }: LedgerSpan): EventParams {
  return { startLedger: from, endLedger: to + 1, pagination: { limit: 1 } };
}

/**
 * Every event of the span that passes the filters, and others too where the nodes are too slow to filter. Only a cursor
 * proves a ledger complete, never a short page.
 */
export async function* eventPages(
  client: SorobanRpcClient,
  { from, to }: LedgerSpan,
  filters: readonly EventFilter[],
  options: ReadOptions = {},
): AsyncGenerator<LedgerPage<RpcEvent>, void> {
  const assembler = new PageAssembler<RpcEvent>();
  let next = from;
  let cursor: string | undefined;
  while (next <= to) {
    const startLedger = next;
    const inside = cursor === undefined ? undefined : { cursor, eventsRead: assembler.size };
    const query = new EventQuery(client.pool.allowances, { from: startLedger, to, inside }, filters);
    const check = (page: Answer<"getEvents">) => contradiction(page, startLedger, query.cursor, query.limit);
    let answer: Answer<"getEvents">;
    try {
      const { params, hasCheaperForm } = query;
      answer = await client.getEvents(params, { ...options, minLedger: startLedger, hasCheaperForm, check });
    } catch (error) {
      query.failed(error);
      continue;
    }
    query.succeeded();
    if (answer.oldestLedger === startLedger) {
      // The node checks its range and scans in two reads, and can drop its oldest ledger between them.
      await client.getEvents(firstEventOf({ from: startLedger, to: startLedger }), options);
    }
    if (query.cursor === undefined) assembler.clear();
    for (const event of answer.events) assembler.add(event, event.ledger, () => closeTimeOf(event));
    const complete = answer.cursor.endsWith(END_OF_LEDGER);
    next = (ledgerOfCursor(answer.cursor) ?? 0) + (complete ? 1 : 0);
    cursor = complete ? undefined : answer.cursor;
    // Pages that follow a cursor have no end ledger.
    if (next > startLedger) yield assembler.take(Math.min(next - 1, to));
  }
}

function contradiction(
  { events, cursor, latestLedger }: Answer<"getEvents">,
  startLedger: number,
  after: string | undefined,
  limit: number,
): string | undefined {
  let previous = after ?? "";
  for (const { id, ledger } of events) {
    if (id <= previous) return `event ${id} cannot follow ${previous}`;
    if (ledger !== ledgerOfCursor(id)) return `event ${id} is said to be in ledger ${ledger}`;
    if (ledger < startLedger) return `event ${id} is from before ledger ${startLedger}`;
    previous = id;
  }
  const reached = ledgerOfCursor(cursor) ?? 0;
  if (reached > latestLedger) return "the cursor runs past the node's own tip";
  if (reached < startLedger || cursor < previous) return `the cursor ${cursor} points backwards`;
  const wellEnded = cursor.endsWith(END_OF_LEDGER) ? events.length < limit : cursor === events.at(-1)?.id;
  return wellEnded ? undefined : `the cursor ${cursor} does not fit a page of ${events.length} events`;
}
