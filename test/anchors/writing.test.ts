import { Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { anchoredScene, DAY, dailyAt, records } from "../support/anchors.js";
import { testDatabase } from "../support/database.js";
import { untilConcerns } from "../support/health.js";
import { every } from "../support/workers.js";

const XLM = 10_000_000n;
const anchorsIn = async (daemon) =>
  daemon.daemon.context.database.tables().selectFrom("submissions").selectAll().where("window_id", "=", "").execute();

test("one transaction anchors all the workers of a change, and nothing is written while nothing changes", async () => {
  const { sb, operator, job, start, advance, anchor } = await anchoredScene();
  const before = sb.sequence(operator);
  const daemon = await start({ workers: [job(), job({ id: "second", after: "job" })] });
  await advance(4);
  await daemon.edit(job({ trigger: dailyAt(1) }), job({ id: "second", after: "job", graceLedgers: 5 }));
  await advance(4);
  await daemon.edit(
    job({ trigger: dailyAt(1), notDueErrors: [3] }),
    job({ id: "second", after: "job", graceLedgers: 5 }),
  );
  await advance(4);

  const { workers, logs } = await daemon.manifest();
  expect(sb.sequence(operator) - before).toBe(2n);
  expect(logs[0].entries.map(({ type, worker }) => `${worker} ${type}`)).toEqual([
    ...["job revision", "second revision"],
    ...["job ending", "job revision", "second ending", "second revision"],
  ]);
  expect(logs[0].anchors.map(({ ledger }) => ledger)).toEqual(workers[0].revisions.map(({ activeFrom }) => activeFrom));
  expect(logs[0].anchors.map(({ transaction }) => sb.transaction(transaction).status)).toEqual(["SUCCESS", "SUCCESS"]);
  expect(logs[0].anchors[1]).toMatchObject(await anchor());
  expect(workers[1].after).toBe("job");
  expect(await anchorsIn(daemon)).toMatchObject([{ status: "succeeded", cost: 100 }, { status: "succeeded" }]);
  expect(await daemon.items("/v1/submissions")).toEqual([]);
  expect(records((await daemon.cli("anchors")).stdout)).toMatchObject([{ operator, state: "anchored", entries: 6 }]);
});

test("anchor: false writes nothing and publishes no log, and neither does a daemon that fires nothing", async () => {
  const { sb, job, start, advance, anchor } = await anchoredScene();
  const off = await start({ workers: [job()] }, { settings: { anchor: false } });
  await start({ workers: [job({ role: "verify" })] });
  await advance(4);
  expect([await anchor(), sb.node.count("sendTransaction"), (await off.manifest()).logs]).toEqual([
    undefined,
    0,
    undefined,
  ]);
});

test("revisions from before anchoring start the log, and their windows are self-declared", async () => {
  const { sb, job, start, advance, check } = await anchoredScene();
  const workers = [job({ trigger: every(30) })];
  const old = await start({ workers }, { settings: { anchor: false } });
  await advance(20);
  await old.stop();
  const upgraded = await start({ workers, store: old.store });
  await advance(20);

  const manifest = await upgraded.manifest();
  const [{ activeFrom }] = manifest.workers[0].revisions;
  const [{ ledger }] = manifest.logs[0].anchors;
  const whole = { ledgers: sb.latest.sequence - activeFrom + 1, anchored: sb.latest.sequence - ledger + 1 };
  expect((await check("score", manifest)).records).toMatchObject([{ basis: "self-declared", coverage: whole }]);
  expect(await upgraded.scorecard()).toMatchObject({ basis: "self-declared", coverage: whole });
  expect((await check("score", manifest, "--from", String(ledger))).records).toMatchObject([{ basis: "anchored" }]);
  expect((await check("score", manifest, "--window", "60s")).records).toMatchObject([{ basis: "anchored" }]);
});

test("replicas write each anchor once", async () => {
  const { sb, operator, job, start, advance } = await anchoredScene();
  const before = sb.sequence(operator);
  const first = await start();
  const others = [await start({ store: first.store }), await start({ store: first.store })];
  await first.post("/v1/workers", job());
  for (const [index, replica] of others.entries()) {
    await advance(3);
    await replica.put("/v1/workers/job", job({ trigger: dailyAt(index + 1) }));
  }
  await advance(3);
  expect([sb.sequence(operator) - before, (await anchorsIn(first)).length]).toEqual([3n, 3]);
  expect(await first.notices("operator.foreign_anchor")).toEqual([]);
});

test.each([
  ["before it reaches a node", { httpError: 503 }, 0],
  ["once a node has it", { loseAnswer: true }, 0],
  ["until it has landed", { loseAnswer: true }, 2],
  ["until it has expired", { httpError: 503 }, 5],
])("an anchor is written once though its daemon is gone %s", async (_name, fault, ledgersDown) => {
  const { sb, operator, job, start, advance, eventually, anchor } = await anchoredScene();
  const before = sb.sequence(operator);
  sb.node.faults.onRequest = ({ method }) => (method === "sendTransaction" ? fault : undefined);
  const first = await start({ workers: [job()] });
  await eventually(() => sb.node.count("sendTransaction")).toBeGreaterThan(0);
  await first.stop();
  sb.node.faults = {};
  await sb.closeLedgers(ledgersDown);

  const second = await start({ workers: [job()], store: first.store });
  await advance(4);
  const claims = (await testDatabase({ location: first.store })).tables<any>().selectFrom("claims").selectAll();
  expect([sb.sequence(operator) - before, await claims.execute()]).toEqual([1n, []]);
  expect((await second.manifest()).logs[0].anchors).toEqual([{ ...(await anchor()), transaction: expect.any(String) }]);
  expect(await second.scorecard()).toMatchObject({ basis: "anchored" });
});

test("with one account, an anchor goes between calls and delays none, in whichever ledger the edit comes", async () => {
  const { job, start, advance } = await anchoredScene();
  const frequent = job({ trigger: every(15), latencyBoundLedgers: 1 });
  const daemon = await start({ workers: [frequent] }, { settings: { channels: [] } });
  for (let edit = 1; edit <= 6; edit++) {
    await advance(4);
    await daemon.edit(frequent, job({ id: "other", graceLedgers: edit }));
  }
  await advance(4);
  const statuses = (await daemon.statuses()).filter((status) => status !== "pending");
  expect([statuses.length >= 8, new Set(statuses)]).toEqual([true, new Set(["fired"])]);
  expect([(await daemon.manifest()).logs[0].anchors.length, (await daemon.scorecard()).basis]).toEqual([7, "anchored"]);
});

test.each([
  ["its only account", 0],
  ["its one channel", 1],
])("an edit is anchored in time though a long backlog takes %s", async (_name, count) => {
  const { sb, operator, job, start, advance, calls, anchor } = await anchoredScene();
  const channels = Array.from({ length: count }, () => sb.createAccount());
  const signer = { ed25519PublicKey: operator, weight: 1 };
  for (const channel of channels) await sb.confirm(await sb.send(channel, [Operation.setOptions({ signer })]));
  const settings = { channels: channels.map((channel) => channel.publicKey()) };
  const first = await start({ workers: [job()] }, { settings });
  await advance(2);
  await first.stop();
  await sb.closeLedgers(30, { seconds: DAY });
  await sb.closeLedgers(5);
  const edited = sb.latest.sequence + 1;
  await start({ workers: [job({ graceLedgers: 2 })], store: first.store }, { settings });
  await advance(12);
  expect((await anchor()).ledger).toBeGreaterThanOrEqual(edited);
  expect(await calls()).toBeGreaterThanOrEqual(count ? 11 : 10);
});

test("an operator that cannot spare the reserve keeps firing, is told, and anchors once it is funded", async () => {
  const { sb, job, start, advance, anchor, calls } = await anchoredScene();
  const signer = sb.createAccount(24n * (XLM / 10n));
  const operator = signer.publicKey();
  const daemon = await start({ workers: [job({ operator, trigger: every(20) })] }, { signer });
  await advance(6);
  expect([await anchor(operator), await calls()]).toEqual([undefined, 1]);
  expect(await daemon.notices("operator.anchor_failed")).toMatchObject([
    { message: expect.stringContaining("1.5 XLM") },
  ]);
  await untilConcerns(daemon, "operator.anchor_failed", "1.5 XLM");
  sb.fund(operator, XLM);
  await advance(16);
  expect(await anchor(operator)).toBeDefined();
  await untilConcerns(daemon, "operator.anchor_failed");
});

test("a second installation with the same key keeps firing, and leaves the first one's anchor alone", async () => {
  const { job, start, advance, anchor, calls } = await anchoredScene();
  await start({ workers: [job()] });
  await advance(2);
  const written = await anchor();
  const second = await start({ workers: [job({ id: "other", trigger: every(20) })] });
  await advance(8);
  expect([await anchor(), await calls(), await second.statuses()]).toEqual([written, 2, ["fired", "fired"]]);
  expect(await second.notices("operator.foreign_anchor")).toHaveLength(1);
});

test("`check` says what the first anchor locks, and sees an anchor that the store lacks", async () => {
  const { job, start, advance, writeAnchor } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  const finding = async () =>
    records((await daemon.cli("check")).stdout).find(({ subject }) => subject === "anchor of local");
  expect(await finding()).toMatchObject({ status: "ok", detail: expect.stringContaining("locks 0.5 XLM") });
  await advance(2);
  expect(await finding()).toMatchObject({ status: "ok", detail: expect.stringContaining("written in ledger") });
  await writeAnchor("ab".repeat(32));
  expect(await finding()).toMatchObject({ status: "warning", detail: expect.stringContaining("anchors recover") });
});

test("an entry that was deleted by hand is written again", async () => {
  const { job, start, advance, anchor, writeAnchor, check } = await anchoredScene();
  const first = await start({ workers: [job()] });
  await advance(2);
  await first.stop();
  await writeAnchor(null);
  const second = await start({ workers: [job()], store: first.store });
  await advance(2);
  expect(await anchor()).toBeDefined();
  expect((await check("score", await second.manifest())).records).toMatchObject([{ basis: "anchored-so-far" }]);
});
