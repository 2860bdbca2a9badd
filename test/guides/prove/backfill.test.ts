import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { records } from "../../support/anchors.js";
import { runHere } from "../../support/cli.js";
import { postgresLocation, testDatabase } from "../../support/database.js";
import { recipe } from "../../support/recipes.js";
import { testSandbox } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp-dir.js";

const SUBJECT = "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";

/** An export in which the page's address is paid 500 stroops before ledger 1000, and 70 after it. */
async function exported() {
  const folder = tempDir();
  const EXPORT = join(folder, "ledgers");
  const sandbox = await testSandbox({ exportDir: EXPORT, startLedger: 997 });
  sandbox.fund(SUBJECT);
  for (const amount of [500n, 70n]) {
    await sandbox.pay(sandbox.createAccount(), SUBJECT, amount);
    await sandbox.closeLedgers(2);
  }
  const run = (heading: string, variables = {}) => {
    const section = recipe("docs/prove/backfill.md", heading);
    const [words] = section.commands({ EXPORT, FIRST: "998", LAST: "1001", ...variables });
    return runHere(words.map((word) => (word.startsWith("./") ? join(folder, word) : word)));
  };
  return { folder, run };
}

test("a summary has each window's volume, and says which ledgers it read", async () => {
  const { run } = await exported();
  expect(records((await run("Summarize an address")).stdout)).toMatchObject([
    { window: { startLedger: 900, endLedger: 1000 }, metrics: { volumeByAsset: { native: "500" } }, partial: {} },
    { window: { startLedger: 1000, endLedger: 1100 }, metrics: { volumeByAsset: { native: "70" } }, partial: {} },
  ]);
});

test("a run into a folder reads no ledger again when it is repeated", async () => {
  const { folder, run } = await exported();
  expect(await run("Resume a long run")).toMatchObject({ code: 0, stderr: expect.stringContaining("4 ledgers") });
  expect(readdirSync(join(folder, "activity"))).toEqual(["backfill-checkpoint.json", "verdicts"]);
  expect(readdirSync(join(folder, "activity/verdicts"))).toHaveLength(2);
  expect(await run("Resume a long run")).toMatchObject({ code: 0, stderr: expect.stringContaining(" 0 ledgers") });
});

test.runIf(process.env.SIDEREAL_TEST_STORE === "postgres")("a shared run fills activity_verdicts", async () => {
  const { run } = await exported();
  const DATABASE_URL = await postgresLocation();
  expect(await run("Share a run between machines", { DATABASE_URL })).toMatchObject({ code: 0, stdout: "" });
  const database = await testDatabase({ location: DATABASE_URL });
  const rows = await database.tables<any>().selectFrom("activity_verdicts").select("verdict").execute();
  const own = rows.map(({ verdict }) => JSON.parse(verdict)).filter(({ subject }) => subject === SUBJECT);
  expect(own.map(({ metrics }) => Number(metrics.volumeByAsset.native)).sort((a, b) => a - b)).toEqual([70, 500]);
});
