import type { LedgerSpan } from "../../ledger/history.js";
import { transactionsSlice } from "../../ledger/transactions-slice.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import { transactionPages } from "../../rpc/pages/transaction-pages.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import type { PoolMember } from "../../rpc/pool/pool-member.js";
import { hasCode, RpcError } from "../../rpc/rpc-error.js";
import { type SourceBatch, wholeBatches } from "../batch.js";
import type { SourceNeeds } from "../needs.js";
import { requireClassicEvents } from "./classic-events.js";
import { readItems } from "./read-items.js";
import { WholeLedgers } from "./whole-ledgers.js";

/** How many ledgers have their classic events derived before getEvents is tried again. */
const DERIVED_LEDGERS = 256;

/**
 * Reads a span, or its first part, for a reader that needs the events of classic operations. Where only nodes without
 * them can serve it, it is read in a form that derives them. Whole ledgers come first: they are the smaller answer, and
 * always show a Soroban fee's charge and refund.
 */
export async function* readOrDerive(
  client: SorobanRpcClient,
  span: LedgerSpan,
  needs: SourceNeeds,
  options: ReadOptions,
): AsyncGenerator<SourceBatch, void> {
  let { from } = span;
  async function* tracked(batches: AsyncIterable<SourceBatch>) {
    for await (const batch of batches) {
      from = batch.through + 1;
      yield batch;
    }
  }

  const requireEvents = requireClassicEvents(client.pool, span, options.signal);
  const passedOver = new Set<PoolMember>();
  const vet = (member: PoolMember) =>
    requireEvents(member).catch((error: unknown) => {
      if (hasCode(error, "rpc_no_classic_events")) passedOver.add(member);
      throw error;
    });
  try {
    return yield* tracked(readItems(client, span, needs, { ...options, vet }));
  } catch (error) {
    // Whatever is wrong with the other nodes, one that was passed over may have the ledgers.
    if (passedOver.size === 0 || !(error instanceof RpcError)) throw error;
  }

  const to = Math.min(span.to, from + DERIVED_LEDGERS - 1);
  const nodes = [...passedOver];
  if (nodes.some((node) => !node.declinesLedgers)) {
    const ledgers = new WholeLedgers(client).read({ from, to }, { ...options, vet: requireLedgers });
    try {
      return yield* tracked(wholeBatches(ledgers, { from, to }, options.signal));
    } catch (error) {
      if (!(error instanceof RpcError) || !nodes.some((node) => node.declinesLedgers)) throw error;
    }
  }
  const passphrase = await client.networkPassphrase(options.signal);
  for await (const { through, ledgers } of transactionPages(client, { from, to }, options)) {
    yield { from, through, slices: ledgers.map((ledger) => transactionsSlice(ledger, ledger.items, passphrase)) };
    from = through + 1;
  }
}

async function requireLedgers({ name, declinesLedgers }: PoolMember): Promise<void> {
  if (!declinesLedgers) return;
  throw new RpcError("rpc_unavailable", `The endpoint "${name}" declines getLedgers`, { declined: true });
}
