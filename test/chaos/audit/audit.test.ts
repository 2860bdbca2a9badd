import { describe, expect, test } from "vitest";
import { checkCalls } from "./calls.js";
import { Uptime } from "./uptime.js";
import { checkMisses, checkVerdicts } from "./verdicts.js";

// Ledger n closes at n seconds, so the job has windows in the ledgers 10 and 20, with deadlines in 12 and 22.
const JOB = { id: "job", calls: "pay", subject: "worker", label: "old", seconds: 10, bound: 2, grace: 3, knownAt: 0 };
const [FIRST, SECOND] = ["job:t:10000", "job:t:20000"];

function evidence(calls, { edits = [], decisions = [], job = {}, events = [] } = {}) {
  const ledgers = Array.from({ length: 30 }, (_, sequence) => ({ sequence, closeTime: sequence }));
  const editions = new Map([["job", [{ from: 1 }, ...edits].map((edit) => ({ ...JOB, ...job, ...edit }))]]);
  const terms = { source: "S", operator: "O", backstop: "B", validForLedgers: 5, editions, decisions };
  return { chain: { ledgers, calls, events, rollbacks: [] }, terms };
}

const stranger = (ledger: number, label = "old") => ({ ledger, order: 0, by: "X", name: "pay", args: ["job", label] });
const ours = (signedAt: number, ledger: number, label = "old") => ({
  ...stranger(ledger, label),
  order: 1,
  by: "O",
  maxLedger: signedAt + 6,
});
const kinds = (findings) => findings.map(({ kind }) => kind);
const foundIn = (...args: Parameters<typeof evidence>) => kinds(checkCalls(evidence(...args)).findings);

describe("among calls the checker", () => {
  test.each([
    ["a call for each window", [ours(10, 11)], []],
    ["a stranger's call in the condition ledger", [stranger(10)], []],
    ["a stranger's call too early", [stranger(9)], ["window unfired"]],
    ["a stranger's call with another argument", [stranger(10, "other")], ["window unfired"]],
    ["a stranger's call while ours was in flight", [stranger(11), ours(10, 11)], []],
    ["a stranger's call in the ledger on which ours was signed", [stranger(10), ours(10, 11)], ["avoidable repeat"]],
    ["two of ours in flight behind a stranger's", [stranger(11), ours(10, 11), ours(10, 12)], ["window called twice"]],
    ["a call of ours and one of the backstop's", [ours(10, 11), { ...ours(10, 12), by: "B" }], ["window called twice"]],
    ["a call before any window", [ours(5, 6), ours(10, 11)], ["call for no window"]],
  ])("judges %s", (_name, calls, found) => {
    expect(foundIn([...calls, ours(20, 21)])).toEqual(found);
  });

  test("finds a repeat that the next window happened to take", () => {
    expect(foundIn([stranger(17), ours(18, 20)])).toEqual(["avoidable repeat"]);
  });

  test.each([
    [0, ["window unfired"]],
    [1, ["window unfired"]],
    [2, []],
  ])("counts a call in transaction %i for an event in transaction 1 only if it is later", (order, found) => {
    const events = [{ ledger: 10, order: 1, id: "a", contract: "S", name: "ping", data: 1 }];
    expect(foundIn([{ ...stranger(10), order }], { job: { topic: "ping" }, events })).toEqual(found);
  });
});

