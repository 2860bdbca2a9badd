import { expect, test } from "vitest";
import { registerBackstop } from "./subscription.js";
import { BackstopWatcher } from "./watcher.js";

const subscription = {
  subscriptionId: "sub-1",
  workerId: "payroll",
  tier: "time-insensitive",
  graceLedgers: 5,
} as const;
const window = { windowId: "payroll:t:1000", workerId: "payroll", conditionLedger: 100, deadlineLedger: 112 };

function watching({ verdict = { status: "missed" }, submit = () => {}, notify = () => {} } = {}) {
  const claimed = new Set<string>();
  const recorded = [];
  const watcher = new BackstopWatcher(subscription, {
    verdicts: { verdictFor: () => verdict },
    claims: { claim: (id) => !claimed.has(id) && Boolean(claimed.add(id)), release: (id) => claimed.delete(id) },
    submitter: { submit },
    recorder: { record: (intervention) => recorded.push(intervention) },
    notifier: { notify },
  });
  return {
    watcher,
    claimed,
    recorded,
    kindAt: async (ledger: number) => (await watcher.evaluate(window, ledger)).kind,
  };
}

test("registration lists every fault", () => {
  expect(registerBackstop({ ...subscription, graceLedgers: 0 })).toEqual({
    ok: true,
    subscription: { ...subscription, graceLedgers: 0 },
  });
  const { errors } = registerBackstop({
    subscriptionId: " ",
    workerId: "",
    tier: "latency-sensitive",
    graceLedgers: -1,
  });
  expect(errors.map((error) => error.split(" ")[0])).toEqual(["subscriptionId", "workerId", "tier", "graceLedgers"]);
  expect(registerBackstop({ ...subscription, graceLedgers: 1.5 }).ok).toBe(false);
});

test("waits out the subscription's own grace, intervenes once, and counts every look", async () => {
  const { watcher, recorded, kindAt } = watching();
  expect([await kindAt(117), await kindAt(118), await kindAt(119)]).toEqual(["waiting", "intervened", "primary-won"]);
  expect(recorded).toMatchObject([{ windowId: window.windowId, subscriptionId: "sub-1", decidedAtLedger: 118 }]);
  expect(watcher.stats).toMatchObject({ windowsWatched: 3, windowsWaiting: 1, interventions: 1, windowsPrimaryWon: 1 });
});

test.each([
  ...["fired", "late", "not-due", "pending", "unverifiable"].map((status) => ({ status })),
  { status: "missed", settlement: { ledger: 130, txHash: "aa", by: "G" } },
  null,
])("claims nothing when the verdict is %j", async (verdict) => {
  const { claimed, kindAt } = watching({ verdict });
  expect([await kindAt(200), claimed.size]).toEqual(["no-intervention", 0]);
});

test.each([
  ["throws", () => Promise.reject(new Error("timeout")), 1],
  ["may still land", () => ({ status: "failed", retryable: false }), 1],
  ["cannot land", () => ({ status: "failed", retryable: true }), 0],
  ["is refused", () => ({ status: "contract_rejected" }), 0],
])("a call that %s is recorded as a failure", async (_name, submit, claimsKept) => {
  const { claimed, recorded, kindAt } = watching({ submit });
  expect([await kindAt(200), recorded.length, claimed.size]).toEqual(["submission-failed", 1, claimsKept]);
});

test("a notifier that fails does not undo an intervention", async () => {
  const { watcher, kindAt } = watching({ notify: () => Promise.reject(new Error("down")) });
  expect([await kindAt(200), watcher.stats.notificationFailures]).toEqual(["intervened", 1]);
});
