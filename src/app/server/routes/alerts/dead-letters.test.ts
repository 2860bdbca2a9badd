import { expect, it } from "vitest";
import { payEach, refusal, testApi, transfers } from "../../../../../test/support/api.js";
import { eventually, localNetwork } from "../../../../../test/support/daemon.js";
import { testReceiver } from "../../../../../test/support/receiver.js";
import { testSandbox } from "../../../../../test/support/sandbox.js";
import { replayDeadLetters } from "../../../engine/sinks/dead-letters.js";
import { backlogSchema, deliverySchema } from "../../schemas/alerts.js";

it("queues nothing for a sink that is gone, gives each sink's last error, and discards", async () => {
  const sandbox = await testSandbox();
  const receiver = await testReceiver(({ path }) => ({ "/old": 422, "/ops": 400, "/idle": 200 })[path] ?? 500);
  const hook = (path: string, maxAttempts = 1) => ({ type: "webhook", url: receiver.url + path, maxAttempts });
  const sinks = { ops: hook("/ops"), slow: hook("/slow", 50), idle: hook("/idle") };
  // Notices about the failing sinks go to the one that works, and so are in no backlog for long.
  const networks = localNetwork(sandbox, { notify: ["idle"] });
  const monitors = (...notify: string[]) => [{ ...transfers, notify }];
  const first = await testApi(sandbox, {
    networks,
    sinks: { ...sinks, old: hook("/old") },
    monitors: monitors("ops", "slow", "old"),
  });
  await payEach(sandbox, 10_000_000, 20_000_000);
  await eventually(() => first.items("/v1/dead-letters")).toHaveLength(4);
  await first.stop();
  const api = await testApi(sandbox, { networks, store: first.config.store, sinks, monitors: monitors("ops") });

  const error = (status: number) => expect.stringContaining(`HTTP ${status}`);
  await eventually(async () => backlogSchema.array().parse(await api.items("/v1/backlogs"))).toEqual([
    { sink: "idle", pending: 0, dead: 0, gone: false },
    { sink: "old", pending: 0, dead: 2, gone: true, lastError: error(422) },
    { sink: "ops", pending: 0, dead: 2, gone: false, lastError: error(400) },
    { sink: "slow", pending: 2, dead: 0, gone: false, lastError: error(500) },
  ]);
  const [letter, other] = deliverySchema.array().parse(await api.items("/v1/dead-letters?sink=old"));
  expect([letter.summary.amount, other.summary.amount]).toEqual(["2 XLM", "1 XLM"]);
  expect(await refusal(api.post(`/v1/dead-letters/${letter.id}/replay`))).toEqual([409, "sink_gone"]);
  expect(await refusal(api.post("/v1/dead-letters/replay", { sink: "old" }))).toEqual([409, "sink_gone"]);
  // As the command asks, with no sinks of its own.
  await expect(replayDeadLetters(api.daemon.context, { sink: "old" })).rejects.toMatchObject({ code: "sink_gone" });
  expect((await api.post("/v1/dead-letters/replay")).body).toEqual({ replayed: 2, skipped: 2 });

  expect(await refusal(api.post("/v1/dead-letters/discard"))).toEqual([422, "invalid_resource"]);
  expect((await api.post(`/v1/dead-letters/${letter.id}/discard`)).body).toEqual({ discarded: 1 });
  expect(await refusal(api.post(`/v1/dead-letters/${letter.id}/discard`))).toEqual([404, "not_found"]);
  expect(await api.items("/v1/dead-letters?sink=old")).toMatchObject([{ id: other.id }]);
  await eventually(() => api.items("/v1/dead-letters?sink=ops")).toHaveLength(2);
  expect((await api.post("/v1/dead-letters/discard", { sink: "old" })).body).toEqual({ discarded: 1 });
  expect((await api.post("/v1/dead-letters/discard", { all: true })).body).toEqual({ discarded: 2 });
  expect(await api.items("/v1/deliveries?state=pending&sink=slow")).toHaveLength(2);
});
