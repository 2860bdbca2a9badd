import { describe, expect, test } from "vitest";
import { emitter } from "../src/sandbox/index.js";
import { sc } from "./support/ledgers.js";
import { HOUR, payrollFleet } from "./support/payroll-fleet.js";
import { rehearse, rolledBack, routeArgs, router } from "./support/router.js";
import { BUMP, every, testFleet } from "./support/workers.js";

const OTHER = "not-due settled-by-other";

describe.each(["directly", "through a router"])("a stranger who calls %s in the ledger that is due", (how) => {
  const caller = (sb) => {
    const [stranger, routerId] = [sb.createAccount(), sb.deploy(router)];
    const prepare = (contractId, functionName) =>
      how === "directly"
        ? rehearse(sb, stranger, contractId, functionName)
        : rehearse(sb, stranger, routerId, "route", routeArgs([{ contractId, functionName }]));
    return { stranger, prepare };
  };

  test("is not repeated on a contract that would accept a repeat", async () => {
    const { sb, fleet, contractId, worker, runVerified, statuses, verdicts, total } = await testFleet();
    const { stranger, prepare } = caller(sb);
    await runVerified([worker({ catchUp: "fire-all" })]);
    await fleet.advance(10);
    await (await prepare(contractId, "tick"))();
    await fleet.advance(15);
    expect([await total(), await statuses()]).toEqual([2, [OTHER, "fired"]]);
    const [first] = await verdicts();
    expect(first.settlement).toMatchObject({ by: stranger.publicKey(), ledger: first.conditionLedger });
  });

  test("costs a payroll none of its later windows", async () => {
    const { sb, fleet, payroll, job, dueAt, jumpTo, passBy, periodsPaid, runVerified, statuses, verdicts, outsider } =
      await payrollFleet();
    const { prepare } = caller(sb);
    const daemon = await runVerified([job()]);
    await jumpTo(dueAt(0));
    const send = await prepare(payroll.id, "disburse");
    await fleet.advance(2);
    await jumpTo(dueAt(1) - 5);
    await send();
    await fleet.advance(40);
    for (const day of [2, 3, 4, 5]) await passBy(dueAt(day));
    expect([await periodsPaid(), await statuses()]).toEqual([6, ["fired", OTHER, ...Array(4).fill("fired")]]);
    expect(await verdicts()).toMatchObject(await outsider(daemon));
    expect(fleet.notices).toEqual([]);
  });
});

test("a routed call that is undone, or has other arguments, settles nothing; two in one transaction settle two", async () => {
  const { sb, fleet, contractId, worker, run, runVerified, statuses, total } = await testFleet();
  const [stranger, outer, inner] = [sb.createAccount(), sb.deploy(router), sb.deploy(router)];
  const job = worker({ ...BUMP, args: ["same"], trigger: every(20), activeUntil: sb.latest.sequence + 12 });
  await (await run([job])).stop();
  await sb.closeLedgers(12);
  const bump = (text) => ({ contractId, functionName: "bump", args: [sc.string(text)] });
  const steps = [rolledBack(inner, [bump("same")]), bump("other"), bump("same"), bump("same")];
  await sb.call(stranger, outer, "route", routeArgs(steps));
  await runVerified([job]);
  await fleet.advance(3);
  expect([await total(), await statuses()]).toEqual([4, [OTHER, OTHER, "fired"]]);
});

test("a routed call whose one argument is a list is not mistaken for several", async () => {
  const { sb, fleet, worker, run, windows } = await testFleet();
  const [stranger, routerId, contractId] = [sb.createAccount(), sb.deploy(router), sb.deploy(router)];
  const spec = [
    {
      function_v0: {
        name: "take_one",
        inputs: [{ name: "value", type: { vec: { element_type: "u32" } } }],
        outputs: [],
      },
    },
  ];
  await run([worker({ targetContractId: contractId, functionName: "take_one", args: [[1, 2]], spec })]);
  await fleet.advance(10);
  const step = { contractId, functionName: "take_one", args: [sc.vec(sc.u32(1), sc.u32(2))] };
  await sb.invoke(stranger, routerId, "route", routeArgs([step]));
  await fleet.advance(3);
  expect([(await windows())[0].settlement.by, fleet.reports]).toEqual([stranger.publicKey(), []]);
});

