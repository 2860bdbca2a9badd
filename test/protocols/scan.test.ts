import { describe, expect, it } from "vitest";
import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { scan } from "../../src/watch/scan/scan.js";
import { runCli } from "../support/cli.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { testSandbox } from "../support/sandbox.js";
import { blendEvent } from "./layouts.js";

const linesOf = ({ stdout }) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

it("sidereal spec lists a ready spec's events", async () => {
  const signature =
    'Borrow: topics ["borrow", asset: Address, from: Address], data [amount: i128, d_tokens_minted: i128]';
  expect(linesOf(await runCli(["spec", "blend"]))).toContainEqual({ kind: "event", name: "borrow", signature });
});

it("a scan with a ready spec still imports its contracts' own", async () => {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(defineContract({ functions: { queue_withdrawal: { inputs: { n: "u32" }, run() {} } } }));
  const { topics, data, schema, args } = blendEvent("BackstopWithdraw");
  await sandbox.confirm(await sandbox.emit(id, topics, data));
  const from = sandbox.latest.sequence;
  await sandbox.call(sandbox.createAccount(), id, "queue_withdrawal", [7]);
  const selection = { specs: ["blend"], addresses: [id], events: ["withdraw"], functions: ["queue_withdrawal"] };
  const found = [];
  for await (const occurrence of scan({ rpc: sandbox.url, from, ...selection })) found.push(occurrence);
  expect(found).toMatchObject([
    { schema, args },
    { schema: "queue_withdrawal", args: { n: 7 } },
  ]);
});

it("a ready spec that is pinned for its types still names a listed contract's errors", async () => {
  const sandbox = await testSandbox();
  const refuse = () => {
    throw new ContractError(1205);
  };
  const id = sandbox.deploy(defineContract({ errors: { InvalidHf: 1205 }, functions: { submit: { run: refuse } } }));
  await sandbox.confirm(await sandbox.invoke(sandbox.createAccount(), id, "submit", [], { force: true }));
  const selection = {
    addresses: [id],
    functions: ["submit"],
    includeFailed: true,
    where: 'tx.error.name == "InvalidHf"',
  };
  const found = [];
  for await (const { name } of scan({ rpc: sandbox.url, specs: [{ pinned: "blend" }], ...selection })) found.push(name);
  expect(found).toEqual(["submit"]);
});

describe.skipIf(!hasCorpus)("on mainnet ledgers", () => {
  it("--spec takes ready specs, and finds only their own swaps", async () => {
    const flags = ["--spec", "Soroswap", "--spec", "blend", "--event", "swap"];
    const result = await runCli(["scan", corpusPath("galexie-pubnet"), ...flags]);
    expect([result.code, ...linesOf(result).map(({ schema }) => schema)]).toEqual([0, "PairSwap", "PairSwap"]);
    expect(result.stderr).not.toMatch(/does not follow/);
  });
});
