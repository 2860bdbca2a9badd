import { spawnSync } from "node:child_process";
import { hostname } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { storeOf } from "../../../test/support/exports.js";
import { EVERYTHING, testNetwork } from "../../../test/support/sources.js";
import { SiderealError } from "../../base/errors.js";
import { silentLogger } from "../../base/logger.js";
import { openExport } from "../../chain/exports/open-export.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { sourceStore } from "../../store/watch/source-store.js";
import { NetworkSource } from "./network-source.js";

async function installation() {
  const network = await testNetwork();
  const { clock, sandbox } = network;
  const store = sourceStore(await testDatabase({ clock }));
  const committed = [];
  const notices = new Map();
  const commit = async (batch, lease) => {
    await store.advance(lease, batch);
    for (const slice of batch.slices)
      if (slice.sequence <= batch.through) committed.push(...slice.events.map(({ txHash }) => txHash));
  };

  /** Starts a replica. While its `link.cut` is set it cannot reach the store, which to the others looks like death. */
  async function start(options = {}) {
    const link = { cut: false };
    const overLink =
      (work) =>
      (...args) =>
        link.cut ? Promise.reject(new Error("connection lost")) : work(...args);
    const { client = network.connect() } = options;
    const source = new NetworkSource({
      network: "net",
      client,
      tip: new TipWatcher(client, { clock }),
      logger: silentLogger,
      store: Object.fromEntries(Object.entries(store).map(([name, method]) => [name, overLink(method)])),
      needs: () => network.pings,
      commit: overLink(commit),
      notify: async (notice) => void notices.set(notice.id, notice),
      clock,
      ...options,
    });
    await source.open();
    const abort = new AbortController();
    const running = source.run(abort.signal);
    const stop = () => {
      abort.abort();
      return running;
    };
    onTestFinished(stop);
    const reaches = (state) => clock.until(() => source.status().state === state);
    return { source, link, stop, reaches };
  }

  const caughtUp = () => clock.until(async () => (await store.get("net"))?.cursor === sandbox.latest.sequence);
  return { ...network, store, committed, notices, commit, start, caughtUp };
}

describe("starting", () => {
  test("begins at the tip, and after a restart at the cursor, whatever startLedger says", async () => {
    const { ping, start, caughtUp, committed, sandbox } = await installation();
    await ping();
    const sent = await ping();
    const first = await start();
    await caughtUp();
    await first.stop();
    expect(first.source.status().state).toBe("stopped");
    sent.push(...(await ping()), ...(await ping()));
    const { source } = await start({ startLedger: 5 });
    await caughtUp();
    expect(committed).toEqual(sent);
    expect(source.status()).toMatchObject({ state: "live", cursor: sandbox.latest.sequence, lag: 0 });
  });

  test("throws for a startLedger that is too old, and stores nothing", async () => {
    const { start, store } = await installation();
    await expect(start({ startLedger: 5 })).rejects.toMatchObject({ code: "start_out_of_range" });
    expect(await store.get("net")).toBeUndefined();
  });

  test("throws when the endpoints serve another network than the config or the store", async () => {
    const { start, store, connect } = await installation();
    await expect(start({ client: connect(undefined, { networkPassphrase: "Main" }) })).rejects.toThrow(
      'should be "Main"',
    );
    await store.create("net", { passphrase: "Main", cursor: 5, tip: 5 });
    await expect(start()).rejects.toThrow('The store follows "Main"');
  });

  test("begins below the advertised range of an archive node", async () => {
    const { ping, start, caughtUp, committed, sandbox, first } = await installation();
    const sent = [...(await ping()), ...(await ping()), ...(await ping())];
    sandbox.node.faults = { retention: 1, datastore: {} };
    await start({ startLedger: first, needs: () => EVERYTHING });
    await caughtUp();
    expect([...new Set(committed)]).toEqual(sent);
  });

  test("does not take a node that lags far behind a balancer for another network", async () => {
    const { start, sandbox, caughtUp } = await installation();
    await sandbox.closeLedgers(1_100);
    sandbox.node.failNext({ lag: 1_100 }, { method: "getHealth" });
    const { source } = await start({ startLedger: sandbox.latest.sequence });
    await caughtUp();
    expect(source.status()).toMatchObject({ cursor: sandbox.latest.sequence, gaps: 0 });
  });

  test("throws for an archive from before a reset", async () => {
    const [old, { start, ping, first }] = [await testNetwork(), await installation()];
    await old.ping();
    await ping();
    await expect(start({ archive: old.archive(first, first) })).rejects.toMatchObject({ code: "wrong_network" });
  });

  test("reads an archive up to its unreadable end, and halts there rather than skip it", async () => {
    const { ping, start, committed, sandbox, first, store } = await installation();
    const sent = [...(await ping()), ...(await ping())];
    await sandbox.closeLedgers(4);
    sandbox.node.faults.retention = 2;
    const archive = await openExport([storeOf(sandbox, first, first + 3, first + 2)]);
    const { source, reaches } = await start({ archive, startLedger: first });
    await reaches("halted");
    expect([...new Set(committed)]).toEqual(sent);
    expect(source.status()).toMatchObject({ gaps: 0, problem: { code: "ledger_undecodable" } });
    expect((await store.get("net")).cursor).toBe(first + 1);
  });

  test("waits for endpoints that are away", async () => {
    const { start, sandbox } = await installation();
    sandbox.node.faults.down = true;
    const { source, reaches } = await start();
    expect(source.status()).toMatchObject({ state: "degraded", problem: { code: "rpc_unavailable" } });
    sandbox.node.faults = {};
    await reaches("live");
  });

  test("reports a tip far below the cursor as a reset, and keeps the cursor", async () => {
    const { start, store, sandbox } = await installation();
    await store.create("net", { passphrase: sandbox.networkPassphrase, cursor: 900_000, tip: 900_000 });
    const { source, reaches } = await start();
    await reaches("degraded");
    expect(source.status()).toMatchObject({ cursor: 900_000, problem: { code: "network_reset" } });
  });
});

