import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { owedWindow, testClaims } from "../../../../test/support/claims.js";
import { runCli } from "../../../../test/support/cli.js";
import { records } from "../../../../test/support/demo.js";
import { tempDir } from "../../../../test/support/temp-dir.js";

test("an unknown claim is listed with its transaction, and resolved once", async () => {
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), "store: store.db\n");
  const window = owedWindow("1");
  const { claims, history, launch } = await testClaims([window, owedWindow("2")], join(cwd, "store.db"));
  await claims.finish(await launch(window), { kind: "unknown" });

  const listed = await runCli(["claims", "list"], { cwd });
  expect(JSON.parse(listed.stdout)).toMatchObject({ windowId: "job:e:1", state: "unknown", hashes: ["aa"] });

  const resolve = [
    "claims",
    "resolve",
    "job:e:1",
    "job:e:1",
    "--as",
    "settled",
    "--reason",
    "it landed",
    "--by",
    "ops",
  ];
  const resolved = await runCli(resolve, { cwd });
  expect(resolved).toMatchObject({ code: 2, stderr: "job:e:1 is closed.\nerror: job:e:1 is already settled\n" });
  expect(await history.window("job:e:1")).toMatchObject({
    state: "settled",
    resolution: { by: "ops", reason: "it landed" },
  });
});

test("held windows are listed with the reason, and resolved together", async () => {
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), "store: store.db\n");
  const windows = ["1", "2", "3"].map((name) => owedWindow(name));
  const { store, history } = await testClaims(windows, join(cwd, "store.db"));
  await store.setAside(windows.slice(0, 2), "held", "Its arguments were edited");
  await store.setAside(windows.slice(2), "unbuildable");
  const listed = async (...flags) => records((await runCli(["claims", "list", ...flags], { cwd })).stdout);
  expect(await listed()).toMatchObject(Array(2).fill({ state: "held", problem: "Its arguments were edited" }));
  expect(await listed("--all")).toHaveLength(3);

  const resolve = (...flags) => runCli(["claims", "resolve", "--reason", "checked", ...flags], { cwd });
  expect(await resolve("--as", "unsettled")).toMatchObject({ code: 2, stderr: expect.stringContaining("--held") });
  expect(await resolve("--as", "unsettled", "--held", "job")).toMatchObject({
    code: 0,
    stderr: [1, 2].map((n) => `job:e:${n} will be fired on the worker's present terms.\n`).join(""),
  });
  expect((await history.windows({ states: ["owed"], limit: 9 })).items).toHaveLength(2);
  expect(await resolve("--as", "settled", "--held", "job")).toMatchObject({ code: 2 });
});

test("a secret key is neither repeated by a command nor kept with a window", async () => {
  const secret = Keypair.random().secret();
  const { code, stderr } = await runCli(["claims", "list", "--format", secret]);
  expect([code, stderr.includes(secret.slice(0, 8))]).toEqual([2, false]);
  const { history } = await testClaims([owedWindow("1")]);
  await expect(history.resolve("job:e:1", { as: "settled", by: "ops", reason: secret })).rejects.toThrow(/secret key/);
});
