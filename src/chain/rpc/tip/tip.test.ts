import { describe, expect, test } from "vitest";
import { virtualClock } from "../../../../test/support/virtual-clock.js";
import { InputError } from "../../../base/errors.js";
import { RpcError } from "../rpc-error.js";
import { NEVER } from "./doze.js";
import { TipWatcher } from "./tip.js";

/** Seeded, and even between -1 and 1. */
function noise(seed = 7) {
  return () => {
    seed = (seed * 48271) % 2147483647;
    return (seed / 2147483647) * 2 - 1;
  };
}

/** Follows ledgers that appear at these times, and gives for each the delay and the polls spent. */
async function follow(times: number[]) {
  const clock = virtualClock(0);
  let polls = 0;
  const latest = async () => {
    polls++;
    const sequence = times.findLastIndex((time) => time <= clock.now()) + 1;
    return { sequence, closeTime: sequence * 5 };
  };
  const tip = new TipWatcher({ latest }, { clock });
  const seen = [];
  for (const [index, time] of times.entries()) {
    await tip.after(index);
    seen.push({ delay: clock.now() - time, polls });
    polls = 0;
  }
  return seen;
}

const p95 = (seen) => seen.map(({ delay }) => delay).sort((a, b) => a - b)[Math.ceil(seen.length * 0.95) - 1];
const meanPolls = (seen) => seen.reduce((sum, { polls }) => sum + polls, 0) / seen.length;
const evenly = (count, ms, start = 0) => Array.from({ length: count }, (_, index) => start + (index + 1) * ms);

test.each([
  [5_000, "rpc_stale"],
  [100, undefined],
])("a tip that stands still after 5 s ledgers that came every %i ms is reported as %s", async (everyMs, code) => {
  const clock = virtualClock(0);
  let last = 10;
  const latest = async () => {
    const sequence = Math.min(last, Math.floor(clock.now() / everyMs) + 1);
    return { sequence, closeTime: sequence * 5 };
  };
  const tip = new TipWatcher({ latest }, { clock });
  const next = tip.after(10);
  await clock.sleep(everyMs * 10 + 50_000);
  expect(tip.error).toBeUndefined();
  await clock.sleep(20_000);
  expect(tip.error?.code).toBe(code);
  last = 11;
  expect([(await next).sequence, tip.error]).toEqual([11, undefined]);
});

test("a host that was suspended while it dozed asks for the tip as soon as it runs again", async () => {
  const running = virtualClock(0);
  let suspendedMs = 0;
  const clock = { ...running, date: () => running.now() + suspendedMs };
  const latest = async () => {
    const sequence = Math.floor(clock.date() / 5_000) + 1;
    return { sequence, closeTime: sequence * 5 };
  };
  const tip = new TipWatcher({ latest, latestAfterPause: latest }, { clock });
  const wake = () => ({ ...NEVER, timeMs: 3_600_000 });
  const { sequence } = await tip.after(30, undefined, wake);
  const next = tip.after(sequence, undefined, wake);
  await clock.sleep(2_000);
  expect(tip.isDozing).toBe(true);
  suspendedMs = 3_600_000;
  const resumedAt = clock.now();
  await next;
  expect(clock.now() - resumedAt).toBeLessThan(500);
});

describe("the poll schedule", () => {
  test.each([0, 250, 500, 800])(
    "sees 5 s ledgers with %i ms of jitter within 300 ms, in 8 polls each",
    async (jitter) => {
      const next = noise();
      const seen = await follow(evenly(100, 5_000).map((time) => time + jitter * next()));
      expect(p95(seen)).toBeLessThan(300);
      expect(meanPolls(seen)).toBeLessThan(8);
    },
  );

  test.each([2_500, 4_000, 1_000, 8_000])(
    "learns within ten ledgers that the interval has become %i ms",
    async (ms) => {
      const seen = (await follow([...evenly(20, 5_000), ...evenly(40, ms, 100_000)])).slice(30);
      expect(p95(seen)).toBeLessThan(300);
      expect(meanPolls(seen)).toBeLessThan(8);
    },
  );

  test("keeps up with a ledger every 10 ms", async () => {
    expect(p95(await follow(evenly(200, 10)))).toBeLessThanOrEqual(25);
  });

  test("never dozes when ledgers close on demand", async () => {
    const seen = await follow([100, 2_900, 3_000, 3_020, 11_000, 11_500, 14_000, 14_010, 14_700]);
    expect(Math.max(...seen.map(({ delay }) => delay))).toBeLessThan(300);
  });
});

function watcher(answer) {
  const clock = virtualClock();
  const node = { polls: 0, answer };
  const latest = async () => {
    node.polls++;
    return { sequence: await node.answer(), closeTime: 0 };
  };
  return { clock, node, tip: new TipWatcher({ latest }, { clock }) };
}

test("many waiters share one poll, and polls stop with the last waiter", async () => {
  const { clock, node, tip } = watcher(() => 10);
  await Promise.all([tip.after(0), tip.after(5), tip.after(9)]);
  expect(node.polls).toBe(1);
  const stop = new AbortController();
  const waiting = tip.after(10, stop.signal);
  await clock.until(() => node.polls > 3);
  stop.abort();
  await expect(waiting).rejects.toThrow("aborted");
  const { polls } = node;
  await clock.sleep(10_000);
  expect(node.polls).toBe(polls);
  node.answer = () => 11;
  expect((await tip.after(10)).sequence).toBe(11);
});

test("a wait lasts through an outage, which shows meanwhile", async () => {
  const { clock, node, tip } = watcher(() => Promise.reject(new RpcError("rpc_unavailable", "down")));
  const waiting = tip.after(0);
  await clock.until(() => tip.error?.message === "down");
  node.answer = () => 3;
  expect((await waiting).sequence).toBe(3);
  expect(tip.error).toBeUndefined();
});

test("a wrong network ends the wait", async () => {
  const { tip } = watcher(() => Promise.reject(new InputError("wrong_network", "elsewhere")));
  await expect(tip.after(0)).rejects.toThrow("elsewhere");
});

test("the tip never goes back, and a deep fall is reported as a reset", async () => {
  const { node, tip } = watcher(() => 50_000);
  await tip.current();
  node.answer = () => 49_990;
  expect((await tip.current()).sequence).toBe(50_000);
  node.answer = () => 12;
  await expect(tip.current()).rejects.toMatchObject({ code: "network_reset" });
});
