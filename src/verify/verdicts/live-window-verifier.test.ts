import { Asset, nativeToScVal } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { cooldown, counter, testSandbox, transactionsOnly } from "../../../test/support/sandbox.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { SorobanRpcClient } from "../../chain/rpc/client.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { SqlVerdictStore } from "../../store/verify/verdict-store.js";
import { createRevision } from "../../workers/definition/revision.js";
import { RpcEvents } from "../../workers/events/rpc-events.js";
import { LiveWindowVerifier } from "./live-window-verifier.js";
import { verifyWindows } from "./verify-windows.js";
import { fingerprintVerdicts, mergeVerdicts } from "./window-verdict.js";

async function setUp(sandboxOptions = {}) {
  const sandbox = await testSandbox(sandboxOptions);
  await sandbox.closeLedgers(2);
  const client = new SorobanRpcClient({ url: sandbox.url, fetch: sandbox.node.fetch, attempts: 1 });
  const store = new SqlVerdictStore(await testDatabase());
  const operator = sandbox.createAccount();
  const target = sandbox.deploy(counter);
  const start = sandbox.latest;
  const heard = { notices: [], verdicts: [] };
  const stamp = () => ({ sequence: sandbox.latest.sequence, closeTime: sandbox.latest.closeTime });
  const world = {
    sandbox,
    client,
    store,
    operator,
    target,
    heard,
    stamp,
    start: start.sequence,
    /** Due every `ledgers` ledgers from now, with two ledgers to the deadline and two of grace. */
    every: (ledgers) => ({
      kind: "time",
      schedule: { kind: "interval", everyMs: ledgers * 5000, startAt: start.closeTime * 1000, timezone: "UTC" },
    }),
    revision: (workerId, terms = {}) =>
      createRevision(workerId, {
        operator: operator.publicKey(),
        targetContractId: target,
        functionName: "tick",
        trigger: world.every(10),
        catchUp: "fire-all",
        latencyBoundLedgers: 2,
        graceLedgers: 2,
        activeFrom: start.sequence + 1,
        ...terms,
      }),
    verifier: (workers, options = {}) => {
      const verifier = new LiveWindowVerifier({
        network: "local",
        client,
        store,
        tip: new TipWatcher(client),
        notify: async (notice) => void heard.notices.push(notice),
        onVerdict: (verdict) => heard.verdicts.push(verdict),
        ...options,
      });
      verifier.setWorkers(workers.map((revisions) => ({ workerId: revisions[0].workerId, revisions })));
      return verifier;
    },
    /** Closes ledgers up to an offset from the start, with the verifiers keeping up. `acts` run before their ledger. */
    play: async (until, verifiers, acts = {}) => {
      while (sandbox.latest.sequence < start.sequence + until) {
        await acts[sandbox.latest.sequence + 1 - start.sequence]?.();
        await sandbox.closeLedger();
        await Promise.all(verifiers.map((verifier) => verifier.verifyThrough(stamp())));
      }
    },
    tick: () => sandbox.invoke(operator, target, "tick", []),
    stored: async () => mergeVerdicts((await store.list({ limit: 1000 })).items),
    statuses: async () => (await world.stored()).map((one) => `${one.conditionLedger - start.sequence} ${one.status}`),
    fromScratch: (revisions) => verifyWindows({ revisions, history: new RpcHistory(client) }),
  };
  return world;
}

test("replicas and a restart store the verdicts of the whole range, and tell of each change once", async () => {
  const { revision, verifier, play, tick, statuses, stored, fromScratch, heard } = await setUp();
  const revisions = [revision("w")];
  await play(21, [verifier([revisions]), verifier([revisions])], { 11: tick });
  await play(38, [verifier([revisions]), verifier([revisions])], { 23: tick, 37: tick });

  expect(await statuses()).toEqual(["10 fired", "20 late", "30 missed"]);
  expect(fingerprintVerdicts(await stored())).toBe((await fromScratch(revisions)).fingerprint);
  expect(heard.verdicts.map(({ status }) => status).join()).toBe("pending,fired,pending,late,pending,missed,missed");
  expect([...new Set(heard.notices.map(({ id }) => id))]).toEqual([`worker.missed:${(await stored())[2].windowId}`]);
});