describe("trouble", () => {
  test.each([
    ["the endpoints", ({ node }, _, down) => Object.assign(node.faults, { down })],
    ["the store", (_, link, cut) => Object.assign(link, { cut })],
  ])("holds its place through an outage of %s, and recovers", async (_, setAway) => {
    const { start, sandbox, ping, caughtUp, committed, clock } = await installation();
    const { link, reaches } = await start();
    await caughtUp();
    setAway(sandbox, link, true);
    const sent = await ping();
    await reaches("degraded");
    await clock.sleep(20_000);
    setAway(sandbox, link, false);
    await caughtUp();
    await reaches("live");
    expect(committed).toEqual(sent);
  });

  test("a commit that went through but seemed to fail is not repeated", async () => {
    const { start, ping, commit, caughtUp, committed } = await installation();
    const sent = await ping();
    const { reaches } = await start({
      commit: (batch, lease) => commit(batch, lease).then(() => Promise.reject(new Error("reset"))),
    });
    await caughtUp();
    await reaches("live");
    sent.push(...(await ping()));
    await caughtUp();
    expect(committed).toEqual(sent);
  });

  test("what a commit leaves of a batch is fetched again", async () => {
    const { start, ping, commit, caughtUp, committed, first } = await installation();
    const sent = [...(await ping()), ...(await ping()), ...(await ping())];
    const advanced = [];
    await start({
      startLedger: first,
      commit: async (batch, lease) => {
        await commit({ ...batch, through: batch.from }, lease);
        advanced.push(batch.from);
        return batch.from;
      },
    });
    await caughtUp();
    expect([committed, advanced]).toEqual([sent, [first, first + 1, first + 2]]);
  });

  test("a ledger that cannot be decoded halts the source before it, with one notice", async () => {
    const { start, first, ping, notices, clock } = await installation();
    await ping();
    const commit = () => Promise.reject(new SiderealError("ledger_undecodable", `Ledger ${first} is strange`));
    const { source, reaches } = await start({ commit });
    await reaches("halted");
    await clock.sleep(31_000);
    expect(source.status()).toMatchObject({ state: "halted", cursor: first - 1 });
    expect([...notices.values()]).toMatchObject([
      { type: "source.halted", message: expect.stringContaining("is strange") },
    ]);
  });

  async function afterLongStop(options) {
    const setup = await installation();
    const before = await setup.start();
    await setup.caughtUp();
    await before.stop();
    await setup.ping();
    await setup.ping();
    const kept = [...(await setup.ping()), ...(await setup.ping())];
    setup.sandbox.node.faults.retention = 2;
    return { ...setup, ...(await setup.start(options)), kept, gap: { from: setup.first, to: setup.first + 1 } };
  }

  test("a gap is stored, counted, announced and shown", async () => {
    const counted = [];
    const { source, caughtUp, committed, kept, store, notices, gap } = await afterLongStop({
      hooks: { gap: (span) => counted.push(span) },
    });
    await caughtUp();
    expect([committed, counted]).toEqual([kept, [gap]]);
    expect((await store.gaps({ limit: 9 })).items).toMatchObject([{ ...gap, reason: "history" }]);
    expect([...notices.values()]).toMatchObject([{ type: "source.gap", data: gap }]);
    expect(await source.refresh()).toMatchObject({ state: "degraded", gaps: 1, problem: { code: "history_gap" } });
  });

  test("under halt the cursor stays until an operator skips the gap", async () => {
    const { source, reaches, caughtUp, committed, kept, gap } = await afterLongStop({ onGap: "halt" });
    await reaches("halted");
    expect(source.status()).toMatchObject({ cursor: gap.from - 1, gaps: 0 });
    await source.pause();
    await source.skip(gap.to + 1);
    await source.resume();
    expect(await caughtUp()).toBeLessThan(2_000);
    expect([committed, source.status().state]).toEqual([kept, "live"]);
  });
});

