import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { alarm, alert, notice, resolution, transfer } from "../../../test/support/alerts.js";
import { ROUTING_KEY, testPagerDuty } from "../../../test/support/pagerduty.js";
import { openSink, testOutbox } from "../../../test/support/sinks.js";
import { overtakenBy } from "../../store/notify/overtaken.js";
import { KNOWN_TYPES } from "../outbox/incidents.js";
import { matchMessage } from "../outbox/message.js";
import { sinkSchema } from "./sink-schema.js";

const signal = new AbortController().signal;

/** Each alert goes through a sink of its own, as it would after a restart or on another replica. */
async function paged(...alerts) {
  const service = await testPagerDuty();
  for (const each of alerts) expect(await openSink(service.settings).send([each], signal)).toBe(1);
  return service;
}

const openIn = ({ open }) => [...open.values()].map(({ payload }) => payload);

test("an alarm pages once however often it is sent, and its resolution closes it", async () => {
  const raised = alarm({ severity: "critical", result: 499n });
  const service = await paged(raised, raised);
  expect(openIn(service)).toMatchObject([
    {
      summary: "[critical] float: ALARM: result < 500 holds (ledger 10)",
      severity: "critical",
      source: "mainnet",
      component: "float",
      timestamp: "2026-06-19T00:20:52.000Z",
      custom_details: { result: "499" },
    },
  ]);
  await openSink(service.settings).send([resolution()], signal);
  expect([service.pages, service.open.size]).toEqual([1, 0]);
});

test("the key of an alarm stays as it is, or an upgrade would leave open incidents unresolved", async () => {
  // printf '["monitor.alarm","mainnet","float","read",null]' | sha256sum
  expect([...(await paged(alarm())).open.keys()]).toEqual(["sidereal-f0eb0ed918129241604b7ae2db6b365a"]);
});

test("each network, monitor and key has its own incident", async () => {
  const others = [{ network: "testnet" }, { monitor: "other" }, { key: "" }, { key: "x".repeat(5_000) }];
  const service = await paged(alarm(), ...others.map((changes) => alarm(changes)), resolution());
  expect(openIn(service).map(({ custom_details }) => custom_details)).toMatchObject(others);
});

test.each([
  ["network.rpc_down", "network.rpc_recovered", "critical", {}, {}],
  ["sink.failing", "sink.recovered", "error", { sink: "a" }, { sink: "b" }],
  ["monitor.read_failed", "monitor.read_recovered", "error", { monitor: "m" }, { monitor: "m" }],
  ["delivery.dead", "delivery.cleared", "warning", { sink: "a" }, { sink: "b" }],
  ["monitor.suspended", "monitor.resumed", "error", { monitor: "m", sink: "a" }, { monitor: "m", sink: "b" }],
])("%s is resolved by its own %s alone", async (begins, ends, severity, data, other) => {
  const elsewhere = notice(ends, { data: other }, other.sink ? "mainnet" : "testnet");
  expect(openIn(await paged(notice(begins, { data }), elsewhere))).toMatchObject([{ class: begins, severity }]);
  expect(openIn(await paged(notice(begins, { data }), notice(ends, { id: "2", data })))).toEqual([]);
});

test("good news pages nobody", async () => {
  const ends = ["network.rpc_recovered", "sink.recovered", "delivery.cleared", "monitor.resumed"];
  const news = ["worker.cleared", "worker.rejudged", "operator.channels_made", "backstop.intervened"];
  const service = await paged(resolution(), ...[...ends, ...news].map((type) => notice(type)));
  expect(service.pages).toBe(0);
});

test("a notice that repeats joins the open incident of its subject", async () => {
  const missed = (workerId, id) => notice("worker.missed", { id, workerId, data: { windowId: id } });
  const service = await paged(missed("pay", "1"), missed("pay", "2"), missed("rent", "3"), notice("new.trouble"));
  expect(openIn(service)).toMatchObject([
    { component: "worker:pay", severity: "error" },
    { component: "worker:rent", severity: "error" },
    { class: "new.trouble", severity: "warning" },
  ]);
});

