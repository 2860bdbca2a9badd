import { Asset, Memo, Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { runCli, runHere } from "../../../../test/support/cli.js";
import { storeOf } from "../../../../test/support/exports.js";
import { muxed, sc } from "../../../../test/support/ledgers.js";
import { rehearse, routeArgs, router, sendRoute } from "../../../../test/support/router.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { ask, build } from "../../../../test/support/sandbox-client.js";
import { ContractError, defineContract } from "../../../sandbox/index.js";

const tx = (...args) => runHere(["tx", ...args.map(String)]);
const recordOf = async (...args) => JSON.parse((await tx(...args)).stdout);

/** A deposit of 1.25 XLM for customer 42, and ten ledgers after it. */
async function deposit() {
  const sandbox = await testSandbox();
  const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  await sandbox.closeLedgers(3);
  const destination = muxed(payee, 42n);
  const payment = Operation.payment({ destination, asset: Asset.native(), amount: "1.25" });
  const sent = build(sandbox, payer, [payment], { memo: Memo.text("a\nstatus\u001b[2J") });
  const { hash, ledger } = await sandbox.confirm(await sandbox.submit(sent));
  const { sequence: latest } = await sandbox.closeLedgers(10);
  return { sandbox, destination, hash, ledger, latest, store: storeOf(sandbox, ledger - 2, latest) };
}

const ticket = defineContract({
  errors: { SoldOut: 4 },
  functions: {
    buy: {
      inputs: { seat: "u32" },
      run(env) {
        if (env.get("sold")) throw new ContractError(4);
        env.set("sold", 1);
      },
    },
  },
});

/** A purchase through a router, which fails because another came first. */
async function lateBuyer(options = {}) {
  const sandbox = await testSandbox(options);
  const [outer, seller] = [sandbox.deploy(router), sandbox.deploy(ticket)];
  const steps = [{ contractId: seller, functionName: "buy", args: [sc.u32(7)] }];
  const send = await rehearse(sandbox, sandbox.createAccount(), outer, "route", routeArgs(steps));
  await sandbox.call(sandbox.createAccount(), seller, "buy", [sc.u32(7)]);
  const { hash } = await sandbox.confirm(await send());
  return { sandbox, seller, hash };
}

test("a deposit is one JSON record in a pipe, and a page as a table", async () => {
  const { sandbox, destination, hash, ledger } = await deposit();
  const { code, stdout, stderr } = await runCli(["tx", `0x${hash.toUpperCase()}`, "--rpc", sandbox.url]);
  expect([code, stderr, stdout.split("\n").length]).toEqual([0, "", 2]);
  expect(JSON.parse(stdout)).toMatchObject({
    ...{ hash, innerHash: null, status: "SUCCESS", error: null, block: { number: ledger }, feeCharged: "100" },
    ...{ payments: [{ args: { muxed_id: "42", units: "1.25" } }], call: null, diagnostics: null, notes: [] },
  });
  const { stdout: page } = await tx(hash, "--rpc", sandbox.url, "--format", "table");
  expect(page).toContain("Payments\n  1. 1.25 XLM\n");
  expect(page).toContain(`muxed id    42, as ${destination}\n`);
  expect(page).toContain('memo        text "a\\nstatus\\u001b[2J"\n');
});

test("a node without classic events gives the same record", async () => {
  const { sandbox, hash, store } = await deposit();
  const expected = await recordOf(hash, store);
  expect(expected.events).toMatchObject([{ name: "transfer" }]);
  sandbox.node.faults = { classicEvents: false };
  expect(await recordOf(hash, "--rpc", sandbox.url)).toEqual(expected);
});

test("one that a node has dropped is not found, unless paths or its archive have it", async () => {
  const { sandbox, hash, ledger, latest, store } = await deposit();
  const expected = await recordOf(hash, "--rpc", sandbox.url);
  sandbox.node.faults = { retention: 4 };
  const told = new RegExp(`not found .* ledgers ${latest - 3} to ${latest},.*\nA node keeps only about a week`);
  for (const range of [[], ["--from", ledger], ["--since", "1d"]]) {
    const result = await tx(hash, "--rpc", sandbox.url, ...range);
    expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(told) });
  }
  expect(await recordOf(hash, store, "--rpc", sandbox.url)).toEqual(expected);
  sandbox.node.faults = { retention: 4, datastore: {} };
  expect(await recordOf(hash, "--rpc", sandbox.url, "--from", ledger - 1)).toEqual(expected);
});

test("a second endpoint is asked when the first does not have it", async () => {
  const { sandbox, hash } = await deposit();
  const other = await testSandbox();
  expect(await recordOf(hash, "--rpc", other.url, "--rpc", sandbox.url)).toMatchObject({ hash });
});

