import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../test/support/cli.js";
import { traffic } from "../../test/support/following.js";
import { testNetwork } from "../../test/support/sources.js";
import { tempDir } from "../../test/support/temp-dir.js";
import { silentLogger } from "../base/logger.js";
import { scan, watch, watchLedgers } from "../index.js";

/** Ledgers 1,001 to 1,006, with these many events. */
async function chain() {
  const network = await testNetwork();
  await traffic(network, [0, 2, 0, 0, 1, 0]);
  const warnings = [];
  const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
  const options = { rpc: network.connect(), specs: ["raw"], events: ["ping"], from: 1_001, logger };
  const { node } = network.sandbox;
  /** The node drops all but its newest ledgers just as they are asked for. */
  const dropWhenRead = (retention) => {
    node.faults.onRequest = ({ method }) => {
      if (method === "getEvents") node.faults.retention = retention;
      return {};
    };
  };
  return { ...network, node, options, warnings, dropWhenRead };
}

async function all(items) {
  const seen = [];
  for await (const item of items) seen.push(item);
  return seen;
}

const counts = async (options) =>
  (await all(watchLedgers(options))).map(({ ledger, occurrences }) => `${ledger}:${occurrences.length}`).join(" ");

test("watchLedgers gives each ledger once, the empty ones too", async () => {
  const { options } = await chain();
  expect(await counts({ ...options, to: 1_006 })).toBe("1001:0 1002:2 1003:0 1004:0 1005:1 1006:0");
  expect(await counts({ ...options, from: 1_002, to: 1_005 })).toBe("1002:2 1003:0 1004:0 1005:1");
});

test("watchLedgers gives an empty ledger as it closes, and ends quietly on abort", async () => {
  const { options, sandbox } = await chain();
  const stop = new AbortController();
  const ledgers = watchLedgers({ ...options, rpc: sandbox.url, from: undefined, signal: stop.signal });
  expect((await ledgers.next()).value).toEqual({ ledger: 1_006, occurrences: [] });
  await sandbox.closeLedger();
  expect((await ledgers.next()).value).toEqual({ ledger: 1_007, occurrences: [] });
  stop.abort();
  expect((await ledgers.next()).done).toBe(true);
});

test.each([watch, watchLedgers])("$name throws at ledgers that were dropped before it read them", async (follow) => {
  const { options, dropWhenRead } = await chain();
  dropWhenRead(3);
  await expect(follow(options).next()).rejects.toMatchObject({
    code: "history_gap",
    message: expect.stringContaining("1001 to 1003"),
    hint: expect.stringContaining("onGap"),
  });
});

test("with onGap: continue, lost ledgers are named and are not passed off as empty", async () => {
  const { options, dropWhenRead, warnings } = await chain();
  dropWhenRead(3);
  expect(await counts({ ...options, to: 1_006, onGap: "continue" })).toBe("1004:0 1005:1 1006:0");
  expect(warnings).toEqual([expect.stringContaining("1001 to 1003")]);
});

test("a cursor that the node no longer holds is refused, unless gaps may be skipped", async () => {
  const { options, node } = await chain();
  node.faults.retention = 3;
  await expect(watchLedgers(options).next()).rejects.toMatchObject({ code: "start_out_of_range" });
  expect(await all(watch({ ...options, to: 1_006, onGap: "continue" }))).toMatchObject([{ block: { number: 1_005 } }]);
});

test("a mistyped onGap is refused, and so is one given to a scan", async () => {
  await expect(watch({ onGap: "skip" }).next()).rejects.toThrow("onGap must be halt or continue, not skip");
  await expect(scan({ onGap: "continue" }).next()).rejects.toThrow("There is no option onGap");
});

test("the watch command fails at a gap, unless it is told to go on", async () => {
  const { node, dropWhenRead } = await chain();
  dropWhenRead(3);
  const args = ["watch", "--rpc", node.url, "--spec", "raw", "--event", "ping", "--from", "1001"];
  expect(await runCli(args)).toMatchObject({ code: 1, stderr: expect.stringContaining("--on-gap continue") });
  expect(await runCli([...args, "--to", "1006", "--on-gap", "continue"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"number":1005'),
    stderr: expect.stringContaining("warning: Ledgers 1001 to 1003 cannot be read"),
  });
});

test("a scan from the oldest ledger says what it lost at its start, and fails if that was everything", async () => {
  const { options, node, dropWhenRead, warnings } = await chain();
  node.faults.retention = 6;
  dropWhenRead(3);
  expect(await all(scan({ ...options, from: undefined }))).toHaveLength(1);
  expect(warnings).toEqual([expect.stringContaining("1001 to 1003")]);

  dropWhenRead(1);
  await expect(all(scan({ ...options, rpc: node.url, from: undefined, to: 1_005 }))).rejects.toMatchObject({
    code: "history_gap",
  });
});

test("a scan of a range says which of its ledgers the loose files lack", async () => {
  const { options, sandbox, warnings } = await chain();
  const folder = tempDir();
  for (const ledger of [1_001, 1_002, 1_005]) writeFileSync(join(folder, `${ledger}.xdr`), sandbox.ledgerXdr(ledger));
  const loose = { ...options, rpc: undefined, paths: [folder], network: sandbox.networkPassphrase, to: 1_005 };
  expect(await all(scan(loose))).toHaveLength(3);
  expect(warnings).toEqual([expect.stringMatching(/lack 2 of the ledgers from 1001 to 1005.* first is 1003/)]);
});
