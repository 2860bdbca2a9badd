import type { SourceBatch } from "../chain/feed/batch.js";
import { type FollowOptions, followLedgers } from "../chain/feed/follow-ledgers.js";
import { TRANSACTIONS_ONLY } from "../chain/feed/needs.js";
import type { ActivityReader } from "./reader.js";

/** A verdict over a lost ledger would be wrong and look right, so a gap ends the reading. */
export function followTransactions(options: Omit<FollowOptions, "needs">): AsyncIterable<SourceBatch> {
  return followLedgers({ ...options, needs: TRANSACTIONS_ONLY, onGap: "halt" });
}

/** Lets a backfill read an RPC pool, waiting out rate limits and short outages. */
export function rpcReader(options: Pick<FollowOptions, "client" | "archive" | "logger">): ActivityReader {
  return {
    networkPassphrase: (signal) => options.client.networkPassphrase(signal),
    async *transactions(span, signal) {
      for await (const { slices } of followTransactions({ ...options, ...span, signal })) yield* slices;
    },
  };
}
