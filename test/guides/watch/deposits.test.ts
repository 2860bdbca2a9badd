import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Account, Asset, MuxedAccount } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { eventually } from "../../support/daemon.js";
import { recipe } from "../../support/recipes.js";
import { scene } from "./scene.js";

test("an account's deposits arrive as shown, without look-alikes or withdrawals", async () => {
  const { sandbox, env, owner, payer, start, pay, matches } = await scene();
  const { configFile, blocks } = recipe("docs/watch/payments.md", "Watch an account for deposits");
  await start(configFile());
  const lookAlike = new Asset("USDC", payer.publicKey());
  sandbox.fund(env.ACCOUNT, 1n, lookAlike);
  expect((await pay(5n, env.ACCOUNT, { asset: lookAlike })).status).toBe("SUCCESS");
  await sandbox.confirm(await sandbox.pay(owner, payer.publicKey(), 6n));
  await pay(12_500_000n, new MuxedAccount(new Account(env.ACCOUNT, "0"), "42").accountId());

  const shown = { ...JSON.parse(blocks("json")[0]), from: payer.publicKey(), to: env.ACCOUNT };
  await eventually(() => matches().map(({ json }) => json.data.occurrence.args)).toEqual([shown]);
});

test("a list's addresses count from when they are added until they are removed", async () => {
  const { sandbox, start, pay, amounts } = await scene();
  const [OLD_ADDRESS, NEW_ADDRESS] = [0, 1].map(() => sandbox.createAccount().publicKey());
  const { configFile, linesOf } = recipe("docs/watch/lists.md", "Watch every customer's address");
  const file = configFile();
  writeFileSync(join(dirname(file), "customers.csv"), `name,address\nfirst,${OLD_ADDRESS}\n`);
  const daemon = await start(file);

  const [load, add, remove] = linesOf("curl", { OLD_ADDRESS, NEW_ADDRESS });
  await daemon.curl(load);
  await pay(1n, OLD_ADDRESS);
  await pay(2n, NEW_ADDRESS);
  await daemon.caughtUp();
  await daemon.curl(add);
  await daemon.curl(remove);
  await pay(3n, OLD_ADDRESS);
  await pay(4n, NEW_ADDRESS);
  await eventually(amounts).toEqual([1n, 4n]);
});
