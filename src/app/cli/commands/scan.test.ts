import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, startCli } from "../../../../test/support/cli.js";
import { folderOf, plainLedger, range, storeObjects } from "../../../../test/support/exports.js";
import { buildLedger, call, contract, sc } from "../../../../test/support/ledgers.js";

const ledgers = range(20, 99).map(plainLedger);

test("threads print what one thread prints, problems included", async () => {
  const scan = ["scan", folderOf(storeObjects(ledgers, { perBatch: 3 })), "--function", "tick,tock", "--format", "csv"];
  const flags = [...scan, "--where", "block.number > 20", "--where", "1 / (block.number % 4) >= 0"];
  const [one, two] = await Promise.all(["1", "2"].map((threads) => runCli([...flags, "--threads", threads])));
  const printed = one.stdout
    .split("\n")
    .slice(1, -1)
    .map((line) => Number(line.split(",")[1]));
  expect(printed).toEqual(range(20, 99).filter((sequence) => sequence % 4 !== 0));
  expect(one.stderr.match(/division by zero/g)).toHaveLength(10);
  expect(one.stderr).toContain("60 matches in 80 ledgers; --where failed on 19 occurrences\n");
  expect(two).toEqual({ ...one, code: 0 });
});

const unchained = buildLedger({ sequence: 64 });
unchained.meta.value.ledgerHeader.header.previousLedgerHash.value.fill(0);

test.each([
  ["Ledger 70 is missing", 70, ledgers.filter(({ sequence }) => sequence !== 70)],
  ["does not follow ledger 63", 64, ledgers.with(64 - 20, unchained)],
])("threads print all that comes before: %s", async (message, stop, held) => {
  const { code, stdout, stderr } = await runCli([
    "scan",
    folderOf(storeObjects(held)),
    "--function",
    "tick",
    "--threads",
    "2",
  ]);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).block.number),
  ).toEqual(range(20, stop - 1));
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

const ledgerFile = (...args) => {
  const { bytes } = buildLedger({ transactions: [{ operations: [call(contract("a"), "say", args)] }] });
  return ["scan", join(folderOf([["one.xdr", bytes]]), "one.xdr"), "--network", "testnet", "--function", "say"];
};

test("a table shows hex addresses on request, and text from the chain as text", async () => {
  const { stdout } = await runCli([
    ...ledgerFile(sc.string("\x1b[2J")),
    "--format",
    "table",
    "--address-format",
    "hex",
  ]);
  expect(stdout).toMatch(
    /^LEDGER +TIME.*\n1000 +2023-11-14T23:36:40Z +function_call +say +0x01[0-9a-f]{64} +values=\["\\u001b\[2J"\]\n$/,
  );
});

test("exits quietly when its reader has had enough", async () => {
  const { child, exited } = startCli(ledgerFile(sc.string("a".repeat(2_000_000))));
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await exited).toMatchObject({ code: 0, stderr: "" });
});

test.each([
  [["--where", "args.amout > 5"], /args has no field amout.*\n\n.*args.amout > 5\n +\^/],
  [["--from", "1e3"], /--from.*whole number/],
])("%j is a usage error", async (flags, message) => {
  expect(await runCli([...ledgerFile(), ...flags])).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
