import { expect, test } from "vitest";
import { sequences, testNetwork } from "../../../test/support/sources.js";
import { firstLedgerAtOrAfter } from "../ledger/search.js";
import { RpcHistory } from "./rpc-history.js";

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

/** Six ledgers at uneven times, with a transaction in every other one. */
async function chain() {
  const network = await testNetwork();
  const { sandbox, payers } = network;
  const closed = [];
  const hashes = [];
  for (const seconds of [5, 9, 1, 30, 5, 6]) {
    if (closed.length % 2 === 0) hashes.push(await sandbox.pay(payers[0], payers[1].publicKey(), 1n));
    const { sequence, closeTime, hash } = await sandbox.closeLedger({ seconds });
    closed.push({ sequence, closeTime, hash });
  }
  return { ...network, closed, hashes, span: { from: network.first, to: network.first + 5 } };
}

test.each([
  ["the nodes", undefined],
  ["an archive and then the nodes", 2],
])("ledgers, transactions and stamps come from %s", async (_, retention) => {
  const { sandbox, connect, archive, closed, hashes, span } = await chain();
  sandbox.node.faults.retention = retention;
  const open = () => new RpcHistory(connect(), retention ? { archive: archive(span.from - 1, span.to - 1) } : {});
  expect(await all(open().ledgers(span))).toMatchObject(closed);
  expect((await all(open().transactions(span))).flatMap((slice) => slice.transactions.map(({ hash }) => hash))).toEqual(
    hashes,
  );
  for (const { sequence, closeTime } of closed) {
    expect(await open().stamp(sequence)).toEqual({ sequence, closeTime });
    expect(await firstLedgerAtOrAfter(open(), closeTime * 1000 - 1)).toEqual({ sequence, closeTime });
  }
});

test("a stamp costs one event, and nothing the second time", async () => {
  const { sandbox, connect, first } = await chain();
  const history = new RpcHistory(connect());
  await history.stamp(first);
  await history.stamp(first);
  expect(sandbox.node.requests.slice(1)).toMatchObject([{ method: "getEvents", params: { pagination: { limit: 1 } } }]);
});

test("a dropped ledger is missing, and one that has not closed is not", async () => {
  const { sandbox, connect, span } = await chain();
  sandbox.node.faults.retention = 2;
  const history = new RpcHistory(connect());
  for (const attempt of [
    () => history.stamp(span.from),
    () => all(history.ledgers(span)),
    () => all(history.transactions(span)),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: "ledger_missing" });
  }
  await expect(history.stamp(span.to + 1)).rejects.toMatchObject({ code: "rpc_behind", retryable: true });
});

test("a page with a hole, or a ledger that cannot be walked, is never passed over", async () => {
  const { sandbox, connect, span } = await chain();
  const history = new RpcHistory(connect());
  sandbox.node.failNext({ inconsistentPage: true }, { method: "getLedgers" });
  await expect(all(history.ledgers(span))).rejects.toMatchObject({ code: "rpc_inconsistent" });
  sandbox.node.faults.undecodable = [span.from + 2];
  await expect(all(history.ledgers(span))).rejects.toMatchObject({
    code: "ledger_undecodable",
    message: expect.stringContaining(`${span.from + 2}`),
  });
});

test("pages shrink until they fit the size limit", async () => {
  const { sandbox, connect, first } = await testNetwork();
  await sandbox.closeLedgers(20);
  const history = new RpcHistory(connect(undefined, { maxAnswerBytes: 5_000 }));
  const ledgers = await all(history.ledgers({ from: first, to: first + 19 }));
  expect(ledgers.map(({ sequence }) => sequence)).toEqual(sequences(first, first + 19));
});

test("a recent time is found while the archive is away, and an older one is not called missing", async () => {
  const { sandbox, connect, closed } = await chain();
  sandbox.node.faults.retention = 3;
  const history = new RpcHistory(connect(), { archive: { bounds: () => Promise.reject(new Error("away")) } });
  expect((await firstLedgerAtOrAfter(history, closed[4].closeTime * 1000)).sequence).toBe(closed[4].sequence);
  await expect(firstLedgerAtOrAfter(history, closed[0].closeTime * 1000)).rejects.toThrow("away");
});
