// A start during a signer's outage, with a config that does not name the account.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { payEach, testApi, transfers } from "../support/api.js";
import { MIDNIGHT, testCrowd } from "../support/crowd.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { signingCommand } from "../support/signers.js";
import { tempDir } from "../support/temp-dir.js";

async function stage() {
  const crowd = await testCrowd({ count: 0 });
  const script = join(tempDir(), "sign.cjs");
  /** Without a key, the signer is away. */
  const signWith = (key?: Keypair) =>
    key ? copyFileSync(signingCommand(key).command[1], script) : writeFileSync(script, "process.exit(7)");
  const start = (changes = {}, ...args: string[]) => {
    const networks = localNetwork(crowd.sandbox, { signer: { command: [process.execPath, script, ...args] } });
    return testApi(crowd.sandbox, { ...crowd.config, leaseMs: 500, networks, monitors: [transfers], ...changes });
  };
  return { ...crowd, signWith, start };
}

test("monitors run and the outage is a concern, and calls wait for the signer to return with the same key", async () => {
  const { sandbox, operator, target, workersOf, sent, advancing, signWith, start } = await stage();
  signWith(operator);
  const first = await start();
  expect((await first.post("/v1/workers", workersOf(1)[0])).status).toBe(201);
  await first.stop();

  signWith();
  const second = await start();
  await payEach(sandbox, 5);
  await eventually(() => second.items("/v1/matches")).toHaveLength(1);
  await sandbox.closeLedger({ seconds: MIDNIGHT - sandbox.latest.closeTime });
  await untilConcerns(second, "operator.signer_down", "exited with 7");
  signWith(sandbox.createAccount());
  await eventually(second.problems).toEqual([expect.stringContaining(`not ${operator.publicKey()}'s signature`)]);
  expect(sent()).toBe(0);

  signWith(operator);
  await advancing(second, () => sandbox.view(target, "total")).toBe(1);
  await untilConcerns(second, "operator.signer_down");
});

test("no account is guessed for a first start, another command, another config, or a command with two keys", async () => {
  const { sandbox, operator, signWith, start } = await stage();
  const refusal = { code: "signer_failed", hint: expect.stringContaining("account: G") };
  const other = { monitors: [{ ...transfers, id: "other" }] };
  signWith();
  await expect(start()).rejects.toMatchObject(refusal);
  signWith(operator);
  await (await start()).stop();
  signWith();
  await expect(start({}, "another-key")).rejects.toMatchObject(refusal);
  await expect(start(other)).rejects.toMatchObject(refusal);

  signWith(sandbox.createAccount());
  await (await start(other)).stop();
  signWith();
  await expect(start()).rejects.toMatchObject(refusal);
});
