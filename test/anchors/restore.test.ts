import { expect, test } from "vitest";
import { copyStore } from "../../src/store/copy-store.js";
import { anchoredScene, dailyAt, records } from "../support/anchors.js";
import { runCli } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { storeLocation } from "../support/database.js";
import { untilConcerns } from "../support/health.js";

/** A job at midnight is backed up, moved to `hour`, and fired on three days. Then the backup is put in place. */
async function restored(hour: number, viaApi = false) {
  const scene = await anchoredScene();
  const { job, start, advance, advanceTo, file } = scene;
  const moved = job({ trigger: dailyAt(hour) });
  const first = await start(viaApi ? {} : { workers: [job()] });
  if (viaApi) await first.post("/v1/workers", job());
  await advance(2);
  const stale = await first.manifest();
  const store = await storeLocation();
  await first.stop();
  await copyStore(first.store, store);
  const second = await start({ workers: viaApi ? [] : [moved], store: first.store });
  if (viaApi) await second.put("/v1/workers/job", moved);
  await advance(2);
  for (let day = 0; day < 3; day++) {
    await advanceTo(hour, 2);
    await advanceTo(hour + 0.5, 4);
  }
  const published = await second.manifest();
  await second.stop();
  const config = { workers: viaApi ? [] : [moved], store };
  return { ...scene, config, stale: file(stale), published: file(published), moved };
}

test.each([
  ["earlier", 1],
  ["later", 13],
])("a backup from before the job was moved (%s in the day) holds its windows, and recovers", async (_name, hour) => {
  const { sb, config, published, stale, start, advance, advanceTo, calls, anchor, windowsIn, check } =
    await restored(hour);
  const written = await anchor();
  // Past midnight, when the backup's own schedule has one window more than there were calls.
  await advanceTo(0, 5);
  const lost = await start(config);
  await advance(15);
  expect([await calls(), await anchor(), await lost.statuses()]).toEqual([3, written, []]);
  expect((await windowsIn(config.store)).filter(({ state }) => state === "held").length).toBeGreaterThan(0);
  expect(await lost.notices("operator.foreign_anchor")).toMatchObject([
    { message: expect.stringContaining("recover") },
  ]);
  expect(records((await lost.cli("anchors")).stdout)).toMatchObject([{ state: "foreign" }]);
  await untilConcerns(lost, "operator.foreign_anchor", "recover");
  await untilConcerns(lost, "worker.held", "anchor is not this store's");

  const recover = (manifest) => lost.cli("anchors", "recover", "--manifest", manifest);
  expect(await recover(published)).toMatchObject({ code: 2, stderr: expect.stringContaining("is running") });
  await lost.stop();
  expect(await recover(stale)).toMatchObject({ code: 2, stderr: expect.stringContaining("has a newer anchor") });
  expect(await recover(published)).toMatchObject({ code: 0 });

  const sequence = sb.sequence(config.workers[0].operator);
  const recovered = await start(config);
  await advance(15);
  expect([await calls(), await recovered.statuses()]).toEqual([3, ["fired", "fired", "fired"]]);
  expect(sb.sequence(config.workers[0].operator)).toBe(sequence);
  await untilConcerns(recovered, "operator.foreign_anchor");
  await untilConcerns(recovered, "worker.held");
  await advanceTo(hour, 4);
  expect([await calls(), (await recovered.scorecard()).basis]).toEqual([4, "anchored"]);
  expect((await check("score", await recovered.manifest())).records).toMatchObject([
    { basis: "anchored", score: 1000 },
  ]);
});

test("while its log is lost it fires new windows, and recovery pays what was really owed", async () => {
  const { config, published, start, advance, advanceTo, calls } = await restored(1);
  await advanceTo(1, 5);
  const lost = await start(config);
  await advance(5);
  await advanceTo(1, 5);
  expect(await calls()).toBe(4);
  await lost.stop();
  await lost.cli("anchors", "recover", "--manifest", published);
  const recovered = await start(config);
  await advance(10);
  expect([await calls(), await recovered.statuses()]).toEqual([5, ["fired", "fired", "fired", "missed", "fired"]]);
});

test("recovery gives a worker that was edited through the API its newest definition", async () => {
  const { config, published, start, advance, advanceTo, calls, anchor, moved } = await restored(1, true);
  const written = await anchor();
  const lost = await start(config);
  await lost.stop();
  expect(await lost.cli("anchors", "recover", "--manifest", published)).toMatchObject({ code: 0 });
  const recovered = await start(config);
  await advance(3);
  await advanceTo(1, 4);
  expect((await recovered.get("/v1/workers/job")).body.trigger).toEqual(moved.trigger);
  expect([await calls(), await anchor()]).toEqual([4, written]);
});

test("a store that was lost altogether is made again from the manifest", async () => {
  const { sb, config, published, start, advance, calls, file } = await restored(1);
  const fresh = { ...config, store: await storeLocation() };
  const path = file({ ...fresh, networks: localNetwork(sb) });
  expect(await runCli(["anchors", "recover", "--manifest", published, "--config", path])).toMatchObject({ code: 0 });
  const recovered = await start(fresh);
  await advance(5);
  expect([await calls(), await recovered.statuses()]).toEqual([3, ["fired", "fired", "fired"]]);
  expect(await recovered.scorecard()).toMatchObject({ basis: "anchored" });
});

test("without a manifest the log is restarted, and every later score over that time says so", async () => {
  const { sb, config, start, advance, advanceTo, calls, anchor, check } = await restored(1);
  const written = await anchor();
  const lost = await start(config);
  await advance(2);
  expect(await lost.cli("anchors", "restart")).toMatchObject({ code: 0 });
  await advance(3);
  await eventually(anchor).not.toEqual(written);
  const from = String(sb.latest.sequence);
  await advanceTo(1, 4);
  const manifest = await lost.manifest();
  expect(await calls()).toBe(4);
  expect((await check("score", manifest)).records).toMatchObject([
    { basis: "self-declared", caveats: expect.arrayContaining([expect.stringContaining("replaced its log")]) },
  ]);
  expect((await check("score", manifest, "--from", from)).records).toMatchObject([{ basis: "anchored" }]);
  expect(await lost.cli("anchors", "restart")).toMatchObject({ code: 2 });
});
