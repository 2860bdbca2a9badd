import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { account, call, contract, sc } from "../../../test/support/ledgers.js";
import { scriptedHistory } from "../../../test/support/scripted-history.js";
import { createRevision } from "../../workers/definition/revision.js";
import { verifyWindows } from "./verify-windows.js";
import { fingerprintVerdicts, mergeVerdicts } from "./window-verdict.js";

const [OPERATOR, STRANGER, TARGET, EMITTER] = [account("op"), account("stranger"), contract("pay"), contract("emit")];

// Ledger n closes at 5n seconds, so `every(50)` comes due in ledgers 50, 100 and 150. Deadline +12, grace to +24.
const every = (ledgers) => ({ kind: "time", schedule: { kind: "interval", everyMs: ledgers * 5000, timezone: "UTC" } });
const onEvent = { kind: "event", contractId: EMITTER, eventTopic: "ping" };
const afterLast = { kind: "time", schedule: { kind: "after-last", everyMs: 200_000 } };
const takesLedger = {
  args: [{ expr: "ledgerSequence" }],
  spec: [{ function_v0: { name: "pay", inputs: [{ name: "n", type: "u32" }], outputs: [] } }],
};

const revision = (terms = {}) =>
  createRevision("w", {
    operator: OPERATOR,
    targetContractId: TARGET,
    functionName: "pay",
    trigger: every(50),
    catchUp: "fire-all",
    activeFrom: 10,
    ...terms,
  });
const pay = (fields = {}, args = []) => ({ source: OPERATOR, operations: [call(TARGET, "pay", args)], ...fields });
const ping = (count = 1) => ({
  operations: [call(EMITTER, "emit")],
  events: [Array(count).fill({ contract: EMITTER, topics: [sc.symbol("ping")] })],
});

const verify = (script, terms = {}, { from, ...chain } = {}) =>
  verifyWindows({ revisions: [revision(terms)], history: scriptedHistory(script, { last: 99, ...chain }), from });
const brief = ({ verdicts }) =>
  verdicts.map(({ conditionLedger, status, reason, settlement }) =>
    [conditionLedger, status, reason, settlement?.ledger].filter(Boolean).join(" "),
  );

test("a checkpoint that a program kept from version 0.1, whose windows state no kind, is carried on from", async () => {
  const options = { revisions: [revision()], history: scriptedHistory({ 53: [pay()] }, { last: 99 }) };
  const first = await verifyWindows({ ...options, from: 45, to: 51 });
  const checkpoint = JSON.parse(JSON.stringify(first.checkpoint).replaceAll('"kind":"time",', ""));
  expect(checkpoint.book.unsettled.map(({ kind }) => kind)).toEqual([undefined]);
  const rest = await verifyWindows({ ...options, checkpoint, to: 59 });
  expect([brief(rest), rest.checkpoint.book.unsettled]).toEqual([["50 fired 53"], []]);
  const later = await verifyWindows({ ...options, checkpoint, to: 52 });
  expect(later.checkpoint.book.unsettled).toMatchObject([{ kind: "time" }]);
});

