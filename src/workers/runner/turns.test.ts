import { expect, test } from "vitest";
import { sc } from "../../../test/support/ledgers.js";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { emitter } from "../../sandbox/index.js";
import { Turns } from "./turns.js";

const latencies = (verdicts) => verdicts.map(({ status, latencyLedgers }) => status === "fired" && latencyLedgers);

test("sixty events for one worker do not delay another on the same account", async () => {
  const { sb, fleet, database, worker, runVerified, verdicts, total } = await testFleet();
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const { runner } = await runVerified([worker({ ...BUMP, id: "flooded", trigger }), worker({ id: "payroll" })]);
  await fleet.advance(4);
  for (let id = 0; id < 60; id++) await sb.emit(source, [sc.symbol("ping")], sc.u32(id));
  await fleet.advance();
  await fleet.ingest(runner, database);
  await fleet.advance(70);
  expect([latencies(await verdicts("payroll")), await total()]).toEqual([Array(6).fill(1), 66]);
});

test.each([
  ["the same arguments", { catchUp: "fire-all" }],
  ["arguments of their own", BUMP],
])("a catch-up of windows with %s delays neither another worker nor its own new windows", async (_name, terms) => {
  const { sb, fleet, worker, run, runVerified, verdicts, windows } = await testFleet();
  const behind = worker({ ...terms, id: "behind" });
  await (await run([behind])).stop();
  await sb.closeLedgers(60, { seconds: 60 });
  await sb.closeLedgers(1, { seconds: 20 });
  const restart = sb.latest.sequence;
  await runVerified([behind, worker({ ...BUMP, id: "payroll", trigger: every(30) })]);
  await fleet.advance(100);
  // Every other time both are due in one ledger.
  expect(new Set(latencies(await verdicts("payroll")))).toEqual(new Set([1, 2]));
  const fresh = (await verdicts("behind")).filter(({ conditionLedger }) => conditionLedger > restart + 24);
  expect(new Set(fresh.map(({ status }) => status))).toEqual(new Set(["fired"]));
  expect((await windows("behind")).filter(({ state }) => state !== "settled")).toEqual([]);
});

test("a backstop's arrears and the daemon's own take turns, and neither delays a window that is due", async () => {
  const { sb, fleet, key, database, worker, run, windows } = await testFleet();
  const own = worker({ ...BUMP, id: "own", trigger: every(5), activeUntil: sb.latest.sequence + 30 });
  const theirs = { ...own, id: "theirs", role: "verify", operator: sb.createAccount().publicKey() };
  await (await run([own, theirs])).stop();
  await sb.closeLedgers(60);
  const { runner, setWorkers } = fleet.process({ key, database });
  const subscription = { subscriptionId: "s", workerId: "theirs", tier: "time-insensitive", graceLedgers: 1 };
  await setWorkers([own, theirs, worker({ id: "payroll", trigger: every(20) })], [subscription]);
  fleet.start(runner);
  await fleet.advance(28);
  const settled = async (id) => (await windows(id)).filter(({ settlement }) => settlement);
  expect((await settled("payroll")).map((window) => window.settlement.ledger - window.conditionLedger)).toEqual(
    Array(7).fill(1),
  );
  expect(Math.abs((await settled("own")).length - (await settled("theirs")).length)).toBeLessThanOrEqual(1);
});

test("an account that comes free while wishes are being served does not go to one behind a window that found none", async () => {
  const turns = new Turns();
  const asked = [];
  const wish = (urgency, outcome) => [{ urgency, deadlineLedger: 1, take: async () => (asked.push(urgency), outcome) }];
  turns.ask(
    new Map([
      ["behind", wish("arrears", "won")],
      ["payroll", wish("in-time", "none-left")],
    ]),
  );
  await turns.decided();
  expect(asked).toEqual(["in-time"]);
});
