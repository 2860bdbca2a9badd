import assert from "node:assert/strict";
import { startSandbox } from "../../dist/sandbox/index.js";
import { serve } from "./loopback.js";
import { CYCLE, closeTimeOf, FIRST, ORIGINALS, PASSPHRASE } from "./mainnet-store.js";
import { lazy } from "./scratch.js";

/** For each ledger of the corpus, its getTransactions items as JSON that lacks the ledger, the time and the last brace. */
const recordedItems = lazy(async () => {
  const sandbox = await startSandbox({ replay: [ORIGINALS] });
  const startLedger = sandbox.latest.sequence - CYCLE + 1;
  const ledgers: Buffer[][] = Array.from({ length: CYCLE }, () => []);
  for (let params: object = { startLedger, pagination: { limit: 200 } }; ; ) {
    const { body } = await sandbox.node.handle(
      JSON.stringify({ jsonrpc: "2.0", id: 1, method: "getTransactions", params }),
    );
    const { transactions, cursor } = JSON.parse(body).result;
    for (const { ledger, createdAt: _time, ...item } of transactions) {
      ledgers[ledger - startLedger]!.push(Buffer.from(JSON.stringify(item).slice(0, -1)));
    }
    if (transactions.length < 200) break;
    params = { pagination: { cursor, limit: 200 } };
  }
  await sandbox.stop();
  return ledgers;
});

const NO_SUCH_METHOD = { code: -32601, message: "method not found" };

interface Page {
  startLedger?: number;
  pagination: { cursor?: string; limit: number };
}

/**
 * Serves the store's ledgers over getTransactions. The sandbox could, but it encodes each answer afresh, and the
 * client would spend the run waiting for it. The chain stands just before the first ledger until `closeLedgers`.
 */
export async function startMainnetNode() {
  const ledgers = await recordedItems();
  const oldest = FIRST - 1;
  let latest = oldest;

  function getTransactions({ startLedger = 0, pagination: { cursor, limit } }: Page): Buffer[] {
    let sequence = cursor ? Number(BigInt(cursor) >> 32n) : startLedger;
    let order = cursor ? Number((BigInt(cursor) >> 12n) & 0xfffffn) : 0;
    const parts: Buffer[] = [];
    for (let taken = 0; taken < limit; ) {
      const item = ledgers[(sequence - FIRST) % CYCLE]?.[order];
      if (item) {
        const end = `,"ledger":${sequence},"createdAt":${closeTimeOf(sequence)}}`;
        parts.push(Buffer.from(taken++ > 0 ? "," : ""), item, Buffer.from(end));
        order++;
      } else if (sequence < latest) [sequence, order] = [sequence + 1, 0];
      else break;
    }
    const rest = JSON.stringify({
      cursor: `${(BigInt(sequence) << 32n) | (BigInt(order) << 12n) | 1n}`,
      latestLedger: latest,
      latestLedgerCloseTimestamp: closeTimeOf(latest),
      oldestLedger: oldest,
      oldestLedgerCloseTimestamp: closeTimeOf(oldest),
    });
    return [Buffer.from('{"transactions":['), ...parts, Buffer.from(`],${rest.slice(1)}`)];
  }

  function statusAnswer(method: string): object {
    if (method === "getNetwork") return { passphrase: PASSPHRASE, protocolVersion: 26 };
    if (method === "getVersionInfo") return { version: "26.0.0" };
    // A leap of the tip is confirmed by looking up a transaction that does not exist.
    assert.ok(method === "getHealth" || method === "getTransaction", method);
    return {
      status: method === "getHealth" ? "healthy" : "NOT_FOUND",
      latestLedger: latest,
      latestLedgerCloseTime: `${closeTimeOf(latest)}`,
      oldestLedger: oldest,
      oldestLedgerCloseTime: `${closeTimeOf(oldest)}`,
    };
  }

  const server = await serve((body) => {
    const { id, method, params } = JSON.parse(body);
    if (method === "getLedgers") return JSON.stringify({ jsonrpc: "2.0", id, error: NO_SUCH_METHOD });
    if (method !== "getTransactions") return JSON.stringify({ jsonrpc: "2.0", id, result: statusAnswer(method) });
    const start = Buffer.from(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`);
    return Buffer.concat([start, ...getTransactions(params), Buffer.from("}")]);
  });
  return {
    ...server,
    networks: { mainnet: { rpc: [{ name: "node", url: server.url }], startLedger: FIRST } },
    closeLedgers: (count: number) => (latest += count),
  };
}
