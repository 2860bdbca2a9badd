import { expect } from "vitest";
import { followLedgers } from "../../src/chain/feed/follow-ledgers.js";

/** Reads from the test's first ledger to the present tip, unless told otherwise, and checks that the batches join up. */
export async function read(network, options) {
  const { sandbox, clock, first } = network;
  const { from = first, to = sandbox.latest.sequence, client = network.connect() } = options;
  const batches = [];
  const troubles = [];
  const onTrouble = (error) => troubles.push(error?.code);
  for await (const batch of followLedgers({ clock, onTrouble, ...options, from, to, client })) {
    expect(batch.from).toBe((batches.at(-1)?.through ?? from - 1) + 1);
    expect(batch.slices.filter(({ sequence }) => sequence < batch.from || sequence > batch.through)).toEqual([]);
    batches.push(batch);
  }
  expect(batches.at(-1).through).toBe(to);
  const slices = batches.flatMap((batch) => batch.slices);
  return {
    batches,
    troubles,
    slices,
    gaps: batches.flatMap(({ gap }) => gap ?? []),
    events: slices
      .flatMap((slice) =>
        slice.events.filter(({ contractId }) => contractId === network.contract).map(({ txHash }) => txHash),
      )
      .sort(),
    transactions: slices.flatMap((slice) => slice.transactions.map(({ hash }) => hash)).sort(),
  };
}

/** Closes one ledger for each count, and gives the transactions' hashes. */
export async function traffic(network, counts) {
  const hashes: string[] = [];
  for (const count of counts) hashes.push(...(await network.ping(count)));
  return hashes.sort();
}

export const paramsOf = (node, name) =>
  node.requests.filter(({ method }) => method === name).map(({ params }) => params);
