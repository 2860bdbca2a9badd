import { Networks } from "@stellar/stellar-sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { START_TIME } from "../../../test/support/sandbox.js";
import { EVERYTHING, testNetwork } from "../../../test/support/sources.js";
import { silentLogger } from "../../base/logger.js";
import { SorobanRpcClient } from "../../chain/rpc/client.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { sourceStore } from "../../store/watch/source-store.js";
import { NetworkSource } from "./network-source.js";

const DAY = 86_400;
const RESET = { state: "halted", problem: { code: "network_reset", message: expect.stringContaining("new store") } };

/** A store that has read ledgers 1000 to 1010 of one chain, and endpoints that can be put on others. */
async function filledStore(options = {}) {
  const old = await testNetwork(options);
  const { clock } = old;
  const store = sourceStore(await testDatabase({ clock }));
  const notices = new Map();
  const committed: string[] = [];
  const requests: string[] = [];

  /** @param nodes Each endpoint's node. It is looked up for each request, so a test can change it. */
  async function start(nodes, more = {}) {
    const endpoints = nodes.map((_node, index) => ({ name: "ab"[index], url: `http://127.0.0.1/${index}` }));
    const fetch = (url, init) => {
      requests.push(JSON.parse(init.body).method);
      const node = nodes[Number(url.at(-1))];
      return node.fetch(node.url, init);
    };
    const client = new SorobanRpcClient({ endpoints, clock, fetch });
    const source = new NetworkSource({
      ...{ network: "net", client, store, clock, logger: silentLogger, needs: () => old.pings },
      tip: new TipWatcher(client, { clock }),
      async commit(batch, lease) {
        await store.advance(lease, batch);
        committed.push(...batch.slices.flatMap(({ events }) => events.map(({ txHash }) => txHash)));
      },
      notify: async (notice) => void notices.set(notice.id, notice),
      ...more,
    });
    await source.open();
    const abort = new AbortController();
    const running = source.run(abort.signal);
    const stop = () => Promise.resolve(abort.abort()).then(() => running);
    onTestFinished(stop);
    return { source, client, stop, halts: () => clock.until(() => source.status().state === "halted") };
  }

  /** Another chain under the passphrase, with a ping in its ledger `tip`. */
  async function otherChain(tip: number, more = {}) {
    const network = await testNetwork({ ...options, startTime: START_TIME + DAY, ...more });
    await network.sandbox.closeLedgers(tip - 1 - network.sandbox.latest.sequence);
    await network.ping();
    return network;
  }

  const cursor = async () => (await store.get("net")).cursor;
  const reaches = ({ sandbox }) => clock.until(async () => (await cursor()) === sandbox.latest.sequence, 600_000);
  const first = await start([old.sandbox.node]);
  await old.sandbox.closeLedgers(10);
  await reaches(old);
  await clock.sleep(2_000);
  await first.stop();
  return { old, clock, store, notices, committed, requests, start, otherChain, cursor, reaches };
}

describe("a source halts, with its cursor where it was, on a new chain that has grown past it", () => {
  test.each([
    ["reads only events", {}, {}],
    ["reads whole ledgers", {}, { needs: () => EVERYTHING }],
    [
      "is refused whole ledgers",
      { onRequest: ({ method }) => ({ httpError: method === "getLedgers" ? 403 : undefined }) },
      {},
    ],
  ])("when it is started again, and %s", async (_how, faults, more) => {
    const { start, otherChain, cursor, committed, notices, clock } = await filledStore();
    const { sandbox } = await otherChain(1_015);
    sandbox.node.faults = faults;
    const { source, halts } = await start([sandbox.node], more);
    await halts();
    await clock.sleep(60_000);
    expect(source.status()).toMatchObject({ ...RESET, cursor: 1_010, gaps: 0 });
    expect([await cursor(), committed]).toEqual([1_010, []]);
    expect([...notices.values()]).toMatchObject([{ type: "source.halted", data: { code: "network_reset" } }]);
  });

  test("and does not take that chain's tip from a node that is slow to compare", async () => {
    const { start, otherChain, clock } = await filledStore();
    const { node } = (await otherChain(1_015)).sandbox;
    const slow = { url: node.url, fetch: (url, init) => clock.sleep(1_500).then(() => node.fetch(url, init)) };
    const starting = start([slow]);
    await clock.sleep(60_000);
    expect((await starting).source.status()).toMatchObject({ ...RESET, tip: 1_010, lag: 0 });
  });

  test.each([
    ["by one ledger and a few seconds, with no call failing", 1_011, { startTime: START_TIME + 3 }],
    ["by far", 1_060, {}],
    [
      "whose clock is behind, and whose node has dropped the first ledgers",
      1_015,
      { startTime: START_TIME - 3, retention: 8 },
    ],
  ])("while it runs: %s", async (_how, tip, more) => {
    const { old, start, otherChain, cursor, committed, clock, reaches } = await filledStore();
    const nodes = [old.sandbox.node];
    const { source, halts } = await start(nodes, { needs: () => old.pings });
    const { node } = (await otherChain(tip, more)).sandbox;
    await clock.sleep(2_000);
    nodes[0] = node;
    await halts();
    expect(source.status()).toMatchObject(RESET);
    expect([await cursor(), committed]).toEqual([1_010, []]);

    nodes[0] = old.sandbox.node;
    const sent = await old.ping();
    await reaches(old);
    expect(committed).toEqual(sent);
    await clock.until(() => source.status().state === "live");
  });

  test("when the new chain was too short to tell at first", async () => {
    const { start, otherChain, cursor, clock } = await filledStore();
    const { sandbox } = await otherChain(999, { startLedger: 995, startTime: START_TIME - 22 });
    const { source, halts } = await start([sandbox.node]);
    await clock.sleep(5_000);
    expect(source.status().problem).toBeUndefined();
    await sandbox.closeLedgers(12);
    await halts();
    expect(await cursor()).toBe(1_010);
  });

  test("and a pause, a skip and another replica do not get past that", async () => {
    const { start, otherChain, cursor, committed, clock } = await filledStore();
    const { node } = (await otherChain(1_015)).sandbox;
    const [holder, standby] = [await start([node]), await start([node])];
    await standby.halts();
    await standby.source.pause();
    await expect(standby.source.skip(1_015)).rejects.toMatchObject({ code: "invalid_skip" });
    await standby.source.resume();
    await holder.stop();
    await clock.sleep(40_000);
    expect(standby.source.status()).toMatchObject(RESET);
    expect([await cursor(), committed]).toEqual([1_010, []]);
  });
});