test("idle time workers cost no visit and no request, and workers that wake together share their reads", async () => {
  const { sandbox, revision, every, verifier, play, tick, stored } = await setUp();
  const workers = Array.from({ length: 120 }, (_, index) => [
    revision(`w${index}`, { trigger: every(index < 20 ? 10 : 9999) }),
  ]);
  const live = verifier(workers);
  await play(2, [live]);
  expect(sandbox.node.count()).toBeLessThan(10);
  const before = { visits: live.status().visits, requests: sandbox.node.count() };
  await play(9, [live]);
  expect({ visits: live.status().visits, requests: sandbox.node.count() }).toEqual(before);

  await play(12, [live], { 11: tick });
  expect((await stored()).map(({ status }) => status)).toEqual(Array(20).fill("fired"));
  // The condition ledger, and the one with the call.
  expect(sandbox.node.count() - before.requests).toBe(2);
  expect(live.status()).toMatchObject({ through: sandbox.latest.sequence, workers: 120, error: undefined });
});

test("event workers share getEvents, and agree with a reading of whole ledgers", async () => {
  const { sandbox, revision, verifier, play, tick, statuses, stored, fromScratch } = await setUp();
  const emitter = sandbox.deploy(counter);
  const workers = ["a", "b"].map((topic) => [
    revision(topic, { trigger: { kind: "event", contractId: emitter, eventTopic: topic } }),
  ]);
  const emit = (topic) => sandbox.emit(emitter, [nativeToScVal(topic, { type: "symbol" })], nativeToScVal(1));
  const live = verifier(workers);
  await play(2, [live]);
  const before = sandbox.node.count("getEvents");
  await play(4, [live]);
  expect(sandbox.node.count("getEvents") - before).toBe(2);
  await play(6, [live], { 5: () => emit("a"), 6: () => Promise.all([emit("a"), tick()]) });
  await play(16, [], { 9: tick, 11: () => emit("b") });
  await play(17, [live]);

  expect(await statuses()).toEqual(["5 fired", "6 late", "11 missed"]);
  const whole = await Promise.all(workers.map(fromScratch));
  expect(fingerprintVerdicts(await stored())).toBe(fingerprintVerdicts(whole.flatMap(({ verdicts }) => verdicts)));
});

test("a payment opens an event trigger's window on a node without classic events", async () => {
  const { sandbox, revision, verifier, play, tick, statuses, stored, fromScratch } = await setUp();
  sandbox.node.faults.classicEvents = false;
  const contractId = Asset.native().contractId(sandbox.networkPassphrase);
  const revisions = [revision("w", { trigger: { kind: "event", contractId, eventTopic: "transfer" } })];
  const pay = () => sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 1n);
  await play(17, [verifier([revisions])], { 5: pay, 6: tick, 11: pay });
  expect(await statuses()).toEqual(["5 fired", "11 missed"]);
  expect(fingerprintVerdicts(await stored())).toBe((await fromScratch(revisions)).fingerprint);
});

test("a node that also declines getLedgers gives the same verdicts, live and from scratch", async () => {
  const { sandbox, client, operator, revision, verifier, play, tick, statuses, stored } = await setUp();
  const contractId = Asset.native().contractId(sandbox.networkPassphrase);
  const pay = () => sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 1n);
  // Only getLedgers has the close time of a ledger without transactions, so every ledger gets one.
  const other = sandbox.deploy(counter);
  const busy = Object.fromEntries(
    Array.from({ length: 19 }, (_, at) => [at, () => sandbox.invoke(operator, other, "tick", [])]),
  );
  await play(1, [], busy);
  const trigger = { kind: "event", contractId, eventTopic: "transfer" };
  const revisions = [revision("w", { trigger, activeFrom: sandbox.latest.sequence + 1 })];
  sandbox.node.faults = transactionsOnly();
  await play(18, [verifier([revisions])], { ...busy, 5: pay, 6: tick, 11: pay });
  expect(await statuses()).toEqual(["5 fired", "11 missed"]);
  const feed = new RpcEvents(client);
  const { fingerprint } = await verifyWindows({
    revisions,
    history: new RpcHistory(client),
    events: feed.find.bind(feed),
  });
  expect(fingerprintVerdicts(await stored())).toBe(fingerprint);
});