describe("one window", () => {
  test("has everything that an outsider needs, and a fingerprint that they can recompute", async () => {
    const history = scriptedHistory({ 53: [pay()] }, { last: 99 });
    const { verdicts, fingerprint } = await verifyWindows({ revisions: [revision()], history });
    const sorted = {
      conditionLedger: 50,
      conditionTime: 250,
      deadlineLedger: 62,
      latencyLedgers: 3,
      latencyMs: 10_000,
      operator: OPERATOR,
      revision: revision().hash,
      settlement: { by: OPERATOR, ledger: 53, txHash: history.hashAt(53) },
      status: "fired",
      windowId: "w:t:250000",
      workerId: "w",
    };
    expect(verdicts).toEqual([sorted]);
    expect(fingerprint).toBe(
      createHash("sha256")
        .update(JSON.stringify([sorted]))
        .digest("hex"),
    );
  });

  test.each([
    ["before the condition ledger is too early", { 49: [pay()] }, "50 missed grace-ended"],
    ["in the condition ledger counts", { 50: [pay()] }, "50 fired 50"],
    [
      "by a stranger in the condition ledger makes it not due",
      { 50: [pay({ source: STRANGER })] },
      "50 not-due settled-by-other 50",
    ],
    ["on the deadline is fired", { 62: [pay()] }, "50 fired 62"],
    ["just after the deadline is late", { 63: [pay()] }, "50 late 63"],
    ["in the last ledger of grace is late", { 74: [pay()] }, "50 late 74"],
    ["after grace settles it, and it stays missed", { 75: [pay()] }, "50 missed grace-ended 75"],
    ["by a stranger in time makes it not due", { 62: [pay({ source: STRANGER })] }, "50 not-due settled-by-other 62"],
    [
      "by a backstop is not credited to the operator, even if the operator follows",
      { 63: [pay({ source: STRANGER })], 64: [pay()] },
      "50 missed settled-by-other 63",
    ],
    [
      "that fails erases no miss, whoever made it",
      { 51: [pay({ failed: true }), pay({ source: STRANGER, failed: true })] },
      "50 missed grace-ended",
    ],
    [
      "through a channel account counts",
      { 51: [{ source: account("channel"), operations: [call(TARGET, "pay", [], OPERATOR)] }] },
      "50 fired 51",
    ],
    ["in a fee bump counts", { 51: [pay({ feeSource: account("fees") })] }, "50 fired 51"],
    [
      "that the operator only pays for is the stranger's",
      { 51: [pay({ source: STRANGER, feeSource: OPERATOR })] },
      "50 not-due settled-by-other 51",
    ],
    ["to another function does not count", { 51: [pay({ operations: [call(TARGET, "x")] })] }, "50 missed grace-ended"],
  ])("a call %s", async (_, script, expected) => {
    expect(brief(await verify(script))).toEqual([expected]);
  });

  test("is pending until the last ledger of grace has closed", async () => {
    expect(brief(await verify({}, {}, { last: 73 }))).toEqual(["50 pending"]);
    expect(brief(await verify({}, {}, { last: 74 }))).toEqual(["50 missed grace-ended"]);
  });

  test("wrong arguments do not count", async () => {
    const script = { 51: [pay({}, [sc.u32(51)]), pay({}, [sc.u64(50n)]), pay()], 70: [pay({}, [sc.u32(50)])] };
    expect(brief(await verify(script, takesLedger))).toEqual(["50 late 70"]);
  });

  test("is unverifiable when its arguments cannot be rebuilt", async () => {
    const report = await verify({ 51: [pay({}, [sc.u32(50)])] }, { args: takesLedger.args });
    expect(brief(report)).toEqual(["50 unverifiable arguments"]);
    expect(report.problems).toEqual([expect.stringContaining("argument types")]);
  });
});

describe("several windows", () => {
  test("under fire-all, one call settles one window", async () => {
    const report = await verify({ 20: [ping(2)], 22: [pay()] }, { trigger: onEvent });
    expect(brief(report)).toEqual(["20 fired 22", "20 missed grace-ended"]);
  });

  test("under fire-all, one skipped call is one miss, wherever verification starts", async () => {
    const script = { 101: [pay()], 151: [pay()], 201: [pay()] };
    const later = ["100 fired 101", "150 fired 151", "200 fired 201"];
    expect(brief(await verify(script, {}, { last: 240 }))).toEqual(["50 missed grace-ended", ...later]);
    expect(brief(await verify(script, {}, { last: 240, from: 80 }))).toEqual(later);
    expect(brief(await verify(script, {}, { last: 240, first: 80 }))).toEqual(later);
  });

  test("under fire-all, a call that no window in grace needs settles the oldest missed one", async () => {
    const report = await verify({ 151: [pay(), pay()] }, {}, { last: 190 });
    expect(brief(report)).toEqual(["50 missed grace-ended 151", "100 missed grace-ended", "150 fired 151"]);
  });

  test("an event's window takes a call from the next transaction, and none from before or from its own", async () => {
    const own = pay({ events: ping().events });
    const report = await verify({ 20: [pay(), own], 50: [ping(), pay()] }, { trigger: onEvent });
    expect(brief(report)).toEqual(["20 missed grace-ended", "50 fired 50"]);
    expect(report.verdicts[1]).toMatchObject({ latencyLedgers: 0, latencyMs: 0 });
  });

  test("under fire-once, a missed window's arguments do not settle a window in grace", async () => {
    const report = await verify(
      { 101: [pay({}, [sc.u32(50)])] },
      { ...takesLedger, catchUp: "fire-once" },
      { last: 140 },
    );
    expect(brief(report)).toEqual(["50 missed grace-ended 101", "100 missed grace-ended"]);
  });

  test("under fire-once, five events and one call make no miss", async () => {
    const report = await verify(
      { 20: [ping(3)], 21: [ping(2)], 23: [pay()] },
      { trigger: onEvent, catchUp: "fire-once" },
    );
    expect(brief(report)).toEqual(["20 fired 23", ...[20, 20, 21, 21].map((at) => `${at} not-due coalesced 23`)]);
  });

  test("under fire-once, a window past its grace stays missed and the next is judged", async () => {
    expect(brief(await verify({ 101: [pay()] }, { catchUp: "fire-once" }, { last: 140 }))).toEqual([
      "50 missed grace-ended 101",
      "100 fired 101",
    ]);
  });

  test("after-last counts from anyone's call", async () => {
    const script = { 12: [pay({ source: STRANGER })], 53: [pay()] };
    expect(brief(await verify(script, { trigger: afterLast }))).toEqual([
      "10 not-due settled-by-other 12",
      "52 fired 53",
      "93 pending",
    ]);
  });

  test("an edit leaves earlier windows under the earlier terms", async () => {
    const revisions = [revision({ activeUntil: 55 }), revision({ activeFrom: 56, latencyBoundLedgers: 30 })];
    const report = await verifyWindows({
      revisions,
      history: scriptedHistory({ 70: [pay()], 120: [pay()] }, { last: 140 }),
    });
    expect(brief(report)).toEqual(["50 late 70", "100 fired 120"]);
    expect(report.verdicts.map((verdict) => verdict.revision)).toEqual(revisions.map(({ hash }) => hash));
  });
});