describe("a node that has dropped every ledger that was read", () => {
  test("is known for a new testnet by the time that has passed", async () => {
    const { start, otherChain } = await filledStore({ networkPassphrase: Networks.TESTNET });
    const { sandbox } = await otherChain(1_020, { retention: 3, startTime: START_TIME + 8 * DAY });
    const { source, halts } = await start([sandbox.node]);
    await halts();
    expect(source.status()).toMatchObject({ ...RESET, cursor: 1_010, gaps: 0 });
  });

  test.each(["an archive", "its own datastore"])("is known for a new chain by %s", async (witness) => {
    const { start, otherChain } = await filledStore();
    const { sandbox, archive } = await otherChain(1_020);
    sandbox.node.faults = { retention: 3, datastore: witness === "an archive" ? undefined : {} };
    const { source, halts } = await start(
      [sandbox.node],
      witness === "an archive" && { archive: archive(1_000, 1_020) },
    );
    await halts();
    expect(source.status()).toMatchObject({ ...RESET, cursor: 1_010 });
  });

  test.each([
    ["a local network that stood still for a month", Networks.STANDALONE, 30 * DAY],
    ["a testnet that stood still for six days", Networks.TESTNET, 6 * DAY],
  ])("makes a gap and no alarm on %s", async (_what, networkPassphrase, seconds) => {
    const { old, start, reaches, notices } = await filledStore({ networkPassphrase });
    await old.sandbox.closeLedger({ seconds });
    await old.sandbox.closeLedgers(9);
    old.sandbox.node.faults.retention = 3;
    await start([old.sandbox.node]);
    await reaches(old);
    expect([...notices.values()].map(({ type }) => type)).toEqual(["source.gap"]);
  });
});

describe("no alarm is raised", () => {
  test("by an endpoint on another chain beside a right one, which is read alone", async () => {
    const { old, start, otherChain, reaches, committed, notices } = await filledStore();
    const { client, source } = await start([(await otherChain(1_015)).sandbox.node, old.sandbox.node]);
    const sent = await old.ping();
    await reaches(old);
    expect([committed, notices.size, source.status().problem]).toEqual([sent, 0, undefined]);
    expect(client.endpoints().map(({ state }) => state)).toEqual(["wrong-network", "healthy"]);
  });

  test("by single answers from another chain behind a balancer, which are not used", async () => {
    const { old, start, otherChain, reaches, committed, notices } = await filledStore();
    const stray = (await otherChain(1_012, { startTime: START_TIME + 2 })).sandbox.node;
    let answers = 0;
    const fetch = (_url, init) => (++answers % 7 === 0 ? stray : old.sandbox.node).fetch(old.sandbox.url, init);
    await start([{ fetch }]);
    const sent = [];
    for (let ledgers = 0; ledgers < 12; ledgers++) sent.push(...(await old.ping().finally(() => reaches(old))));
    expect([committed, notices.size]).toEqual([sent, 0]);
  });

  test("by a gateway that declines getTransaction", async () => {
    const { old, start, reaches, committed } = await filledStore();
    old.sandbox.node.faults.onRequest = ({ method }) => ({ httpError: method === "getTransaction" ? 403 : undefined });
    await start([old.sandbox.node]);
    const sent = await old.ping();
    await reaches(old);
    expect(committed).toEqual(sent);
  });

  test("by a node that lags behind what was read, or by a leap in time", async () => {
    const { old, start, reaches, notices, clock } = await filledStore();
    old.sandbox.node.faults = { lag: 5, retention: 4 };
    const { source } = await start([old.sandbox.node]);
    await clock.sleep(5_000);
    await old.sandbox.closeLedger({ seconds: 90 * DAY });
    old.sandbox.node.faults = { retention: 4 };
    await reaches(old);
    expect([notices.size, source.status().problem]).toEqual([0, undefined]);
  });
});

test("the landmarks follow the tip, at no cost in requests", async () => {
  const { old, start, reaches, store, requests, clock } = await filledStore();
  await start([old.sandbox.node]);
  await clock.sleep(2_000);
  requests.length = 0;
  for (let ledgers = 0; ledgers < 5; ledgers++) await old.ping().then(() => reaches(old));
  await clock.sleep(2_000);
  expect((await store.get("net")).landmarks.latest).toEqual({ sequence: 1_015, closeTime: START_TIME + 75 });
  expect(requests.filter((method) => method !== "getHealth")).toEqual(Array(5).fill("getEvents"));
});
