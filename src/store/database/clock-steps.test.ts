import { expect, test } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { testDatabase } from "../../../test/support/database.js";
import { OutboxStore } from "../notify/outbox-store.js";
import { sourceStore } from "../watch/source-store.js";
import { ClockSteps } from "./clock-steps.js";

const HOUR = 3_600_000;
const leases = { leaseMs: 10_000, claimMs: 30_000 };

/** A store in which a replica that has since died holds the source, and a delivery is to be retried in a minute. */
async function setUp() {
  const time = { stored: 100 * HOUR, monotonic: 0 };
  const database = await testDatabase({ clock: { now: () => time.stored } });
  const outbox = new OutboxStore(database);
  const sources = sourceStore(database);
  await sources.create("local", { passphrase: "Test", cursor: 1, tip: 1 });
  await sources.acquire("local", "dead", leases.leaseMs);
  await outbox.append([{ message: alert(1), sinks: ["hook"] }]);
  const take = () => outbox.take("me", leases.leaseMs, ["hook"], 1);
  const [lane] = await take();
  const [{ id }] = await outbox.pending(lane, 1);
  await outbox.finish("me", lane, { delivered: [], failed: { id, attempts: 1, error: "busy", retryInMs: 60_000 } });
  return {
    time,
    take,
    acquire: () => sources.acquire("local", "me", leases.leaseMs),
    steps: new ClockSteps(database, { now: () => time.monotonic }, leases),
    pass: (ms) => {
      time.stored += ms;
      time.monotonic += ms;
    },
  };
}

test.each(["running", "stopped"])(
  "a clock set back while the daemon is %s holds up no lease or retry",
  async (state) => {
    const { time, steps, pass, take, acquire } = await setUp();
    if (state === "running") await steps.look();
    time.stored -= HOUR;
    expect(await steps.look()).toBe(HOUR);
    expect(await take()).toHaveLength(1);
    expect(await acquire()).toBeUndefined();
    pass(leases.leaseMs);
    expect(await acquire()).toMatchObject({ holder: "me" });
  },
);

test("a clock that runs evenly, or is set forward, shortens nothing", async () => {
  const { time, steps, pass, take } = await setUp();
  expect(await steps.look()).toBeUndefined();
  pass(5_000);
  expect(await steps.look()).toBeUndefined();
  time.stored += 20_000;
  expect([await steps.look(), await take()]).toEqual([undefined, []]);
});