test("every type of notice in the source has been given a meaning, so that no good news pages", () => {
  const root = join(import.meta.dirname, "../..");
  const files = readdirSync(root, { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
  const pattern = /"((?:source|network|monitor|resource|operator|backstop|worker|sink|delivery|list)\.[a-z_]*[a-z])"/g;
  const types = files
    .filter((file) => !/incidents\.ts$|^store/.test(file))
    .flatMap((file) => [...readFileSync(join(root, file), "utf8").matchAll(pattern)].map(([, type]) => type));
  expect(types).toContain("source.halted");
  expect(types.filter((type) => !KNOWN_TYPES.includes(type))).toEqual([]);
});

test("each match is an incident, with its monitor's severity and a link", async () => {
  const service = await paged(alert(7), alert(7), matchMessage("mainnet", "big", transfer(8), "info"));
  expect(openIn(service).map(({ severity }) => severity)).toEqual(["error", "info"]);
  expect(service.requests[0].json).toMatchObject({
    payload: { custom_details: { occurrence: { args: { amount: "12345000001" } } } },
    links: [{ href: `https://stellar.expert/explorer/public/tx/${"ab".repeat(32)}` }],
  });
});

test("an occurrence of any size still pages", async () => {
  const service = await testPagerDuty();
  const sink = openSink({ ...service.settings, template: "{{args.note}}" });
  await sink.send([alert(7, { args: { note: "\u0000😀".repeat(100_000) } })], signal);
  expect(openIn(service)).toMatchObject([{ summary: expect.stringMatching(/^\\u0000😀.*…$/) }]);
});

const invalid = (error) => JSON.stringify({ message: "Event object is invalid", errors: [error] });

test.each([
  [{ status: 400, body: "Invalid routing key" }, { hold: "probe" }],
  [
    { status: 400, body: invalid(`'routing_key' ${ROUTING_KEY} is wrong`) },
    { hold: "probe", message: "HTTP 400: Event object is invalid: 'routing_key' … is wrong" },
  ],
  [
    { status: 400, body: invalid("'summary' is missing") },
    { hold: undefined, retryable: false },
  ],
  [{ status: 429 }, { retryAfterMs: 30_000 }],
  [{ status: 429, headers: { "retry-after": "5" } }, { retryAfterMs: 5_000 }],
  [{ status: 502 }, { hold: undefined, retryable: true }],
])("the answer %j is handled as %j", async (outage, handling) => {
  const service = Object.assign(await testPagerDuty(), { outage });
  await expect(openSink(service.settings).send([alarm()], signal)).rejects.toMatchObject(handling);
});

test("a REST API key is refused, and not quoted", async () => {
  const { error } = sinkSchema.safeParse({ ...(await testPagerDuty()).settings, routingKey: "u+abcdefghij_1234567" });
  expect(error.message).toContain("32 letters and digits");
  expect(error.message).not.toContain("abcdefghij");
});

describe("a dead letter that is replayed", () => {
  async function pager() {
    const service = await testPagerDuty();
    const box = await testOutbox({ pager: { ...service.settings, maxAttempts: 1 } });
    const send = async (message, outage?) => {
      service.outage = outage;
      await box.outbox.append([{ message, sinks: ["pager"] }]);
      await box.dispatcher.drain();
      service.outage = undefined;
    };
    /** A month later, when what was delivered has been pruned, and in another process. */
    const replay = async () => {
      box.clock.time += 30 * 86_400_000;
      await box.outbox.prune(86_400_000);
      await box.health.pruneReceipts();
      const count = await box.outbox.replay({});
      await (await box.replica()).dispatcher.drain();
      expect(await box.history.backlogs()).toEqual([]);
      return count;
    };
    return { service, send, replay, box };
  }

  test("pages nobody for an alarm that has been resolved, and still pages for one that has not", async () => {
    const { service, send, replay } = await pager();
    await send(alarm({ key: "a" }), 500);
    await send(alarm({ key: "b" }), 500);
    await send(resolution({ key: "a" }));
    expect(await replay()).toBe(2);
    expect(openIn(service)).toMatchObject([{ custom_details: { key: "b" } }]);
  });

  test("does not resolve an alarm that was raised again", async () => {
    const { service, send, replay } = await pager();
    await send(alarm());
    await send(resolution(), 500);
    await send(alarm({ raisedIn: 30, ledger: 30 }));
    expect(await replay()).toBe(1);
    expect(service.open.size).toBe(1);
  });

  test("resolves an alarm that was dead with it", async () => {
    const { service, send, replay } = await pager();
    await send(alarm(), 500);
    await send(resolution(), 500);
    expect(await replay()).toBe(2);
    expect([service.pages, service.open.size]).toEqual([1, 0]);
  });

  test("is found behind any number of others", async () => {
    const { box } = await pager();
    const messages = Array.from({ length: 1_003 }, (_, index) => alarm({ key: `${index}` }));
    await box.outbox.append(messages.map((message) => ({ message, sinks: ["pager", "other"] })));
    const found = [];
    for await (const piece of overtakenBy(box.database, "pager", messages[1_001])) found.push(...piece);
    expect(found.map(({ id }) => id)).toEqual(messages.slice(0, 1_001).map(({ id }) => id));
  });
});
