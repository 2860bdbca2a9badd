import { describe, expect, test } from "vitest";
import { runCli } from "../../../test/support/cli.js";
import { folderOf, range, storeObjects } from "../../../test/support/exports.js";
import { buildLedger, call, contract } from "../../../test/support/ledgers.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { silentLogger } from "../../base/logger.js";
import { openWatch, watch } from "../watch.js";
import { scan } from "./scan.js";

const HOUR = 3600;

/** Ledger 100 closes as 1 March 2026 begins in UTC, and each later one six hours after the last. */
const ledgers = range(98, 113).map((sequence) =>
  buildLedger({
    sequence,
    closeTime: Date.UTC(2026, 2, 1) / 1000 + (sequence - 100) * 6 * HOUR,
    transactions: [{ operations: [call(contract("plain"), "tick")] }],
  }),
);

async function numbersOf(occurrences) {
  const numbers = [];
  for await (const { block } of occurrences) numbers.push(block.number);
  return numbers;
}

describe("over an export", () => {
  const scanned = (options) =>
    numbersOf(scan({ paths: [folderOf(storeObjects(ledgers))], functions: ["tick"], ...options }));

  test.each([
    [{ since: "2026-03-01", until: "2026-03-01" }, 100, 103],
    [{ since: "2026-03-02" }, 104, 113],
    [{ until: "2026-03-02" }, 98, 107],
    [{ since: "2026-03-01T00:00:00.001Z", until: "2026-03-01T18:00" }, 101, 102],
    [{ since: "2026-03-01T08:00+02:00", until: "2026-03-01T13:00:01-05:00" }, 101, 103],
    [{ since: new Date("2026-03-01"), until: new Date("2026-03-02") }, 100, 103],
    [{ since: "12h" }, 111, 113],
    [{ since: "12h", to: 105 }, 103, 105],
    [{ since: "1d", until: "2026-03-02" }, 104, 107],
    [{ from: 102, until: "2026-03-01" }, 102, 103],
  ])("%j is ledgers %i to %i", async (options, from, to) => {
    expect(await scanned(options)).toEqual(range(from, to));
  });

  test.each([
    [{ since: "2026-02-28" }, "starts with ledger 98, which closed at 2026-02-28T12:00:00Z"],
    // Ledger 97 may have closed in the same second.
    [{ since: "2026-02-28T12:00" }, "starts with ledger 98"],
    [{ since: "14000000w" }, "starts with ledger 98"],
    [{ until: "2026-02-27" }, "starts with ledger 98"],
    [{ until: "2026-03-04" }, "does not reach 2026-03-05T00:00:00Z: it ends with ledger 113"],
    [{ since: "2026-03-05" }, "it ends with ledger 113"],
  ])("%j is not wholly held, and so is an error", async (options, message) => {
    await expect(scanned(options)).rejects.toMatchObject({
      code: "ledger_missing",
      message: expect.stringContaining(message),
    });
  });

  test.each([
    [{ since: "2026-02-30" }, "since must be a date"],
    [{ since: "03/01/2026" }, "since must be a date"],
    [{ since: 1772323200 }, "since must be a date"],
    [{ until: new Date(Number.NaN) }, "until must be a date"],
    [{ until: "7d" }, "until must be a date"],
    [{ since: "2026-03-02", until: "2026-03-01" }, "The range is empty"],
    [{ since: "2026-03-01T01:00", until: "2026-03-01T02:00" }, "No ledger closed in that range"],
    [{ since: "2026-03-02", to: 101 }, "No ledger closed in that range"],
    [{ since: "2026-03-01", from: 100 }, "since or from"],
    [{ until: "2026-03-01", to: 100 }, "until or to"],
  ])("%j is refused", async (options, message) => {
    await expect(scanned(options)).rejects.toMatchObject({
      code: "invalid_option",
      message: expect.stringContaining(message),
    });
  });

  test("a hole in loose files is a warning within the range, and an error at its edge", async () => {
    const files = ledgers.filter(({ sequence }) => sequence !== 104).map((it) => [`${it.sequence}.xdr`, it.bytes]);
    const warnings = [];
    const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
    const loose = { paths: [folderOf(files)], network: "testnet", logger };
    expect(await scanned({ ...loose, since: "2026-03-01T12:00", until: "2026-03-02" })).toEqual([
      102, 103, 105, 106, 107,
    ]);
    expect(warnings).toEqual([expect.stringContaining("lack 1 of the ledgers from 102 to 107")]);
    await expect(scanned({ ...loose, since: "2026-03-02" })).rejects.toThrow("Ledger 104 is missing");
  });

  test("the command reads a date in UTC, whatever the machine's zone", async () => {
    const flags = ["--function", "tick", "--since", "2026-03-01", "--until", "2026-03-01", "--columns", "ledger"];
    const env = { TZ: "Pacific/Auckland" };
    const printed = await runCli(["scan", folderOf(storeObjects(ledgers)), ...flags], { env });
    expect(printed).toEqual({ code: 0, stdout: "ledger\n100\n101\n102\n103\n", stderr: "" });
  });
});

describe("over a node", () => {
  /** One payment at noon on each of the first four days of 2026. */
  async function paidDaily(options = {}) {
    const sandbox = await testSandbox(options);
    const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
    const payAfter = async (hours) => {
      await sandbox.pay(payer, payee, 1n);
      return (await sandbox.closeLedger({ seconds: hours * HOUR })).sequence;
    };
    const paid = [];
    for (const hours of [12, 24, 24, 24]) paid.push(await payAfter(hours));
    return { sandbox, paid, payAfter, payments: { rpc: sandbox.url, operations: ["Payment"] } };
  }

  test("a scan takes dates, and refuses those that the node has dropped or not reached", async () => {
    const { sandbox, paid, payments } = await paidDaily();
    const days = { ...payments, since: "2026-01-02", until: "2026-01-03" };
    expect(await numbersOf(scan(days))).toEqual(paid.slice(1, 3));
    await expect(numbersOf(scan({ ...days, until: "2026-01-04" }))).rejects.toThrow("does not reach 2026-01-05");
    sandbox.node.faults.retention = 2;
    await expect(numbersOf(scan(days))).rejects.toThrow(`it starts with ledger ${paid[2]}`);
  });

  test("a watch starts at a date, with an export for what the node has dropped", async () => {
    const exportDir = tempDir();
    const { sandbox, paid, payments } = await paidDaily({ exportDir });
    sandbox.node.faults.retention = 2;
    const options = { ...payments, paths: [exportDir], since: "2026-01-02", to: paid[3] };
    expect(await numbersOf(watch(options))).toEqual(paid.slice(1));
  });

  test("a watch from a time still to come gives nothing from before it", async () => {
    const { paid, payAfter, payments } = await paidDaily();
    const { from, findings } = await openWatch({ ...payments, since: "2026-01-06", to: paid[3] + 2 });
    const [onTheFifth, onTheSixth] = [await payAfter(24), await payAfter(24)];
    const numbers = [];
    for await (const { occurrences } of findings) numbers.push(...(await numbersOf(occurrences)));
    expect([from, numbers]).toEqual([onTheFifth, [onTheSixth]]);
  });

  test("a watch has no until", async () => {
    await expect(watch({ until: "2026-01-01" }).next()).rejects.toThrow("until is an option of scan");
  });
});