describe("after an edit of the arguments the checker", () => {
  const edits = [{ from: 13, knownAt: 12, label: "new" }];

  test.each([
    ["the old call, signed before", undefined, [ours(12, 14)], []],
    ["the old call, signed after", undefined, [ours(13, 14)], ["superseded call"]],
    ["the new call, unasked", undefined, [ours(13, 14, "new")], ["call on terms that nobody chose", "window unfired"]],
    ["no call and no decision", undefined, [], ["window unfired"]],
    ["the old call, as released", "original", [ours(15, 16)], []],
    ["the new call, as released", "present", [ours(15, 16, "new")], []],
    ["the old call, though released on the present terms", "present", [ours(15, 16)], ["superseded call"]],
    ["no call, though released", "present", [], ["window unfired"]],
    ["no call, as decided", "drop", [], []],
    ["a call, though dropped", "drop", [ours(15, 16)], ["call for no window"]],
  ])("judges %s", (_name, choice, calls, found) => {
    const decisions = choice ? [{ windowId: FIRST, choice, at: 15 }] : [];
    expect(foundIn([...calls, ours(20, 21, "new")], { edits, decisions })).toEqual(found);
  });

  test("finds a window that was held by an edit of the bound", () => {
    const changes = { edits: [{ from: 13, bound: 9 }], decisions: [{ windowId: FIRST, choice: "present", at: 15 }] };
    expect(foundIn([ours(15, 16), ours(20, 21)], changes)).toEqual(["held without cause"]);
  });
});

describe("among verdicts the checker", () => {
  const skipped = evidence([ours(20, 21)]);
  const missed = { windowId: FIRST, conditionLedger: 10, status: "missed" };
  const fired = { windowId: SECOND, conditionLedger: 20, status: "fired" };
  const settlement = { ledger: 28 };

  test.each([
    ["agreement", [missed, fired], [fired, missed], []],
    ["a missed window's call that only the outsider found", [missed, fired], [{ ...missed, settlement }, fired], []],
    ["one that only the daemon found", [{ ...missed, settlement }, fired], [missed, fired], ["verdict differs"]],
    ["another status in the store", [missed, { ...fired, status: "late" }], [missed, fired], ["verdict differs"]],
    ["a window that neither side judged", [missed], [missed], ["verdict wrong"]],
  ])("judges %s", (_name, stored, verified, found) => {
    expect(kinds(checkVerdicts(skipped, stored, verified))).toEqual(found);
  });

  test.each([
    [12, 1],
    [22, 0],
  ])("counts a window's time from the lane's last call, in ledger %i", (ledger, count) => {
    const uptime = new Uptime({ ledgers: 3, ms: 0 });
    for (const up of [21, 22, 23, 24]) uptime.add(up);
    const seen = evidence([ours(11, ledger), stranger(24)], { job: { grace: 30 } });
    const verdicts = [{ ...fired, status: "missed" }];
    expect(checkMisses(seen, verdicts, uptime).findings).toHaveLength(count);
    expect(checkMisses(seen, verdicts, uptime, { fromTurn: true }).findings).toHaveLength(count);
  });

  test("finds a false miss on which both sides agree", () => {
    const both = [missed, { ...fired, status: "missed" }];
    expect(kinds(checkVerdicts(skipped, both, both))).toEqual(["verdict wrong"]);
  });

  test.each([
    ["a runner was up", [12, 13, 15], {}, skipped, 1],
    ["one was up too briefly", [10, 12, 13, 16], {}, skipped, 0],
    ["its worker's claim was stranded", [12, 13, 15], { except: ["job"] }, skipped, 0],
    ["another worker's was", [12, 13, 15], { except: ["other"] }, skipped, 1],
    ["a stranger's late call cut its time short", [12, 13, 15], {}, evidence([stranger(13)]), 0],
    ["a stranger's call came after time enough", [11, 12, 13], {}, evidence([stranger(13)]), 1],
    [
      "an edit of its arguments cut it short",
      [12, 13, 15],
      {},
      evidence([], { edits: [{ from: 13, label: "new" }] }),
      0,
    ],
    ["only its bound was edited", [12, 13, 15], {}, evidence([], { edits: [{ from: 13, bound: 9 }] }), 1],
  ])("judges a miss when %s", (_name, ledgers, how, seen, count) => {
    const uptime = new Uptime({ ledgers: 3, ms: 0 });
    for (const ledger of ledgers) uptime.add(ledger, how);
    expect(checkMisses(seen, [missed, fired], uptime).findings).toHaveLength(count);
  });
});
