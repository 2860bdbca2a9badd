import { z } from "zod";
import type { Faults, RpcRequest } from "./faults.js";
import { SCAN_LEDGERS } from "./get-events.js";

const TIMED_OUT = { code: -32001, message: "[-32001] request exceeded processing limit threshold" };
const WAYS = { error: { error: TIMED_OUT }, gateway: { httpError: 504 }, hang: { hang: true } };

const pagedRead = z.object({
  startLedger: z.number().default(0),
  endLedger: z.number().optional(),
  filters: z
    .array(z.object({ contractIds: z.array(z.unknown()).nullish(), topics: z.array(z.unknown()).nullish() }))
    .nullish(),
  pagination: z.object({ limit: z.number().default(0) }).nullish(),
});

/** The fault by which a request times out, if it asks for more than a slow node gets done in time. */
export function timeoutOf({ slow }: Faults, { method, params }: RpcRequest): Faults {
  const read = pagedRead.safeParse(params).data;
  if (!slow || !read) return {};
  const { pageOver = Infinity, scanOver = Infinity, topicsAlone = false, as = "error" } = slow;
  const { startLedger, endLedger, filters, pagination } = read;
  // A page that follows a cursor has no end ledger.
  const scanned = endLedger === undefined ? SCAN_LEDGERS : endLedger - startLedger;
  const byTopicAlone = filters?.some(({ contractIds, topics }) => topics?.length && !contractIds?.length);
  const slowScan = method === "getEvents" && (scanned > scanOver || (topicsAlone && byTopicAlone));
  return slowScan || (pagination?.limit ?? 0) > pageOver ? WAYS[as] : {};
}
