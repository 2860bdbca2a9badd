import { Keypair, StrKey } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { every, testFleet } from "../../../test/support/workers.js";
import { createRevision } from "../definition/revision.js";
import { rewoundTo } from "../windows/position.js";
import { Timetable } from "../windows/timetable.js";
import { WindowBook } from "../windows/window-book.js";

const cron = { kind: "time", schedule: { kind: "cron", expression: "*/2 * * * *", timezone: "UTC" } };
const afterLast = { kind: "time", schedule: { kind: "after-last", everyMs: 100_000 } };
const target = { contractId: StrKey.encodeContract(Buffer.alloc(32)), functionName: "pay" };
const base = {
  operator: Keypair.random().publicKey(),
  targetContractId: target.contractId,
  functionName: "pay",
  activeFrom: 1,
  trigger: every(60),
};

/**
 * Ledger 100 closed at 500 s, and 200 is the next that can be read. Gives each window's due second, then `?` if it may
 * not have been owed, then a letter for its revision.
 */
async function opened(
  terms: object[],
  { closeTime = 1000, lastCallTime }: { closeTime?: number; lastCallTime?: number } = {},
) {
  const revisions = terms.map((changes) => createRevision("w", { ...base, ...changes }));
  const timetable = await Timetable.of(revisions);
  const lastCall = lastCallTime && { ...target, ledger: 99, closeTime: lastCallTime };
  const first = new WindowBook(timetable, { through: { sequence: 100, closeTime: 500 }, lastCall, unsettled: [] });
  first.lose(130, "gone");
  // Neither a restart nor a rewind into the lost ledgers may forget where they began.
  const book = new WindowBook(timetable, {
    ...JSON.parse(JSON.stringify(rewoundTo(first.position, 125))),
    unsettled: [],
  });
  book.lose(199, "gone");
  const windows = book.apply({ sequence: 200, closeTime }).map((change) => change.window);
  for (const { doubted, conditionLedger, revision } of windows) {
    expect([doubted, timetable.at(conditionLedger).hash]).toEqual([true, revision]);
  }
  const letterOf = ({ revision }) => "ab"[revisions.findIndex(({ hash }) => hash === revision)];
  return windows
    .map((each) => `${each.dueMs / 1000}${each.dueInGap === "perhaps" ? "?" : ""}${letterOf(each)}`)
    .join(" ");
}

// Ledger 150 closed between 725 and 775 s, and 156 between 752 and 802 s.
test.each([
  ["goes on", [{}], "540a 600a 660a 720a 780a 840a 900a 960a"],
  ["ends", [{ activeUntil: 150 }], "540a 600a 660a 720a"],
  ["ends near a due time", [{ activeUntil: 156 }], "540a 600a 660a 720a 780?a"],
  ["had ended", [{ activeUntil: 100 }], ""],
  ["begins", [{ activeFrom: 151 }], "780a 840a 900a 960a"],
  ["begins near a due time", [{ activeFrom: 157 }], "780?a 840a 900a 960a"],
  ["begins and ends", [{ activeFrom: 126, activeUntil: 150 }], "660?a 720a"],
  ["has a cron, and ends", [{ trigger: cron, activeUntil: 150 }], "600a 720a"],
  [
    "gets another schedule",
    [{ activeUntil: 150 }, { activeFrom: 151, trigger: cron }],
    "540a 600a 660a 720a 840b 960b",
  ],
  [
    "is edited near a due time",
    [{ activeUntil: 154 }, { activeFrom: 155, graceLedgers: 1 }],
    "540a 600a 660a 720a 780?b 840b 900b 960b",
  ],
  ["counts from its last call, begins and ends", [{ trigger: afterLast, activeFrom: 120, activeUntil: 150 }], "600a"],
])("a worker that %s in lost ledgers gets the windows that it may have owed", async (_, terms, expected) => {
  expect(await opened(terms)).toBe(expected);
});

test.each([
  ["ends after its cooldown", [{ activeUntil: 150 }], "595a"],
  ["ends before its cooldown", [{ activeUntil: 105 }], ""],
  ["is edited after its cooldown", [{ activeUntil: 150 }, { activeFrom: 151, graceLedgers: 1 }], "595a"],
  ["is edited before its cooldown", [{ activeUntil: 105 }, { activeFrom: 106, graceLedgers: 1 }], "595b"],
])("an after-last worker that %s in lost ledgers has one window at most", async (_, ranges, expected) => {
  const terms = ranges.map((range) => ({ trigger: afterLast, ...range }));
  expect(await opened(terms, { lastCallTime: 495 })).toBe(expected);
});

test("if the network halted in the lost ledgers, the worker may have ended before the halt or after it", async () => {
  expect(await opened([{ trigger: every(600), activeUntil: 150 }], { closeTime: 2500 })).toBe("600a 1200?a 1800?a");
});

describe("after an outage longer than the node's history", () => {
  const FIRE = { as: "unsettled", by: "ops", reason: "nobody was paid" } as const;
  const statesOf = (windows) => windows.map(({ state }) => state);

  test.each(["fire-all", "fire-once"])("a %s worker that ended meanwhile has unknown windows", async (catchUp) => {
    const { sb, fleet, history, worker, run, runVerified, windows, statuses, total } = await testFleet({
      retention: 20,
    });
    const job = worker({ catchUp, activeUntil: sb.latest.sequence + 38 });
    const first = await runVerified([job]);
    await fleet.advance(15);
    await first.stop();
    await sb.closeLedgers(70);
    const { stop } = await runVerified([job]);
    await fleet.advance(3);
    expect([statesOf(await windows()), await total()]).toEqual([["settled", "unknown", "unknown"], 1]);
    expect(await statuses()).toEqual(["fired", "unverifiable gap", "unverifiable gap"]);
    expect(fleet.notices.filter(({ type }) => type === "worker.unknown")).toMatchObject([{ data: { windows: 2 } }]);
    await stop();
    await run([job]);
    await history.resolve((await windows())[2].windowId, FIRE);
    await fleet.advance(4);
    expect(await total()).toBe(2);
  });

  test("a window that came due in lost ledgers and is held for an edit is unknown once it is released", async () => {
    const { sb, fleet, history, worker, run, windows, total } = await testFleet({ retention: 20 });
    const job = (text) => worker({ catchUp: "fire-all", trigger: every(300), functionName: "bump", args: [text] });
    await (await run([job("wrong")])).stop();
    await sb.closeLedgers(95);
    await run([job("right")]);
    await fleet.advance(2);
    const [{ windowId, state }] = await windows();
    await history.resolve(windowId, FIRE);
    await fleet.advance(3);
    expect([state, statesOf(await windows()), await total()]).toEqual(["held", ["unknown"], 0]);
    await history.resolve(windowId, FIRE);
    await fleet.advance(3);
    expect([statesOf(await windows()), await total()]).toEqual([["settled"], 1]);
  });
});
