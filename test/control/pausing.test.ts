import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { owedWindow, SPENDING, signed, testClaims } from "../support/claims.js";
import { gateFleet } from "./gate.js";

const order = { at: 0 };

test.each([
  ["fire-all", 3],
  ["fire-once", 1],
])("two replicas fire nothing while paused, judge the windows, and catch up under %s", async (catchUp, calls) => {
  const { sb, fleet, job, run, runVerified, controls, nextWindow, total, statuses } = await gateFleet();
  await runVerified([job({ catchUp })]);
  await controls.pause("job", order);
  await run([job({ catchUp })]);
  await nextWindow();
  await nextWindow();
  await nextWindow(5);
  expect([await total(), sb.node.count("sendTransaction")]).toEqual([0, 0]);
  expect(await statuses()).toEqual(Array(3).fill("missed grace-ended"));

  await controls.resume("job");
  await fleet.advance(6);
  expect(await total()).toBe(calls);
});

test("a pause between the claim and the journal sends nothing, and raises no alarm", async () => {
  const { sb, fleet, job, run, controls, nextWindow, total } = await gateFleet();
  const answers = [];
  const step = async (name) => {
    if (name === "before journal" && answers.length === 0) answers.push(await controls.pause("job", order));
  };
  await run([job()], { step });
  await nextWindow();
  expect(answers).toMatchObject([{ inFlight: [] }]);
  expect([sb.node.count("sendTransaction"), fleet.notices]).toEqual([0, []]);
  await controls.resume("job");
  await fleet.advance(2);
  expect(await total()).toBe(1);
});

test("a pause names what is in flight, and lets through neither a higher bid nor another claim", async () => {
  const [first, second] = [owedWindow("1"), owedWindow("2")];
  const { database, claims, claim, launch } = await testClaims([first, second]);
  const controls = new WorkerControls(database, []);
  const flying = await launch(first);
  const { inFlight } = await controls.pause("job", order);
  expect(inFlight).toEqual([{ windowId: "job:e:1", hashes: ["aa"], maxLedger: 16 }]);
  expect(await claims.journal(flying, signed("bb", { fee: 500 }), SPENDING)).toBe("stopped");
  expect(await claim(second)).toEqual({ kind: "lost" });

  const { retried } = await controls.retry("job");
  expect(retried).toEqual({ owed: 1, givenBack: 0, superseded: 0, underWay: 1 });
  await controls.resume("job");
  expect(await claim(second)).toMatchObject({ kind: "won" });
});

test("the first pause stands, and its words are checked", async () => {
  const controls = new WorkerControls((await testClaims([])).database, []);
  await controls.pause("job", { by: "ann", at: 1 });
  expect((await controls.pause("job", { by: "bob", at: 2 })).paused).toEqual({ by: "ann", at: 1 });
  for (const reason of [" ", "x".repeat(1001)])
    expect(() => controls.pause("job", { reason, at: 3 })).toThrow("1 to 1000");
  expect(() => controls.pause("job", { reason: Keypair.random().secret(), at: 3 })).toThrow("secret key");
  await expect(controls.pause("other", order)).rejects.toThrow("no worker other");
});

test("a retry gives back paid attempts that were used up", async () => {
  const { sb, fleet, gated, run, controls, nextWindow, total, target, send, notices } = await gateFleet();
  const closer = sb.createAccount();
  let isFirst = true;
  // The gate closes after the simulation, so the call lands and fails.
  const step = async (name) => {
    if (name !== "before journal" || !isFirst) return;
    isFirst = false;
    await sb.call(closer, target, "set", [7]);
  };
  await run([gated({ limits: { paidAttemptsPerWindow: 1 } })], { step });
  await nextWindow(3);
  await send("set", [0]);
  await fleet.advance(3);
  expect([await total(target), notices("worker.attempts").length]).toEqual([0, 1]);
  await controls.retry("job");
  await fleet.advance(2);
  expect(await total(target)).toBe(1);
});

test.each([
  ["fires it at once", false],
  ["finds a stranger's call, and makes none", true],
])("a retry of a window that rests %s", async (_name, isCalled) => {
  const { sb, fleet, gated, run, controls, nextWindow, total, target, send, states } = await gateFleet();
  await send("set", [7]);
  await run([gated({ activeUntil: sb.latest.sequence + 12 })]);
  await nextWindow(8);
  await send("set", [0]);
  if (isCalled) await send("pass");
  expect(await states("job")).toEqual(["owed"]);
  await controls.retry("job");
  await fleet.advance(3);
  expect([await total(target), await states("job")]).toEqual([1, ["settled"]]);
});
