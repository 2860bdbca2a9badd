import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fromJsonl, paymentLine, toJsonl } from "../../../../test/support/activity.js";
import { runCli } from "../../../../test/support/cli.js";
import { folderOf, range } from "../../../../test/support/exports.js";
import { account } from "../../../../test/support/ledgers.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";

const exportOf = (sequences) => folderOf([["ledgers.jsonl", toJsonl(sequences.map(paymentLine))]]);

it("prints the same verdicts from an export as from an RPC, by way of the store", async () => {
  const exportDir = tempDir();
  const sandbox = await testSandbox({ exportDir, startLedger: 999 });
  const [alice, bob] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  await sandbox.pay(alice, bob, 5n);
  await sandbox.closeLedgers(4);
  const flags = ["--from", "1000", "--to", "1003", "--window", "2"];
  const [exported, live] = await Promise.all([
    runCli(["backfill", exportDir, ...flags]),
    runCli(["backfill", "--rpc", sandbox.url, ...flags, "--store", join(tempDir(), "store.db")]),
  ]);
  expect(exported).toMatchObject({ code: 0, stderr: "2 verdicts from 4 ledgers.\n" });
  const volumes = fromJsonl(exported.stdout).map(({ subject, metrics }) => [subject, metrics.volumeByAsset.native]);
  expect(Object.fromEntries(volumes)).toEqual({ [alice.publicKey()]: "-105", [bob]: "5" });
  expect(live).toEqual(exported);
});

it("prints one subject's verdicts as CSV", async () => {
  const subject = account("person 2");
  const { stdout } = await runCli([
    "backfill",
    exportOf(range(100, 104)),
    "--window",
    "10",
    "--subject",
    subject,
    "--format",
    "csv",
  ]);
  expect(stdout.trim().split(/\r?\n/)).toEqual([
    expect.stringMatching(
      /^subject,start_ledger,end_ledger,partial_start_ledger,partial_end_ledger,events,payment_sent,/,
    ),
    expect.stringMatching(
      `^${subject},100,110,100,105,1,1,0,0,0,0,0,0,0,1,100,100,"{""native"":""-100""}",[0-9a-f]{64},backfill$`,
    ),
  ]);
});

it("gives the output of an unbroken run after being killed at random points", async () => {
  const args = ["backfill", exportOf(range(1000, 1119)), "--window", "4"];
  const [whole, broken] = [tempDir(), tempDir()];
  const expected = await runCli([...args, "--out", whole]);

  const NODE_OPTIONS = `--import ${new URL("../../../../test/support/kill-at-file-call.js", import.meta.url)}`;
  // Storing a window and its checkpoint takes about a dozen file calls.
  for (const call of fc.sample(fc.integer({ min: 1, max: 30 }), { seed: 5, numRuns: 6 })) {
    const { code } = await runCli([...args, "--out", broken], { env: { NODE_OPTIONS, KILL_AT: `${call}` } });
    expect(code).toBeNull();
  }

  const resumed = await runCli([...args, "--out", broken]);
  expect(resumed.stderr).toMatch(/^[1-9]\d* verdicts from \d+ ledgers; an earlier run did the rest/);
  expect(fromJsonl(expected.stdout)).toHaveLength(150);
  expect(resumed.stdout).toBe(expected.stdout);
  const contents = (out) =>
    readdirSync(join(out, "verdicts"))
      .sort()
      .map((name) => [name, readFileSync(join(out, "verdicts", name), "utf8")]);
  expect(contents(broken)).toEqual(contents(whole));
});

it.each([
  [[], 1, "Ledger 102 is missing"],
  [["--store", ""], 2, "--store is empty"],
  [["--distributed", "--store", "store.db"], 2, "--distributed needs --store postgres://"],
])("fails with %j", async (flags, code, message) => {
  const result = await runCli(["backfill", exportOf([100, 101, 103]), ...flags]);
  expect(result).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
});
