import { Memo } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testApi } from "../../../test/support/api.js";
import { runCli } from "../../../test/support/cli.js";
import { eventually, localNetwork } from "../../../test/support/daemon.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { scan } from "../../watch/scan/scan.js";

const BYTES = Memo.text(Buffer.from([0xff, 0x31]));
const LOOK_ALIKE = Memo.text("0xff31");

async function paidWith(memos) {
  const sandbox = await testSandbox();
  const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount()];
  const from = sandbox.latest.sequence + 1;
  for (const memo of memos) await sandbox.confirm(await sandbox.pay(payer, payee.publicKey(), 1n, { memo }));
  const found = async (selection) => {
    const occurrences = [];
    for await (const occurrence of scan({ rpc: sandbox.url, from, ...selection })) occurrences.push(occurrence);
    return occurrences;
  };
  return { sandbox, from, found };
}

test("a memo says how its value is spelt, in an operation and in the event that carries it", async () => {
  const cases = [
    [BYTES, "0xff31", "hex"],
    [LOOK_ALIKE, "0xff31", "utf8"],
    [Memo.text("é\ufffd😀"), "é\ufffd😀", "utf8"],
    [Memo.text(""), "", "utf8"],
    [Memo.hash("ab".repeat(32)), `0x${"ab".repeat(32)}`, "hex"],
    [Memo.id("7"), 7n, null],
  ];
  const { found } = await paidWith(cases.map(([memo]) => memo));
  const expected = cases.map(([, ...spelt]) => spelt);
  const operations = await found({ operations: ["Payment"] });
  expect(operations.map(({ tx }) => [tx.memo.value, tx.memo.encoding])).toEqual(expected);
  const events = await found({ events: ["transfer"] });
  expect(events.map(({ args }) => [args.to_muxed_id, args.to_muxed_id_encoding])).toEqual(expected);
});

test("a filter, CSV and the API tell bytes from a text that reads like them", async () => {
  const { sandbox, from, found } = await paidWith([BYTES, LOOK_ALIKE, Memo.none()]);
  const select = { operations: ["Payment"] };
  expect(await found({ ...select, where: 'tx.memo.encoding == "utf8"' })).toMatchObject([
    { block: { number: from + 1 } },
  ]);

  const flags = ["--rpc", sandbox.url, "--from", `${from}`, "--operation", "Payment", "--format", "csv"];
  const rows = (await runCli(["scan", ...flags])).stdout.trim().split(/\r?\n/);
  // The arguments' three columns follow it.
  expect(rows.map((row) => row.split(",").at(-4))).toEqual(["memo_encoding", "hex", "utf8", ""]);

  const networks = localNetwork(sandbox, { startLedger: from });
  const api = await testApi(sandbox, { networks, monitors: [{ id: "m", network: "local", select }] });
  const encodings = async () => (await api.items("/v1/matches")).map(({ data }) => data.occurrence.tx.memo.encoding);
  await eventually(encodings).toEqual([null, "utf8", "hex"]);
});
