import { xdr } from "@stellar/stellar-sdk";
import { ExportReader } from "../../src/chain/exports/export-reader.js";
import { MemoryExportSource } from "../../src/chain/exports/sources/memory-source.js";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { emitter } from "../../src/sandbox/index.js";
import { testSandbox } from "./sandbox.js";
import { virtualClock } from "./virtual-clock.js";

export const NOTHING = { transactions: false, events: [], classicEvents: false };
export const TRANSACTIONS = { ...NOTHING, transactions: true };
export const EVERYTHING = { transactions: true, events: [{}], classicEvents: true };

export const sequences = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** A sandbox that is reached in memory, on a clock that does not wait. Its gateway may decline getLedgers. */
export async function testNetwork({ declinesLedgers = false, ...options } = {}) {
  const sandbox = await testSandbox({ startLedger: 1_000, ...options });
  const clock = virtualClock();
  const contract = sandbox.deploy(emitter);
  const payers = [sandbox.createAccount(), sandbox.createAccount(), sandbox.createAccount()];
  return {
    sandbox,
    clock,
    contract,
    payers,
    pings: { ...NOTHING, events: [{ contractIds: [contract] }] },
    /** The first ledger that a test closes. */
    first: sandbox.latest.sequence + 1,
    /** A client over these nodes, which it names a, b and so on. */
    connect: (nodes = [sandbox.node], more = {}) => {
      const endpoints = nodes.map((node, index) => ({ name: "abcdef"[index], url: node.url }));
      const fetch = async (url, init) =>
        declinesLedgers && JSON.parse(init.body).method === "getLedgers"
          ? new Response("Not on your plan", { status: 403 })
          : nodes.find((node) => new URL(node.url).href === url).fetch(url, init);
      return new SorobanRpcClient({ endpoints, clock, fetch, ...more });
    },
    /** An export of these ledgers. */
    archive: (from, to, networkPassphrase = sandbox.networkPassphrase) => {
      const ledgers = sequences(from, to).map((sequence) => sandbox.ledgerXdr(sequence));
      return new ExportReader(new MemoryExportSource(ledgers, { networkPassphrase }));
    },
    /** Closes a ledger with this many events of the contract, and gives their transactions' hashes. */
    ping: async (count = 1) => {
      const hashes: string[] = [];
      for (let n = 0; n < count; n++)
        hashes.push(await sandbox.emit(contract, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(n)));
      await sandbox.closeLedger();
      return hashes;
    },
  };
}
