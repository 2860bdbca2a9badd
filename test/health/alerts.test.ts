import { expect, test } from "vitest";
import { listenersOf } from "../../src/app/engine/sinks/sink-listeners.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { payEach, transfers } from "../support/api.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { healthDaemon } from "../support/health.js";
import { testPagerDuty } from "../support/pagerduty.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";

const monitors = [{ ...transfers, notify: ["hook"] }];

test("a webhook that fails is a concern from its first failure, with the status, until it delivers", async () => {
  const sandbox = await testSandbox();
  let status = 503;
  const { url, requests } = await testReceiver(() => status);
  const { concerns, ids } = await healthDaemon(sandbox, { sinks: { hook: { type: "webhook", url } }, monitors });
  expect(await concerns()).toEqual([]);
  await payEach(sandbox, 1);
  await eventually(ids).toEqual(["sink.failing:hook"]);
  expect(requests.length).toBeLessThan(3);
  const [first] = await concerns();
  expect(first).toMatchObject({
    subject: { kind: "sink", id: "hook" },
    message: expect.stringMatching(/1 alert waiting: .*503/),
    hint: expect.stringContaining("sidereal sinks retry hook"),
  });
  expect(JSON.stringify(first)).not.toContain(url);
  expect((await concerns())[0].since).toBe(first.since);
  status = 200;
  await eventually(ids).toEqual([]);
});

test("a webhook that refuses every alert is critical, until its dead letters are dealt with", async () => {
  const sandbox = await testSandbox();
  const { url } = await testReceiver(() => 400);
  const sinks = { hook: { type: "webhook", url, maxAttempts: 1 } };
  const { concerns, daemon } = await healthDaemon(sandbox, { sinks, monitors });
  await payEach(sandbox, 1, 2);
  await eventually(concerns).toMatchObject([
    { id: "delivery.dead:hook", severity: "critical", message: expect.stringMatching(/2 dead letters: .*400/) },
  ]);
  await new OutboxStore(daemon.context.database).discard("dead", { sink: "hook" });
  expect(await concerns()).toEqual([]);
});

test("a renamed sink's stranded alerts are a concern, which is told once and ends when the name is back", async () => {
  const sandbox = await testSandbox();
  let status = 503;
  const [hook, chat] = [await testReceiver(() => status), await testReceiver()];
  const [settings, ops] = [hook, chat].map(({ url }) => ({ type: "webhook", url }));
  const networks = localNetwork(sandbox, { notify: ["ops"] });
  const { concerns, ids, reload, pass } = await healthDaemon(sandbox, {
    networks,
    sinks: { hook: settings, ops },
    monitors,
  });
  await payEach(sandbox, 1);
  await eventually(ids).toEqual(["sink.failing:hook"]);
  await reload({ sinks: { renamed: settings, ops }, monitors: [{ ...transfers, notify: ["renamed"] }] });
  expect(await concerns()).toMatchObject([
    {
      id: "sink.stranded:hook",
      severity: "critical",
      message: "There is no sink named hook any more, and it has 1 undelivered alert",
      hint: expect.stringContaining("sidereal deliveries discard --sink hook --state pending"),
    },
  ]);
  await pass(61);
  await pass(1);
  const told = () => chat.requests.map(({ json }) => json.type);
  await eventually(told).toEqual(["sink.stranded"]);

  status = 200;
  await reload({});
  await eventually(ids).toEqual([]);
  await pass(6);
  await eventually(told).toEqual(["sink.stranded", "concern.ended"]);
});

test("a filter that fails is a concern on every replica and after a restart, and its incident ends when it is mended", async () => {
  const sandbox = await testSandbox();
  const pager = await testPagerDuty();
  const filtered = (where: string) => ({ monitors: [{ ...transfers, where }] });
  const networks = localNetwork(sandbox, { notify: ["pager"] });
  const first = await healthDaemon(sandbox, {
    networks,
    sinks: { pager: pager.settings },
    ...filtered("100 / (args.amount - 1) > 0"),
  });
  await payEach(sandbox, 1);
  await eventually(() => pager.open.size).toBe(1);
  const found = await first.concerns();
  expect(found).toMatchObject([
    {
      id: "monitor.where_error:transfers",
      message: expect.stringMatching(`in ledger ${sandbox.latest.sequence}, .* left out: division by zero`),
      hint: expect.stringContaining("deliveries replay --monitor transfers"),
    },
  ]);

  await first.daemon.stop();
  const second = await healthDaemon(sandbox, first.given);
  expect(await second.concerns()).toEqual(found);
  await second.pass(1);
  await second.reload(filtered("args.amount > 1"));
  expect(await second.concerns()).toEqual([]);
  await second.pass(6);
  await eventually(() => pager.open.size).toBe(0);
  expect(pager.pages).toBe(1);
});

test("a read that fails is a concern, and an alarm is none", async () => {
  const sandbox = await testSandbox();
  const nobody = "GA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJVSGZ";
  const float = (balance: string) => ({
    monitors: [{ id: "float", network: "local", read: { balance }, when: "result > 0" }],
  });
  const { concerns, reload, untilIds, noticeTypes } = await healthDaemon(sandbox, float(nobody));
  await eventually(concerns).toMatchObject([
    { id: "monitor.read_failed:float", message: expect.stringContaining("no account") },
  ]);
  await reload(float(sandbox.createAccount().publicKey()));
  await untilIds([]);
  await eventually(noticeTypes).toContain("monitor.alarm");
  expect(await concerns()).toEqual([]);
});

test("with no `notify`, a worker's trouble goes to a sink that people read, and not to a program or a customer", () => {
  const sinks = { books: { type: "webhook" }, chat: { type: "slack" }, customer: { type: "email" } };
  const workers = [
    { id: "own", network: "local", notify: [] },
    { id: "theirs", network: "local", notify: ["customer"] },
  ];
  const heardBy = (declared: object) => {
    const resources = { sinks: declared, workers, backstops: [], monitors: [{ id: "all", notify: ["books", "chat"] }] };
    const config = { sinks: declared, networks: { local: { notify: [] } } };
    return listenersOf({ id: "1", type: "worker.missed", workerId: "own", message: "" }, "local", {
      config,
      resources,
    });
  };
  expect(heardBy(sinks)).toEqual(["chat"]);
  expect(heardBy({ customer: sinks.customer })).toEqual([]);
});
