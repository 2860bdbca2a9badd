import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { inspectStore } from "../../src/app/health/inspect/inspect-store.js";
import { systemClock } from "../../src/base/clock.js";
import { DeclarationStore } from "../../src/store/app/declaration-store.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { payEach, refusal, transfers } from "../support/api.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { testReceiver } from "../support/receiver.js";
import { sharedStore, type TestDaemon } from "./shared-store.js";

/** A config file with a webhook and a monitor of transfers, and what that webhook gets. */
async function fileOf(name: string, { sink = name, monitor = {}, status = 200 } = {}) {
  const { url, accepted } = await testReceiver(() => status);
  const events = (type: string) => accepted().flatMap(({ json }) => (json.type === type ? [json.data] : []));
  return {
    config: {
      sinks: { [sink]: { type: "webhook" as const, url: `${url}/hunter2` } },
      monitors: [{ ...transfers, id: name, notify: [sink], ...monitor }],
    },
    events,
    amounts: () => accepted().flatMap(({ json }) => json.data.occurrence?.args.amount ?? []),
  };
}

/** The first daemon on a store holds the source once it has read a ledger. */
async function holding(sandbox, starting: Promise<TestDaemon>) {
  const daemon = await starting;
  await sandbox.closeLedger();
  await daemon.caughtUp();
  return daemon;
}

/** Adds to a daemon's durations without waiting. */
function skippingClock() {
  let skipped = 0;
  const clock = { ...systemClock, now: () => systemClock.now() + skipped };
  return { clock, skip: (ms: number) => void (skipped += ms) };
}

describe("a monitor that the source's holder lacks", () => {
  test.each(["bob", "alice", undefined])("is matched when the holder's key is %s's", async (key) => {
    const { sandbox, start } = await sharedStore();
    const [theirs, ours] = [await fileOf("theirs", { monitor: { where: "args.amount > 5" } }), await fileOf("ours")];
    await holding(sandbox, start(key, theirs.config));
    await start("alice", ours.config);
    await payEach(sandbox, 5, 6);
    await eventually(ours.amounts).toEqual(["5", "6"]);
    await eventually(theirs.amounts).toEqual(["6"]);
  });

  test("follows its own file's edits and specs from the next ledger", async () => {
    const { sandbox, start } = await sharedStore();
    const ours = await fileOf("ours", { monitor: { spec: "token" } });
    await holding(sandbox, start("bob", { specs: { token: { catalog: "classic" } } }));
    const alice = await start("alice", { ...ours.config, specs: { token: { catalog: "stellar-asset" } } });
    await payEach(sandbox, 1);
    await eventually(ours.amounts).toEqual(["1"]);
    await alice.reload({ ...alice.config, monitors: [{ ...ours.config.monitors[0], where: "args.amount > 2" }] });
    await payEach(sandbox, 2, 3);
    await eventually(ours.amounts).toEqual(["1", "3"]);
  });

  test("has its notices sent to its own operator's sinks", async () => {
    const { sandbox, start } = await sharedStore();
    const [theirs, ours] = [
      await fileOf("theirs"),
      await fileOf("ours", { monitor: { where: "1 / (args.amount - 4) > 0" } }),
    ];
    const networks = (sink: string) => localNetwork(sandbox, { channels: [], notify: [sink] });
    await holding(sandbox, start("bob", { ...theirs.config, networks: networks("theirs") }));
    await start("alice", { ...ours.config, networks: networks("ours") });
    await payEach(sandbox, 4, 5);
    await eventually(() => ours.events("monitor.where_error")).toHaveLength(1);
    await eventually(theirs.amounts).toEqual(["4", "5"]);
    expect(theirs.events("monitor.where_error")).toEqual([]);
  });

  test("has its sinks told if the holder cannot compile it, and stops no other", async () => {
    const { sandbox, start, database } = await sharedStore();
    const [theirs, ours] = [await fileOf("theirs"), await fileOf("ours")];
    await holding(sandbox, start("bob", theirs.config));
    await start("alice", ours.config);
    const [declared] = (await new DeclarationStore(database).others()).declarations.filter(({ sinks }) => sinks.ours);
    const ofNewerRelease = declared.monitors.map((monitor) => ({ ...monitor, id: "newer", where: "novel(args)" }));
    await new DeclarationStore(database).publish("newer", { ...declared, monitors: ofNewerRelease }, 60_000);
    await payEach(sandbox, 1);
    await eventually(() => ours.events("monitor.cannot_match")).toMatchObject([{ monitor: "newer" }]);
    await eventually(() => [ours.amounts(), theirs.amounts()]).toEqual([["1"], ["1"]]);
  });

  test("does not have its waiting alerts taken for those of a sink that is gone", async () => {
    const { sandbox, start, database } = await sharedStore();
    const bob = await holding(sandbox, start("bob"));
    const alice = await start("alice", (await fileOf("ours", { status: 500 })).config);
    await payEach(sandbox, 1);
    await bob.caughtUp();
    expect(await new OutboxStore(database).stranded([])).toEqual([]);
    await alice.stop();
    expect(await new OutboxStore(database).stranded([])).toMatchObject([{ sink: "ours" }]);
  });
});

