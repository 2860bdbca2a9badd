import { expect, onTestFinished, test } from "vitest";
import { testSandbox } from "../../test/support/sandbox.js";
import { silentLogger } from "../base/logger.js";
import { defineContract } from "../sandbox/index.js";
import { watch } from "./watch.js";

const taking = (name) =>
  defineContract({
    events: { Noted: { prefix: ["noted"], data: { [name]: "u32" } } },
    functions: { note: { inputs: { [name]: "u32" }, run: (env, value) => env.publish("Noted", { [name]: value }) } },
  });

async function watching(options = {}) {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(taking("before"));
  const caller = sandbox.createAccount();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const warnings = [];
  const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
  const from = sandbox.latest.sequence + 1;
  const running = watch({ rpc: sandbox.url, addresses: [id], from, logger, signal: stop.signal, ...options });
  const next = async () => {
    const { name, args } = (await running.next()).value;
    return [name, args];
  };
  const note = (value) => sandbox.call(caller, id, "note", [value]);
  const upgrade = async () => sandbox.confirm(await sandbox.upgrade(id, taking("after")));
  return { sandbox, stop, warnings, running, next, note, upgrade };
}

test("needs only a contract's address, and follows it through an upgrade", async () => {
  const { next, note, upgrade, running, stop } = await watching({ functions: ["note"], events: ["noted"] });
  await note(1);
  expect([await next(), await next()]).toEqual([
    ["note", { before: 1 }],
    ["noted", { before: 1 }],
  ]);
  await upgrade();
  await note(2);
  expect([await next(), await next()]).toEqual([
    ["note", { after: 2 }],
    ["noted", { after: 2 }],
  ]);

  const waiting = running.next();
  stop.abort();
  expect(await waiting).toEqual({ done: true, value: undefined });
});

test("keeps the old spec, and says so, when the filter does not fit the new one", async () => {
  const { next, note, upgrade, warnings } = await watching({ functions: ["note"], where: "args.before > 0" });
  await note(1);
  await next();
  await upgrade();
  await note(2);
  expect(await next()).toEqual(["note", { before: 2 }]);
  expect(warnings).toEqual([expect.stringContaining("old spec stays")]);
});

test("imports the spec of a contract that the node did not have at the start", async () => {
  const { sandbox, next, note, warnings } = await watching({ functions: ["note"] });
  await note(1);
  sandbox.node.failNext(
    { result: { entries: [], latestLedger: sandbox.latest.sequence } },
    { method: "getLedgerEntries" },
  );
  expect([await next(), warnings.length]).toEqual([["note", { values: [1] }], 1]);
  await sandbox.closeLedgers(60);
  await note(2);
  await next();
  // The look comes after that ledger's batch, and what it finds counts from the ledger after the node's tip.
  for (const value of [3, 4]) await note(value).then(next);
  await note(5);
  expect(await next()).toEqual(["note", { before: 5 }]);
});

test("starts at the tip", async () => {
  const { next, note } = await watching({ from: undefined, functions: ["note"] });
  await note(1);
  await note(2);
  expect(await next()).toEqual(["note", { before: 2 }]);
});

test("needs a node", async () => {
  await expect(watch({ network: "mainnet" }).next()).rejects.toMatchObject({ code: "no_source" });
});