test("a window that the contract refuses at its deadline is excused, and its verdict is unchanged", async () => {
  const { sandbox, operator, revision, verifier, play, stored, fromScratch } = await setUp();
  const refusing = sandbox.deploy(cooldown);
  await sandbox.call(operator, refusing, "distribute", []);
  const workers = [
    [revision("lazy")],
    [revision("refused", { targetContractId: refusing, functionName: "distribute" })],
  ];
  const before = sandbox.node.count("simulateTransaction");
  await play(16, [verifier(workers)]);

  const [lazy, refused] = await stored();
  expect(lazy).toMatchObject({ status: "missed" });
  expect(lazy.excused).toBeUndefined();
  expect(refused).toMatchObject({ status: "missed", excused: { code: 1000, ledger: refused.deadlineLedger } });
  expect(sandbox.node.count("simulateTransaction") - before).toBe(2);
  expect(fingerprintVerdicts([refused])).toBe((await fromScratch(workers[1])).fingerprint);
});

test("an outage of the node or the store holds its place and accuses nobody", async () => {
  const { sandbox, store, revision, verifier, play, tick, statuses } = await setUp();
  let storeIsAway = false;
  const save = (...args) => (storeIsAway ? Promise.reject(new Error("store is away")) : store.save(...args));
  const live = verifier([[revision("w")]], { store: Object.assign(Object.create(store), { save }) });
  await play(10, [live]);
  sandbox.node.faults.httpError = 502;
  await play(13, [live], { 11: tick });
  expect(live.status().error).toContain("502");
  sandbox.node.faults = {};
  storeIsAway = true;
  await play(16, [live]);
  expect(live.status().error).toBe("Worker w: store is away");
  expect(await statuses()).toEqual(["10 pending"]);
  storeIsAway = false;
  await play(17, [live]);
  expect(await statuses()).toEqual(["10 fired"]);
  expect(live.status().error).toBeUndefined();
});

test.each(["time", "event"])("ledgers that the node dropped leave a window (%s) unverifiable", async (kind) => {
  const { sandbox, target, revision, verifier, play, tick, statuses } = await setUp({ retention: 8 });
  const trigger = { kind: "event", contractId: target, eventTopic: "go" };
  const emit = () =>
    kind === "event" && sandbox.emit(target, [nativeToScVal("go", { type: "symbol" })], nativeToScVal(1));
  const revisions = [revision("w", kind === "event" ? { trigger } : {})];
  await play(10, [verifier([revisions])], { 10: emit });
  await play(22, [], { 11: tick, 20: emit, 21: tick });
  await play(26, [verifier([revisions])]);
  expect(await statuses()).toEqual(["10 unverifiable", "20 fired"]);
});

test("an edit that is heard of late is judged again from its ledger, and a stale replica leaves that alone", async () => {
  const { start, revision, every, verifier, play, tick, statuses, stored, fromScratch, heard } = await setUp();
  const stale = verifier([[revision("w")]]);
  await play(35, [stale], { 13: tick, 16: tick, 31: tick });
  expect(await statuses()).toEqual(["10 late", "20 missed", "30 fired"]);

  const edited = [
    revision("w", { activeUntil: start + 11 }),
    revision("w", { activeFrom: start + 12, trigger: every(6) }),
  ];
  await play(36, [verifier([edited])]);
  await play(41, [stale]);
  await play(42, [verifier([edited])]);
  expect((await statuses()).slice(0, 3)).toEqual(["10 late", "12 late", "18 missed"]);
  expect(fingerprintVerdicts(await stored())).toBe((await fromScratch(edited)).fingerprint);
  const rejudged = heard.notices.filter(({ type }) => type === "worker.rejudged");
  expect(rejudged).toMatchObject([{ data: { ledger: start + 12, misses: 1 } }]);
});

test("run follows the tip until it is stopped, and a computation's window is stored as unverifiable", async () => {
  const { revision, verifier, play, tick, statuses, start } = await setUp();
  await play(12, [], { 11: tick });
  const controller = new AbortController();
  const live = verifier([[revision("w")]], { onVerdict: () => controller.abort() });
  await live.run(controller.signal);
  const window = { workerId: "x", conditionLedger: start + 3, conditionTime: 1, operator: "G" };
  await live.recordUnverifiable({ ...window, kind: "computation", windowId: `x:c:${start + 3}` });
  await live.recordUnverifiable({ ...window, kind: "time", windowId: "x:t:1000" });
  expect(await statuses()).toEqual(["10 fired", "3 unverifiable"]);
});
