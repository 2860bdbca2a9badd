import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { openStream, payEach, refusal, testApi, transfers } from "../../../../../test/support/api.js";
import { eventually } from "../../../../../test/support/daemon.js";
import { testReceiver } from "../../../../../test/support/receiver.js";
import { testSandbox } from "../../../../../test/support/sandbox.js";
import { virtualClock } from "../../../../../test/support/virtual-clock.js";
import { deliverySchema, dryRunSchema, matchSchema, noticeSchema } from "../../schemas/alerts.js";
import { networkSchema } from "../../schemas/networks.js";
import { feed, MAX_STREAMS } from "./stream.js";

it("pages matches, and replays dead letters and then the range that their backlog kept out", async () => {
  const sandbox = await testSandbox();
  let status = 400;
  const receiver = await testReceiver(() => status);
  const api = await testApi(sandbox, {
    sinks: { ops: { type: "webhook", url: receiver.url, maxAttempts: 1, retryMs: 10 } },
    monitors: [{ ...transfers, notify: ["ops"], maxBacklog: 2 }],
  });
  await payEach(sandbox, 15_000_000, 2, 3);
  await api.caughtUp();

  const first = (await api.get("/v1/matches?limit=1&monitor=transfers")).body;
  const second = (await api.get(`/v1/matches?limit=1&before=${first.next}`)).body;
  expect([first.items[0].data.occurrence.args.amount, second.next]).toEqual(["2", undefined]);
  expect(matchSchema.parse(second.items[0]).amounts).toEqual({ amount: "1.5 XLM" });
  expect(await api.items("/v1/matches?network=other")).toEqual([]);
  expect(noticeSchema.array().parse(await api.items("/v1/notices?type=monitor.suspended"))).toMatchObject([
    { type: "monitor.suspended" },
  ]);

  await eventually(() => api.items("/v1/dead-letters?sink=ops")).toHaveLength(2);
  const [letter] = deliverySchema.array().parse(await api.items("/v1/dead-letters"));
  const { suspensions, dead } = (await api.get("/v1/monitors/transfers")).body.status;
  expect([dead, suspensions.length]).toEqual([2, 1]);
  const replay = `/v1/suspensions/${suspensions[0].id}/replay`;
  expect(await refusal(api.post(replay))).toEqual([409, "not_replayable"]);
  expect((await api.get("/metrics")).text).toContain('sidereal_outbox_depth{sink="ops",state="dead"} 2');

  status = 200;
  expect((await api.post(`/v1/dead-letters/${letter.id}/replay`)).body).toEqual({ replayed: 1 });
  expect(await refusal(api.post(`/v1/dead-letters/${letter.id}/replay`))).toEqual([404, "not_found"]);
  expect((await api.post("/v1/dead-letters/replay?sink=other")).status).toBe(400);
  expect((await api.post("/v1/dead-letters/replay", { sink: "ops" })).body).toEqual({ replayed: 1 });
  await eventually(() => api.items("/v1/deliveries?state=delivered")).toHaveLength(2);
  await sandbox.closeLedger();
  await api.caughtUp();
  expect((await api.post(replay)).body).toMatchObject({ replayed: 1, suspension: { state: "replayed" } });
  await eventually(() => receiver.accepted().at(-1)?.json.data.occurrence.args.amount).toBe("3");
});

it("searches matches, and refuses a search that could only mislead", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { monitors: [transfers] });
  await payEach(sandbox, 1, 2, 3);
  await payEach(sandbox, 4);
  await api.caughtUp();
  const { timestamp, data } = (await api.items("/v1/matches"))[2];
  const { tx, block, args } = data.occurrence;
  const inParis = new Date(Date.parse(timestamp) + 3_600_000).toISOString().replace("Z", "%2B01:00");
  const expected = {
    [`tx=${tx.hash.toUpperCase()}`]: "2",
    [`address=${args.to}`]: "3 2 1",
    [`ledger=${block.number}`]: "2",
    [`fromLedger=${block.number}&address=${args.from}`]: "3 2",
    [`until=${inParis}`]: "2 1",
    [`since=${timestamp.replace(".000", ".001")}`]: "4 3",
    "toLedger=0": "",
  };
  for (const [query, amounts] of Object.entries(expected)) {
    const items = await api.items(`/v1/matches?${query}`);
    expect(items.map((item) => item.data.occurrence.args.amount).join(" "), query).toBe(amounts);
  }
  const mistakes = ["tx=ab", "address=GABC", "ledger=", "ledger=1&toLedger=2", "fromLedger=2&toLedger=1"];
  for (const query of [...mistakes, "since=2026-01-01T00:00:00", "until=2026-02-30T00:00:00Z"]) {
    expect(await refusal(api.get(`/v1/matches?${query}`)), query).toEqual([400, "invalid_request"]);
  }
});

