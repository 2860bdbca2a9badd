import { expect, test } from "vitest";
import { transfer } from "../../../../test/support/alerts.js";
import { burstStage } from "../../../../test/support/burst.js";
import { testDaemon } from "../../../../test/support/daemon.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { collectMatches } from "./collect-matches.js";

test("thousands of alerts from one ledger are stored in order: the call, then each event for each monitor", async () => {
  const { sandbox, contractId, monitors, emit } = await burstStage(30);
  const calls = { id: "calls", network: "local", select: { addresses: [contractId], functions: ["count"] } };
  const { daemon, network, caughtUp } = await testDaemon(sandbox, { monitors: [...monitors, calls] });
  await emit(100);
  await caughtUp();
  const stored = await new OutboxHistory(daemon.context.database).messagesAfter(0, 10_000);
  const numbers = Array.from({ length: 100 }, (_, index) => index + 1);
  expect(
    stored.map(({ stream, body }) => `${stream} ${Object.values(JSON.parse(body).data.occurrence.args).join()}`),
  ).toEqual(["calls 100", ...numbers.flatMap((number) => monitors.map(({ id }) => `${id} ${number}`))]);
  expect(network.monitors.reports.statusOf("monitor-29").matches).toBe(100);
});

test("a commit ends with the ledger that brings it to 100,000 matches, and has all of that ledger", async () => {
  const match = { subscriptionId: "all", occurrence: transfer(1) };
  const slices = [1, 2, 3].map((sequence) => ({ sequence, events: Array.from({ length: 60 }) }));
  const decode = ({ events }) => ({
    matches: Array.from({ length: 1_000 * events.length }, () => match),
    problems: [],
  });
  const plan = {
    monitors: new Map([["all", {}]]),
    decoder: { needs: { events: [{}] }, decode },
    conditions: { counted: new Map() },
    tracker: { upgradedIn: () => [] },
  };
  const { through, found } = await collectMatches(plan, { from: 1, through: 9, slices });
  expect([through, found.size]).toEqual([2, 120_000]);
});
