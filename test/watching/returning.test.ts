// A monitor that leaves a config while its daemon is stopped, and comes back under the same id.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../src/app/engine/run.js";
import { apiClient } from "../support/api.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { storeLocation } from "../support/database.js";
import { tempDir } from "../support/temp-dir.js";
import { payments, stage } from "./stage.js";

/** Config files on one store. `run` starts one with these monitors in it. */
async function files(answer?) {
  const scene = await stage(answer);
  const shared = { store: await storeLocation(), server: { port: 0 }, networks: localNetwork(scene.sandbox) };
  const folder = tempDir();
  async function run(name: string | undefined, ids: string[]) {
    const config = {
      ...shared,
      sinks: scene.sinks,
      monitors: ids.map((id) => scene.monitor({ id, select: payments })),
    };
    const file = name && join(folder, `${name}.json`);
    if (file) writeFileSync(file, JSON.stringify(config));
    const engine = await launch(file ?? config, { env: {} });
    onTestFinished(() => engine.stop());
    const api = apiClient(engine.url);
    const status = async () => (await api.get("/v1/monitors/m")).body.status;
    const orders = async () => Object.keys(await status()).filter((key) => key === "paused" || key === "muted");
    const silence = async () => {
      for (const order of ["pause", "mute"]) expect((await api.post(`/v1/monitors/m/${order}`)).status).toBe(200);
    };
    return { ...api, stop: () => engine.stop(), status, orders, silence };
  }
  /** Runs a config for a moment, and gives what comes of looking at its daemon. */
  async function once(name: string | undefined, ids: string[], look?: "orders" | "silence") {
    const daemon = await run(name, ids);
    const seen = look && (await daemon[look]());
    await daemon.stop();
    return seen;
  }
  return { ...scene, run, once };
}

test("a monitor that returns to the file has no pause, mute or queue, and matches the next ledger", async () => {
  let status = 400;
  const { pay, amounts, types, run, once } = await files(() => status);
  const first = await run("a", ["m"]);
  await pay(1);
  await eventually(first.status).toMatchObject({ pending: 0, dead: 1 });
  await first.silence();
  await first.stop();
  await once("a", ["renamed"]);

  status = 200;
  const again = await run("a", ["m"]);
  expect([await again.orders(), (await again.status()).dead]).toEqual([[], 0]);
  await pay(2);
  await eventually(amounts).toEqual([2]);
  expect(types()).not.toContain("unmatched");
});

test("a monitor that returns to the file has none of its old concerns", async () => {
  const { sandbox, pay, run, once } = await files();
  const first = await run("a", ["m"]);
  const concerns = async ({ get }) => (await get("/v1/concerns")).body.items.map(({ id }) => id);
  await first.post("/v1/monitors/m/pause");
  await pay(1);
  await eventually(async () => (await first.get("/v1/networks/local")).body.cursor).toBe(sandbox.latest.sequence);
  await first.post("/v1/monitors/m/resume", { catchUp: false });
  await eventually(() => concerns(first)).toEqual(["monitor.unmatched:m"]);
  await first.stop();
  await once("a", []);
  expect(await concerns(await run("a", ["m"]))).toEqual([]);
});

test("another file's daemon ends no order, and a monitor that two files have goes on until both drop it", async () => {
  const { once } = await files();
  await once("a", ["m"], "silence");
  await once("b", []);
  expect(await once("a", ["m"], "orders")).toEqual(["paused", "muted"]);
  await once("b", ["m", "other"]);
  await once("a", []);
  expect(await once("b", ["m", "other"], "orders")).toEqual(["paused", "muted"]);
  await once("b", ["other"]);
  expect(await once("a", ["m"], "orders")).toEqual([]);
});

test("a replica that still has the older file keeps the pause, and the monitor returns clean after it", async () => {
  const { run, once } = await files();
  const older = await run("a", ["m"]);
  await older.silence();
  await once("a", []);
  expect(await older.orders()).toEqual(["paused", "muted"]);
  await older.stop();
  expect(await once("a", ["m"], "orders")).toEqual([]);
});

test("a program's config is told from another's by what it declares", async () => {
  const { once } = await files();
  await once(undefined, ["m", "kept"], "silence");
  await once(undefined, ["other"]);
  expect(await once(undefined, ["m", "kept"], "orders")).toEqual(["paused", "muted"]);
  await once(undefined, ["kept"]);
  expect(await once(undefined, ["m", "kept"], "orders")).toEqual([]);
});