describe("a gap", () => {
  test("makes the window that it touches unverifiable, and does not shift blame onto later ones", async () => {
    const report = await verify({ 52: [pay()], 101: [pay()], 151: [pay()] }, {}, { missing: [52, 53], last: 199 });
    expect(brief(report)).toEqual(["50 unverifiable gap", "100 fired 101", "150 fired 151"]);
    expect(report.gaps).toMatchObject([{ from: 52, reason: "Ledger 52 is missing" }]);
  });

  test("over the condition ledger is unverifiable too", async () => {
    const { verdicts } = await verify({ 55: [pay()] }, {}, { missing: [49, 50, 51] });
    expect(verdicts).toMatchObject([{ windowId: "w:t:250000", status: "unverifiable" }]);
  });

  test("after grace does not undo a miss, and one where nothing is owed changes nothing", async () => {
    expect(brief(await verify({}, {}, { missing: [75] }))).toEqual(["50 missed grace-ended"]);
    expect(brief(await verify({ 51: [pay()] }, {}, { missing: [9, 30, 60] }))).toEqual(["50 fired 51"]);
  });
});

describe("the start", () => {
  test("after activeFrom assumes that nothing was owed, and says so", async () => {
    const report = await verify({ 101: [pay()] }, {}, { from: 80, last: 140 });
    expect(brief(report)).toEqual(["100 fired 101"]);
    expect(report.checkpoint.assumedFrom).toBe(80);
    expect((await verify({}, {}, { from: 5 })).checkpoint.assumedFrom).toBeUndefined();
    expect((await verify({}, {}, { first: 30 })).checkpoint.assumedFrom).toBe(30);
  });

  test("in the middle of a cooldown accuses nobody", async () => {
    const report = await verify({ 11: [pay()], 52: [pay()], 93: [pay()] }, { trigger: afterLast }, { from: 20 });
    expect(brief(report)).toEqual(["20 unverifiable gap 52", "92 fired 93"]);
  });
});

test("a range verified in pieces, or paused and resumed, equals the range verified whole", async () => {
  const moves = [
    [pay()],
    [pay(), pay()],
    [pay({ source: STRANGER })],
    [pay({ failed: true })],
    [ping(2)],
    [ping(), pay()],
  ];
  const ledger = fc.integer({ min: 11, max: 119 });
  const scenario = fc.record({
    script: fc.array(fc.tuple(ledger, fc.constantFrom(...moves)), { minLength: 4, maxLength: 9 }),
    trigger: fc.constantFrom(every(7), every(30), onEvent, afterLast),
    catchUp: fc.constantFrom("fire-once", "fire-all"),
    missing: fc.array(ledger, { maxLength: 2 }),
    cuts: fc.array(ledger, { minLength: 1, maxLength: 5 }),
    stepsPerPiece: fc.integer({ min: 1, max: 30 }),
  });
  const seen = new Set();
  const property = fc.asyncProperty(scenario, async ({ script, missing, cuts, stepsPerPiece, ...terms }) => {
    const history = scriptedHistory(Object.fromEntries(script), { last: 120, missing });
    const revisions = [revision({ ...terms, latencyBoundLedgers: 4, graceLedgers: 5 })];
    const whole = await verifyWindows({ revisions, history });
    const told = [];
    let checkpoint;
    for (const to of [...cuts.filter((cut) => !missing.includes(cut)).sort((a, b) => a - b), 120]) {
      do {
        let steps = 0;
        const onStep = () => (++steps < stepsPerPiece ? undefined : "pause");
        const piece = await verifyWindows({ revisions, history, to, checkpoint, onStep });
        checkpoint = JSON.parse(JSON.stringify(piece.checkpoint));
        told.push(...piece.verdicts);
      } while (checkpoint.book.through.sequence < to);
    }
    expect(mergeVerdicts(told)).toEqual(whole.verdicts);
    expect(fingerprintVerdicts(told)).toBe(whole.fingerprint);
    // So `missed` never turns into `late`, nor any other decision into another.
    const final = new Map(whole.verdicts.map(({ windowId, status }) => [windowId, status]));
    for (const { windowId, status } of told) expect([final.get(windowId), "pending"]).toContain(status);
    for (const status of final.values()) seen.add(status);
  });
  await fc.assert(property, { seed: 5, numRuns: 80 });
  expect(seen.size).toBe(6);
});