test("a stranger who answers an event in its own ledger is not repeated, whenever the source stores the event", async () => {
  const { sb, fleet, database, contractId, worker, runVerified, statuses, total } = await testFleet();
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const { runner } = await runVerified([worker({ trigger, catchUp: "fire-all" })]);
  for (const lag of [0, 3]) {
    await sb.emit(source, [sc.symbol("ping")], sc.u32(lag));
    await sb.invoke(sb.createAccount(), contractId, "tick", []);
    await fleet.advance(1 + lag);
    await fleet.ingest(runner, database, sb.latest.sequence - lag);
    await fleet.advance(3);
  }
  expect([await total(), await statuses(), fleet.reports]).toEqual([2, [OTHER, OTHER], []]);
});

describe("on a node without diagnostic events", () => {
  test("a routed call leaves its window unverifiable, and the later ones fired", async () => {
    const { sb, fleet, payroll, job, dueAt, jumpTo, passBy, periodsPaid, runVerified, statuses, windows, noticeTypes } =
      await payrollFleet({ sandbox: { diagnostics: false } });
    const [stranger, routerId] = [sb.createAccount(), sb.deploy(router)];
    await runVerified([job()]);
    await jumpTo(dueAt(0));
    const steps = routeArgs([{ contractId: payroll.id, functionName: "disburse" }]);
    const send = await rehearse(sb, stranger, routerId, "route", steps);
    await fleet.advance(2);
    await jumpTo(dueAt(1) - 5);
    await send();
    await fleet.advance(40);
    for (const day of [2, 3]) await passBy(dueAt(day));
    expect([await periodsPaid(), await statuses()]).toEqual([4, ["fired", "unverifiable indirect", "fired", "fired"]]);
    expect((await windows()).map(({ state }) => state)).toEqual(["settled", "cleared", "settled", "settled"]);
    expect(noticeTypes()).toEqual(["worker.cleared"]);
  });

  test("a stranger who only touches the contract neither stops the worker nor spoils its verdict", async () => {
    const { sb, fleet, contractId, worker, runVerified, statuses, total } = await testFleet({ diagnostics: false });
    const [stranger, routerId] = [sb.createAccount(), sb.deploy(router)];
    await runVerified([worker({ catchUp: "fire-all" })]);
    for (let ledger = 0; ledger < 25; ledger++) {
      await sb.invoke(stranger, routerId, "route", routeArgs([{ contractId, functionName: "total" }]));
      await fleet.advance();
    }
    expect([await total(), await statuses()]).toEqual([2, ["fired", "fired"]]);
  });
});

test.each([
  [1, [3]],
  [2, [3]],
  [1, []],
])(
  "a stranger who pays %i periods before their windows open costs those only, with notDueErrors %j",
  async (early, notDueErrors) => {
    const { sb, fleet, payroll, job, dueAt, jumpTo, passBy, periodsPaid, runVerified, statuses } = await payrollFleet();
    const late = 600;
    await runVerified([job(late, { notDueErrors })]);
    for (const day of [0, 1, 2, 3]) {
      await jumpTo(dueAt(day));
      if (day < early) await sb.invoke(sb.createAccount(), payroll.id, "disburse", []);
      await fleet.advance(40);
      await passBy(dueAt(day) + late);
      await passBy(dueAt(day) + 23 * HOUR);
    }
    const expected = [...Array(early).fill("missed grace-ended"), ...Array(4 - early).fill("fired")];
    expect([await periodsPaid(), await statuses()]).toEqual([4, expected]);
    const advised = fleet.notices.some(({ message }) => message.includes("`notDueErrors: [3]`"));
    expect(advised).toBe(notDueErrors.length === 0);
  },
);
