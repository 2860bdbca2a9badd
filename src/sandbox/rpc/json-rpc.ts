import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import type { Faults, RpcRequest } from "./faults.js";
import { getEvents } from "./get-events.js";
import { getLedgers, getTransaction, getTransactions } from "./get-history.js";
import { getLedgerEntries } from "./get-ledger-entries.js";
import { getFeeStats, getHealth, getLatestLedger, getNetwork, getVersionInfo } from "./get-status.js";
import type { NodeView } from "./node-view.js";
import { badParameters, INVALID_REQUEST, internalError, invalidRequest, RpcError } from "./rpc-error.js";
import { sendTransaction, simulateTransaction } from "./transactions.js";

/** An HTTP answer. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const methods = new Map<string, (view: NodeView, params: unknown) => unknown>(
  Object.entries({
    getEvents,
    getFeeStats,
    getHealth,
    getLatestLedger,
    getLedgerEntries,
    getLedgers,
    getNetwork,
    getTransaction,
    getTransactions,
    getVersionInfo,
    sendTransaction,
    simulateTransaction,
  }),
);

export const callSchema = z.object({
  jsonrpc: z.literal("2.0"),
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string().min(1),
  params: z.unknown().optional(),
});

export const INVALID_CALL = { jsonrpc: "2.0", id: null, error: { code: INVALID_REQUEST, message: "invalid request" } };

export const plainReply = (status: number, body: string, headers: Record<string, string> = {}): Reply => ({
  status,
  headers: { "content-type": "text/plain; charset=utf-8", ...headers },
  body,
});

export const jsonReply = (status: number, value: unknown): Reply => ({
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify(value),
});

/** What a proxy in front of the node says in its place. */
export function proxyReply({ rateLimit, quotaSpent, httpError }: Faults, id: unknown): Reply | undefined {
  if (rateLimit) {
    const { retryAfter, code } = rateLimit;
    const headers: Record<string, string> = retryAfter === undefined ? {} : { "retry-after": String(retryAfter) };
    if (code === undefined) return plainReply(429, "Too Many Requests\n", headers);
    const reply = jsonReply(200, { jsonrpc: "2.0", id, error: { code, message: "limit exceeded" } });
    return { ...reply, headers: { ...reply.headers, ...headers } };
  }
  if (quotaSpent) return jsonReply(403, { message: "The monthly quota of this key is spent" });
  if (!httpError) return undefined;
  return plainReply(httpError, `<html><body><h1>${httpError}</h1></body></html>\n`, { "content-type": "text/html" });
}

/** The `result` or `error` member of a call's answer. */
export async function answer(view: NodeView, { method, params }: RpcRequest): Promise<object> {
  const { result, error } = view.faults;
  if (error) return { error };
  if (result !== undefined) return { result };
  try {
    if (params != null && typeof params !== "object") throw invalidRequest("parameters must be array or object");
    const run = methods.get(method);
    if (!run) throw new RpcError(-32601, "method not found", method);
    // Only getTransactions takes its parameters by position.
    if (Array.isArray(params) && (method !== "getTransactions" || params.length === 0)) {
      throw badParameters(`${method} cannot take an array of ${params.length} parameters`);
    }
    return { result: await run(view, params) };
  } catch (thrown) {
    const { code, message, data } = thrown instanceof RpcError ? thrown : internalError(messageOf(thrown));
    return { error: { code, message, data } };
  }
}
