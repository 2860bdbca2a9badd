import type { LedgerSpan } from "../../ledger/history.js";
import { transactionsSlice } from "../../ledger/transactions-slice.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import { transactionPages } from "../../rpc/pages/transaction-pages.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import type { PoolMember } from "../../rpc/pool/pool-member.js";
import { RpcError } from "../../rpc/rpc-error.js";
import { type SourceBatch, wholeBatches } from "../batch.js";
import { WholeLedgers } from "./whole-ledgers.js";

/**
 * Reads a span that only these nodes without classic events can serve, in a form that derives the events. Whole ledgers
 * come first: they are the smaller answer, and always show a Soroban fee's charge and refund.
 */
export async function* readDerived(
  client: SorobanRpcClient,
  span: LedgerSpan,
  nodes: readonly PoolMember[],
  options: ReadOptions,
): AsyncGenerator<SourceBatch, void> {
  let { from } = span;
  if (nodes.some((node) => !node.declinesLedgers)) {
    const ledgers = new WholeLedgers(client).read(span, { ...options, vet: requireLedgers });
    try {
      for await (const batch of wholeBatches(ledgers, span, options.signal)) {
        from = batch.through + 1;
        yield batch;
      }
      return;
    } catch (error) {
      if (!(error instanceof RpcError) || !nodes.some((node) => node.declinesLedgers)) throw error;
    }
  }
  const passphrase = await client.networkPassphrase(options.signal);
  for await (const { through, ledgers } of transactionPages(client, { from, to: span.to }, options)) {
    yield { from, through, slices: ledgers.map((ledger) => transactionsSlice(ledger, ledger.items, passphrase)) };
    from = through + 1;
  }
}

async function requireLedgers({ name, declinesLedgers }: PoolMember): Promise<void> {
  if (!declinesLedgers) return;
  throw new RpcError("rpc_unavailable", `The endpoint "${name}" declines getLedgers`, { declined: true });
}
