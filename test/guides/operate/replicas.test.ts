import { join } from "node:path";
import { Networks } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../../src/app/engine/run.js";
import { apiClient } from "../../support/api.js";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { storeLocation } from "../../support/database.js";
import { recipe } from "../../support/recipes.js";
import { testSandbox } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp-dir.js";

const section = (heading: string) => recipe("docs/operate/replicas.md", heading);

test("replicas on a moved store go on from its cursor, and one takes over from the other", async () => {
  const sandbox = await testSandbox({ networkPassphrase: Networks.TESTNET });
  const path = section("Run replicas").configFile("server: { port: 0, requestsPerMinute: 1000000 }\n");
  const start = async (DATABASE_URL: string) => {
    const engine = await launch(path, { env: { DATABASE_URL, RPC_URL: sandbox.url } });
    onTestFinished(() => engine.stop());
    return { ...engine, ...apiClient(engine.url) };
  };
  const pay = async (amount: bigint) =>
    sandbox.confirm(await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), amount));
  const amountsAt = async ({ items }) => (await items("/v1/matches")).map(({ data }) => data.occurrence.args.amount);

  const file = join(tempDir(), "sidereal.db");
  const single = await start(file);
  const monitor = { id: "paid", network: "testnet", select: { operations: ["payment"] } };
  expect(await single.post("/v1/monitors", monitor)).toMatchObject({ status: 201 });
  await pay(1n);
  await eventually(() => amountsAt(single)).toEqual(["1"]);
  await single.stop();
  await pay(2n);

  const DATABASE_URL = await storeLocation();
  const [copy] = section("Move to PostgreSQL").commands({ DATABASE_URL });
  expect(await runHere(copy.map((word) => (word === "sidereal.db" ? file : word)))).toMatchObject({ code: 0 });
  const first = await start(DATABASE_URL);
  await eventually(() => amountsAt(first)).toEqual(["2", "1"]);
  const second = await start(DATABASE_URL);
  await first.stop();
  await pay(3n);
  await eventually(() => amountsAt(second)).toEqual(["3", "2", "1"]);
});
