import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runHere } from "../support/cli.js";
import { testCrowd } from "../support/crowd.js";
import { localNetwork } from "../support/daemon.js";
import { signingCommand } from "../support/signers.js";
import { tempDir } from "../support/temp-dir.js";

async function stage(replacement?: string[]) {
  const { sandbox, operator, config, start, advancing } = await testCrowd({ count: 1 });
  const { command, log } = signingCommand(operator);
  const daemon = await start();
  const end = sandbox.latest.sequence + 2;
  await advancing(daemon, () => sandbox.latest.sequence).toBe(end);
  await daemon.stop();
  const file = join(tempDir(), "sidereal.json");
  const networks = localNetwork(sandbox, { signer: { command: replacement ?? command } });
  writeFileSync(file, JSON.stringify({ ...config, networks }));
  const requests = () => readFileSync(log, "utf8").match(/(?<="args":\[")[\w-]+/g) ?? [];
  return { sandbox, operator, requests, run: (line: string) => runHere([...line.split(" "), "--config", file]) };
}

test("commands that sign nothing never run the signer's, and check tries it once", async () => {
  const { operator, requests, run } = await stage();
  for (const line of [
    "check --offline",
    "manifest",
    "verify",
    "score",
    "deliveries list",
    "claims list",
    "channels list",
  ]) {
    const { code, stdout, stderr } = await run(line);
    expect([line, code, stderr]).toEqual([line, 0, expect.any(String)]);
    expect(stdout).not.toContain("sign.cjs");
  }
  await run("status");
  expect(requests()).toEqual([]);
  expect(await run("check")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`signs for ${operator.publicKey()}`),
  });
  expect(requests()).toEqual(["public-key", "sign"]);
});

test("check fails for a signer that is away, and checks the workers all the same", async () => {
  const { code, stdout } = await (await stage(["/bin/sh", "-c", "exit 7"])).run("check");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/exited with 7 for public-key[^]*worker job-0/)]);
  expect(stdout).not.toContain("SIDEREAL_OPERATOR_SECRET");
});

test("channels are created and merged through a command", async () => {
  const { sandbox, run } = await stage();
  const closing = setInterval(() => void sandbox.closeLedger(), 400);
  try {
    const { account } = JSON.parse((await run("channels create")).stdout);
    expect(sandbox.balance(account)).toBe(20_000_000n);
    expect((await run(`channels merge ${account}`)).code).toBe(0);
    expect(sandbox.balance(account)).toBe(0n);
  } finally {
    clearInterval(closing);
  }
});