describe("replicas", () => {
  async function pair(options = {}) {
    const setup = await installation();
    const a = await setup.start({ holder: "a", ...options });
    await setup.caughtUp();
    return { ...setup, a, b: await setup.start({ holder: "b" }) };
  }

  test("another takes over from a dead one within 15 s, and the old one, back again, writes nothing", async () => {
    const { a, b, ping, caughtUp, committed, clock } = await pair();
    a.link.cut = true;
    const sent = await ping();
    const tookMs = await caughtUp();
    expect([tookMs > 8_000, tookMs < 15_000]).toEqual([true, true]);
    a.link.cut = false;
    sent.push(...(await ping()));
    await clock.sleep(3_000);
    expect(committed).toEqual(sent);
    for (const { source } of [a, b]) expect(source.status()).toMatchObject({ state: "live", holder: "b", lag: 0 });
  });

  test("a clean stop hands over without waiting for the lease", async () => {
    const { a, ping, caughtUp } = await pair();
    await a.stop();
    await ping();
    expect(await caughtUp()).toBeLessThan(2_000);
  });

  test("a restart takes over at once from a process on this host that has ended, but not from one that runs", async () => {
    const { start, store, sandbox, clock } = await installation();
    await store.create("net", { passphrase: sandbox.networkPassphrase, cursor: sandbox.latest.sequence, tip: 0 });
    const alive = await store.acquire("net", `${hostname()}:${process.pid}:x`, 10_000);
    const first = await start({ holder: "first" });
    await clock.sleep(200);
    expect(first.source.status().holder).toBe(alive.holder);
    await store.acquire("net", `${hostname()}:${spawnSync(process.execPath, ["-v"]).pid}:x`, 10_000, alive.holder);
    const second = await start({ holder: "second" });
    await clock.sleep(200);
    expect(second.source.status().holder).toBe("second");
  });

  test("a stuck call does not cost the lease, nor hold up a stop", async () => {
    const { a, b, sandbox, ping, clock, first } = await pair();
    sandbox.node.failNext({ hang: true }, { method: "getEvents" });
    await ping();
    await clock.sleep(25_000);
    expect(b.source.status()).toMatchObject({ holder: "a", cursor: first - 1, lag: 1 });
    await a.stop();
  });

  test("any of them can pause, skip and resume", async () => {
    const { a, b, ping, clock, first, caughtUp, committed } = await pair();
    await expect(b.source.skip(first + 1)).rejects.toMatchObject({ code: "source_not_paused" });
    await b.source.pause();
    await ping();
    await ping();
    const sent = await ping();
    await clock.sleep(4_000);
    for (const { source } of [a, b])
      expect(source.status()).toMatchObject({ state: "paused", cursor: first - 1, lag: 3 });
    await expect(b.source.skip(first + 4)).rejects.toThrow(`the last one seen is ${first + 2}`);
    expect(await b.source.skip(first + 2)).toMatchObject({ from: first, to: first + 1, reason: "skip" });
    await b.source.resume();
    await caughtUp();
    expect(committed).toEqual(sent);
  });
});
