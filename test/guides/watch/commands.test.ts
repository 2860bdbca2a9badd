import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { Memo } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { runHere, startCli } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { folderOf } from "../../support/exports.js";
import { account } from "../../support/ledgers.js";
import { recipe } from "../../support/recipes.js";
import { printed, recordsIn, scene, XLM } from "./scene.js";

const scan = "docs/watch/scan.md";
const exports = "docs/operate/exports.md";
const MARCH = Date.UTC(2026, 2, 1) / 1000;
const DAY = 86_400;

const amountsIn = (stdout: string) => recordsIn(stdout).map(({ args }) => args.amount);

test("a month's CSV has its first and last second, and is refused until the export reaches past it", async () => {
  // Each payment closes a ledger 5 s after the one before.
  const { sandbox, env, payer, pay } = await scene({ startTime: MARCH - 10 });
  const [words] = recipe(scan, "Export a month of payments to CSV").commands(env);
  await pay(1n * XLM);
  await pay(2n * XLM, env.ACCOUNT, { memo: Memo.text("inv-7") });
  await sandbox.closeLedger({ seconds: 31 * DAY - 6 });
  await pay(3n * XLM);
  expect(await runHere(words)).toMatchObject({ code: 1, stdout: "" });
  await pay(4n * XLM);

  const parties = `${payer.publicKey()},${env.ACCOUNT}`;
  expect((await printed(words)).trim().split(/\r?\n/)).toEqual([
    "time,args.from,args.to,args.units,args.asset,tx.memo.value",
    `2026-03-01T00:00:00Z,${parties},2,native,inv-7`,
    `2026-03-31T23:59:59Z,${parties},3,native,`,
  ]);
  const header = recipe(scan, "Choose the columns").blocks("text")[0].trim();
  expect(await printed(["scan", env.LEDGERS, "--format", "csv"])).toMatch(new RegExp(`^${header}`));
});

test("watch prints a token's large transfers as they happen", async () => {
  const { sandbox, env, pay } = await scene();
  const { output } = startCli(recipe(scan, "Follow a contract").commands(env)[0]);
  await eventually(() => sandbox.node.count("getEvents")).toBeGreaterThan(0);
  await pay(999n * XLM);
  await pay(1_000n * XLM);
  await eventually(() => amountsIn(output.stdout)).toEqual(["10000000000"]);
});

test("a transaction is found on a node and in an export", async () => {
  const { sandbox, env, pay } = await scene({ startTime: MARCH - 5 });
  const { hash } = await pay(7n);
  await sandbox.closeLedger({ seconds: 2 * DAY });
  const commands = recipe("docs/watch/tx.md", "Look up a transaction").commands({ ...env, HASH: hash });
  const found = [];
  for (const words of commands) found.push(JSON.parse(await printed(words)));
  const record = { hash, status: "SUCCESS", payments: [{ args: { to: env.ACCOUNT, amount: "7" } }] };
  expect(found).toMatchObject([record, record]);
});

test("an export is read from disk, and a range of it from a web server", async () => {
  const { env, pay } = await scene();
  await pay(1n);
  const { ledger } = await pay(2n);
  await pay(3n);
  const [local] = recipe(exports, "Read ledgers from disk").commands();
  const fromDisk = await printed(local.map((word) => word.replace("./ledgers", env.LEDGERS)));
  expect(amountsIn(fromDisk)).toEqual(["1", "2", "3"]);

  const server = createServer(({ url }, response) =>
    readFile(join(env.LEDGERS, url)).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404).end(),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const range = { BUCKET: `http://127.0.0.1:${server.address().port}`, FIRST: `${ledger}`, LAST: `${ledger + 1}` };
  const [remote] = recipe(exports, "Read ledgers from a bucket").commands(range);
  expect(amountsIn(await printed(remote))).toEqual(["2", "3"]);
});

test("the two lines of JSONL give one backfill", async () => {
  const verdicts = [];
  for (const line of recipe(exports, "Write JSONL for a backfill").blocks("text")[0].trim().split("\n")) {
    const folder = folderOf([["ledgers.jsonl", line.replaceAll(/G.…/g, (name) => account(name))]]);
    verdicts.push(await printed(["backfill", folder, "--window", "1", "--subject", account("GB…")]));
  }
  expect(verdicts[0]).toContain('"125000000"');
  expect(verdicts[1]).toBe(verdicts[0]);
});