it("skips ledgers only while paused, and only to a number", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { monitors: [transfers] });
  await api.caughtUp();
  const start = sandbox.latest.sequence;
  const skip = (to: unknown) => api.post("/v1/networks/local/skip", { to });
  expect(await refusal(skip(start + 1))).toEqual([409, "source_not_paused"]);
  expect(networkSchema.parse((await api.post("/v1/networks/local/pause")).body).state).toBe("paused");
  await payEach(sandbox, 1, 2, 3);

  expect(await skip("tip")).toMatchObject({
    status: 422,
    body: {
      error: {
        code: "invalid_resource",
        message: "this source cannot report a confirmed tip",
        hint: expect.stringContaining(`The last ledger seen is ${start + 3}.`),
      },
    },
  });
  expect(await api.items("/v1/networks")).toMatchObject([{ cursor: start, tip: start + 3, lag: 3 }]);
  expect(await refusal(skip(start + 100))).toEqual([422, "invalid_resource"]);
  expect((await skip(String(start + 3))).body.error.message).toBe("to: must be a ledger's number, without quotes");
  await skip(start + 3);
  await api.post("/v1/networks/local/resume");
  await api.caughtUp();
  expect(await api.items("/v1/gaps")).toMatchObject([{ from: start + 1, to: start + 2, reason: "skip" }]);
  expect(await api.items("/v1/matches")).toMatchObject([{ amounts: { amount: "0.0000003 XLM" } }]);
  expect((await api.get("/metrics")).text).toContain('sidereal_gaps_total{network="local"} 1');
});

it("dry-runs a monitor over the newest ledgers, within its bounds, and stores nothing", async () => {
  const sandbox = await testSandbox();
  await payEach(sandbox, 1, 2, 3, 4, 5, 6, 7, 8);
  const api = await testApi(sandbox, { monitors: [{ ...transfers, where: "args.amount < 3" }] });
  const run = async (path: string, body?: unknown) => {
    const { matches, ...rest } = dryRunSchema.parse((await api.post(path, body)).body);
    return { ...rest, amounts: matches.map(({ args }) => Number(args.amount)) };
  };
  const monitor = { ...transfers, id: undefined };
  const to = sandbox.latest.sequence;
  expect(await run("/v1/dry-runs", { monitor, ledgers: 3 })).toMatchObject({ from: to - 2, to, amounts: [8, 7, 6] });
  expect(await run("/v1/dry-runs", { monitor, limit: 2 })).toMatchObject({ stoppedBy: "matches", amounts: [8, 7] });
  expect(await run("/v1/monitors/transfers/dry-run")).toMatchObject({ stoppedBy: "ledgers", amounts: [2, 1] });
  for (const body of [
    { monitor, ledgers: 1_001 },
    { monitor: { ...monitor, spec: "none" } },
    { monitor: { ...monitor, where: "(" } },
  ]) {
    expect(await refusal(api.post("/v1/dry-runs", body))).toEqual([422, "invalid_resource"]);
  }
  expect(await api.items("/v1/matches")).toEqual([]);

  sandbox.node.faults.hang = true;
  const hung = [1, 2, 3].map(() => refusal(api.post("/v1/dry-runs", { monitor })).catch(() => "dropped"));
  expect(await Promise.race(hung)).toEqual([429, "too_many_dry_runs"]);
  await api.stop();
  expect((await Promise.all(hung)).filter((answer) => answer === "dropped")).toHaveLength(2);
});

describe("the live stream", () => {
  it("starts from now, resumes from Last-Event-ID, and does not hold up a stop", async () => {
    const sandbox = await testSandbox();
    const big = { ...transfers, id: "big", where: "args.amount > 2" };
    const api = await testApi(sandbox, { server: { token: "right" }, monitors: [transfers, big] });
    const authorization = "Bearer right";
    await payEach(sandbox, 1);
    await api.caughtUp();
    const live = await openStream(api.url, "?monitor=transfers", { authorization });
    await payEach(sandbox, 2);
    await eventually(live.amounts).toEqual(["2"]);
    expect(live.events.map(({ event }) => event)).toEqual(["ready", "match"]);
    live.close();

    await payEach(sandbox, 3, 4);
    const headers = { authorization, "last-event-id": String(live.events[1].id) };
    const resumed = await openStream(api.url, "?monitor=transfers&after=0", headers);
    await eventually(resumed.amounts).toEqual(["3", "4"]);
    await api.stop();
    expect(await resumed.ended).toBe("dropped");
  });

  it("has a cap, and frees the place of a reader that leaves", async () => {
    const api = await testApi(await testSandbox());
    const streams = await Promise.all(Array.from({ length: MAX_STREAMS }, () => openStream(api.url)));
    expect(await refusal(api.get("/v1/stream"))).toEqual([429, "too_many_streams"]);
    streams[0].close();
    await eventually(async () => (await openStream(api.url)).status).toBe(200);
  });

  it("holds one page for a reader that has stalled, and then lets it go", async () => {
    const clock = virtualClock();
    const startedAt = clock.now();
    let pages = 0;
    const messagesAfter = async (after: number, limit: number) => {
      pages++;
      return Array.from({ length: limit }, (_, index) => ({ seq: after + index + 1, type: "monitor.match" }));
    };
    const { signal } = new AbortController();
    const options = { clock, events: new EventEmitter(), signal, after: 0, wanted: () => true };
    await feed(new PassThrough(), { ...options, history: { messagesAfter }, view: () => "x".repeat(10_000) });
    expect([pages, clock.now() - startedAt]).toEqual([1, 30_000]);
  });
});