test("a range narrows the search of an export", async () => {
  const { hash, ledger, latest, store } = await deposit();
  expect(await recordOf(hash, store, "--from", ledger, "--to", ledger)).toMatchObject({ hash });
  expect(await recordOf(hash, store, "--since", "52s")).toMatchObject({ hash });
  for (const range of [
    ["--from", ledger + 1],
    ["--since", "47s"],
  ]) {
    const stderr = expect.stringContaining(`the 10 ledgers of ${store} from ${ledger + 1} to ${latest}`);
    expect(await tx(hash, store, ...range)).toEqual({ code: 1, stdout: "", stderr });
  }
});

test("a node that answers with another transaction is not believed", async () => {
  const { sandbox, hash } = await deposit();
  const { result } = await ask(sandbox.node, "getTransaction", { hash });
  const asked = "ab".repeat(32);
  sandbox.node.failNext({ result: { ...result, txHash: asked } }, { method: "getTransaction" });
  const stderr = expect.stringContaining("the node sent another");
  expect(await tx(asked, "--rpc", sandbox.url)).toEqual({ code: 1, stdout: "", stderr });
});

test("meta that cannot be read costs the events, and gets a note", async () => {
  const { sandbox, hash, ledger } = await deposit();
  sandbox.node.faults = { undecodable: [ledger] };
  const { stdout, stderr } = await tx(hash, "--rpc", sandbox.url);
  expect(JSON.parse(stdout)).toMatchObject({ payments: [{ args: { units: "1.25" } }], events: [] });
  expect(stderr).toMatch(/^warning: Its events cannot be read/);
});

test.each([
  [["abc", "--network", "mainnet"], "it has 3 digits"],
  [["ab".repeat(32)], "nothing to read"],
  [["ab".repeat(32), "--format", "csv"], "Choose table or jsonl"],
  [["ab".repeat(32), "--spec", "blnd"], "no catalog blnd"],
  [["ab".repeat(32), "--from", "9", "--to", "8"], "The range is empty"],
])("%j is bad usage", async (args, reason) => {
  expect(await tx(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
});

test("a node supplies the names of a nested call's arguments and error, and a failure exits with 0", async () => {
  const { sandbox, seller, hash } = await lateBuyer();
  const { code, stdout, stderr } = await tx(hash, "--rpc", sandbox.url);
  const error = { type: "contract", code: 4, name: "SoldOut", contract: seller };
  const call = { schema: "route", calls: [{ name: "buy", args: { seat: 7 }, status: "FAILED", error }] };
  expect([code, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout)).toMatchObject({ status: "FAILED", error, call, diagnostics: "complete" });
  expect(await recordOf(hash, "--rpc", sandbox.url, "--spec", "blend")).toMatchObject({ error });
});

test("a failed import leaves only that contract raw", async () => {
  const { sandbox, hash } = await lateBuyer();
  sandbox.node.failNext(
    { result: { entries: [], latestLedger: sandbox.latest.sequence } },
    { method: "getLedgerEntries" },
  );
  const { code, stdout, stderr } = await tx(hash, "--rpc", sandbox.url);
  const { call } = JSON.parse(stdout);
  expect([call.schema, call.calls[0].schema].filter((schema) => schema === null)).toHaveLength(1);
  expect([code, stderr]).toEqual([0, expect.stringContaining("No spec was imported for 1 of 2 contracts")]);
});

test("at most 32 specs are imported", async () => {
  const sandbox = await testSandbox();
  const [outer, ...others] = Array.from({ length: 35 }, () => sandbox.deploy(router));
  const steps = others.map((contractId) => ({ contractId, functionName: "take_one", args: [sc.u32(1)] }));
  const { hash } = await sandbox.confirm(await sendRoute(sandbox, sandbox.createAccount(), outer, steps));
  const { stdout, stderr } = await tx(hash, "--rpc", sandbox.url);
  const schemas = JSON.parse(stdout).call.calls.map(({ schema }) => schema);
  expect(schemas).toEqual([...Array(31).fill("take_one"), null, null, null]);
  expect(stderr).toContain("3 of 35 contracts. At most 32");
});

test("a source without diagnostics says so", async () => {
  const { sandbox, hash } = await lateBuyer({ diagnostics: false });
  const note = expect.stringMatching(/no diagnostic events.*nor why it trapped/);
  const { stdout, stderr } = await tx(hash, "--rpc", sandbox.url);
  expect(JSON.parse(stdout)).toMatchObject({ error: { name: "trapped" }, call: { calls: [] }, diagnostics: "none" });
  expect(stderr).toEqual(note);
  expect(await tx(hash, "--rpc", sandbox.url, "--format", "table")).toMatchObject({ stdout: note });
});