describe("ledgers that pass while a monitor's daemon is away", () => {
  test("are named to its sinks when it is back, if another daemon has read them", async () => {
    const { sandbox, start } = await sharedStore();
    const ours = await fileOf("ours");
    const bob = await holding(sandbox, start("bob"));
    await (await start("alice", ours.config)).stop();
    const fromLedger = sandbox.latest.sequence + 1;
    await payEach(sandbox, 1, 2);
    await bob.caughtUp();
    const toLedger = sandbox.latest.sequence;
    await start("alice", ours.config);
    await payEach(sandbox, 3);
    await eventually(ours.amounts).toEqual(["3"]);
    await eventually(() => ours.events("monitor.unmatched")).toMatchObject([{ monitor: "ours", fromLedger, toLedger }]);
  });

  test("are matched, with no notice, if it is the only daemon", async () => {
    const { sandbox, start } = await sharedStore();
    const ours = await fileOf("ours");
    await (await holding(sandbox, start("alice", ours.config))).stop();
    await payEach(sandbox, 1, 2);
    const alice = await start("alice", ours.config);
    await eventually(ours.amounts).toEqual(["1", "2"]);
    expect(await alice.items("/v1/notices?type=monitor.unmatched")).toEqual([]);
  });

  test("are named also when it was only frozen past its lease", async () => {
    const { sandbox, start, database } = await sharedStore();
    const [ours, { clock, skip }] = [await fileOf("ours"), skippingClock()];
    const bob = await holding(sandbox, start("bob", { leaseMs: 60_000 }));
    await start("alice", { ...ours.config, leaseMs: 60_000 }, { clock });
    await sql`update declarations set lease_until = 0`.execute(database.tables());
    await bob.reload(bob.config);
    await payEach(sandbox, 1);
    await bob.caughtUp();
    skip(60_000);
    await eventually(() => ours.events("monitor.unmatched")).toMatchObject([{ toLedger: sandbox.latest.sequence }]);
    await payEach(sandbox, 2);
    await eventually(ours.amounts).toEqual(["2"]);
  });
});

describe("an id that a running daemon has other settings for", () => {
  test("is refused to another key at start, at reload and through the API", async () => {
    const { start } = await sharedStore();
    const [ours, theirs] = [await fileOf("ours", { sink: "ops" }), await fileOf("theirs", { sink: "ops" })];
    const alice = await start("alice", ours.config);
    await expect(start("bob", theirs.config)).rejects.toThrow("sinks/ops has other settings in a running daemon");
    await expect(start(undefined, theirs.config)).rejects.toMatchObject({ code: "id_in_use" });
    const bob = await start("bob");
    const monitor = { ...transfers, id: "ours" };
    await expect(bob.reload({ ...bob.config, monitors: [monitor] })).rejects.toThrow("monitors/ours has other");
    expect(await refusal(bob.post("/v1/monitors", monitor))).toEqual([409, "read_only"]);
    await bob.reload({ ...bob.config, ...ours.config });
    await alice.stop();
    await bob.reload({ ...bob.config, ...theirs.config });
  });

  test("is refused also where the other daemon has it from the API", async () => {
    const { start } = await sharedStore();
    const alice = await start("alice");
    await alice.post("/v1/sinks", { id: "ops", type: "webhook", url: "https://example.com/ours" });
    const { config } = await fileOf("theirs", { sink: "ops" });
    await expect(start("bob", config)).rejects.toThrow("sinks/ops has other settings");
  });

  test("is an error in `check` for another key, and a warning for a replica", async () => {
    const { start, keys } = await sharedStore();
    const alice = await start("alice", (await fileOf("ours", { sink: "ops" })).config);
    const input = { ...alice.config, ...(await fileOf("theirs", { sink: "ops" })).config };
    const check = async (key: string) => {
      vi.stubEnv("SIDEREAL_OPERATOR_SECRET", keys[key].secret());
      const { findings, database } = await inspectStore(await resolveConfig(input, { directory: "." }));
      vi.unstubAllEnvs();
      await database?.close();
      return findings.filter(({ detail }) => detail.includes("sinks/ops")).map(({ status }) => status);
    };
    expect([await check("bob"), await check("alice")]).toEqual([["error"], ["warning"]]);
  });

  test("can be rolled out among replicas, which tell of it if they still differ after five minutes", async () => {
    const { start } = await sharedStore();
    const [ours, { clock, skip }] = [await fileOf("ours"), skippingClock()];
    const edited = await start("alice", ours.config);
    const behind = await start("alice", ours.config, { clock });
    await edited.reload({ ...edited.config, monitors: [{ ...ours.config.monitors[0], where: "args.amount > 2" }] });
    expect(await behind.items("/v1/notices?type=resource.conflict")).toEqual([]);
    const laterNotices = () => {
      skip(300_000);
      return ours.events("resource.conflict");
    };
    await eventually(laterNotices).toMatchObject([{ kind: "monitors", id: "ours" }]);
    await untilConcerns(behind, "resource.conflict", "monitors/ours");
    await edited.reload(edited.config);
    await untilConcerns(behind, "resource.conflict");
  });
});

test("a file's sink leaves only a fingerprint in the store", async () => {
  const { start, database } = await sharedStore();
  await start("alice", (await fileOf("ours")).config);
  const { rows } = await sql`select * from declarations`.execute(database.tables());
  expect(rows).toHaveLength(1);
  expect(JSON.stringify(rows)).not.toMatch(/hunter2|127\.0\.0\.1/);
});

test("the id of a worker that has ended is refused without saying that it runs", async () => {
  const { sandbox, start, worker } = await sharedStore();
  const [alice, bob] = [await start("alice"), await start("bob")];
  await alice.post("/v1/workers", worker("alice"));
  await sandbox.closeLedger();
  await alice.delete("/v1/workers/job");
  const { status, body } = await bob.post("/v1/workers", worker("bob"));
  expect([status, body.error.message]).toEqual([409, expect.stringContaining("even once the worker has ended")]);
});
