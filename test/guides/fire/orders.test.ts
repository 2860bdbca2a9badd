import { expect, test } from "vitest";
import { ContractError, defineContract } from "../../../src/sandbox/index.js";
import { lenientTimelock } from "../../delays/timelock.js";
import { eventually } from "../../support/daemon.js";
import { untilConcerns } from "../../support/health.js";
import { recipe } from "../../support/recipes.js";
import { counter } from "../../support/sandbox.js";
import { printed, recipeScene } from "./scene.js";

const WINDOWS = "docs/fire/windows.md";
const CONTROL = "docs/fire/control.md";
const DELAYS = "docs/fire/delays.md";

const heldChoices = recipe(WINDOWS, "Decide on held windows").commands();

test.each([
  { words: heldChoices[0], right: 4, wrong: 0 },
  { words: heldChoices[1], right: 0, wrong: 4 },
  { words: heldChoices[2], right: 0, wrong: 0 },
])("four held windows get the calls that choice %# promises", async ({ words, ...made }) => {
  const { sb, job, start, advance, advanceTo, calls } = await recipeScene();
  const right = sb.deploy(counter);
  const daemon = await start({ workers: [job({ id: "rewards" })] });
  await daemon.post("/v1/workers/rewards/pause");
  for (let day = 0; day < 4; day++) await advanceTo(0);
  await daemon.edit(job({ id: "rewards", targetContractId: right }));
  await advance(2);
  expect(await printed(daemon.cli("claims", "list"))).toMatchObject(Array(4).fill({ state: "held" }));
  await untilConcerns(daemon, "worker.held", `rewards has 4 windows held: .*now calls tick on ${right}`);
  await printed(daemon.cli(...words));
  await daemon.post("/v1/workers/rewards/resume");
  await advance(10);
  expect({ right: await sb.view(right, "total", []), wrong: await calls() }).toEqual(made);
  expect(await printed(daemon.cli("claims", "list"))).toEqual([]);
  await untilConcerns(daemon, "worker.held");
});

test.each(
  recipe(WINDOWS, "Decide on an unknown window")
    .commands()
    .map((words, made) => ({ words, made })),
)("a window lost in an outage waits, and then gets %# calls", async ({ words, made }) => {
  const { sb, job, start, advance, advanceTo, calls } = await recipeScene();
  const workers = [job({ id: "payroll" })];
  const first = await start({ workers });
  await advance(3);
  await first.stop();
  await advanceTo(0, 30);
  sb.node.faults.retention = 10;
  const daemon = await start({ workers, store: first.store });
  await advance(3);
  expect([await printed(daemon.cli("claims", "list")), await calls()]).toMatchObject([[{ state: "unknown" }], 0]);
  await untilConcerns(daemon, "worker.unknown", "payroll has 1 window of unknown fate");
  await printed(daemon.cli(...words));
  await advance(4);
  expect([await printed(daemon.cli("claims", "list")), await calls()]).toEqual([[], made]);
  await untilConcerns(daemon, "worker.unknown");
});

/** The function `outside.refused` refuses with `outside.refusal`, if that is set. */
async function auctionScene() {
  const scene = await recipeScene();
  const outside = { refusal: 0, refused: "settle" };
  const note = (name: string) => (env) => {
    if (name === outside.refused && outside.refusal) throw new ContractError(outside.refusal);
    env.set("done", [...(env.get("done") ?? []), name]);
  };
  const id = scene.sb.deploy(
    defineContract({
      errors: { Empty: 4, Over: 208 },
      functions: {
        settle: { run: note("settle") },
        distribute: { run: note("distribute") },
        done: { output: { vec: "string" }, run: (env) => env.get("done") ?? [] },
      },
    }),
  );
  scene.setVariables({ CONTRACT: id });
  await scene.sb.closeLedger();
  return { ...scene, outside, id, done: () => scene.sb.view(id, "done", []) };
}

test("a refused window is listed as owed, and retry fires it before its next try", async () => {
  const { job, start, advance, advanceTo, outside, id, done } = await auctionScene();
  outside.refusal = 4;
  const daemon = await start({ workers: [job({ id: "payroll", targetContractId: id, functionName: "settle" })] });
  await advanceTo(0, 9);
  const [list] = recipe(WINDOWS, "Find out why a window is still owed").commands();
  const owed = await printed(daemon.cli(...list));
  expect(owed).toMatchObject([{ windowId: "payroll:t:1767312000000", state: "owed" }]);
  outside.refusal = 0;
  await advance(2);
  expect(await done()).toEqual([]);
  await printed(daemon.cli(...recipe(CONTROL, "Retry now").commands()[0]));
  await advance(3);
  expect(await done()).toEqual(["settle"]);
});

test("the second call waits for the first to land, and is given up with it", async () => {
  const { startFile, advance, advanceTo, outside, done } = await auctionScene();
  const daemon = await startFile(recipe(CONTROL, "Make one call after another").configFile());
  outside.refusal = 4;
  await advanceTo(0, 3);
  expect(await done()).toEqual([]);
  await advance(12);
  await untilConcerns(daemon, "worker.waiting", /past their deadline.*Empty/);
  Object.assign(outside, { refusal: 4, refused: "distribute" });
  await advance(14);
  // It owes its window still, but no longer for the first call's sake.
  await untilConcerns(daemon, "worker.rejected", `^${daemon.workers[1].id} is refused`);
  await untilConcerns(daemon, "worker.waiting");
  Object.assign(outside, { refusal: 0, refused: "settle" });
  await daemon.post(`/v1/workers/${daemon.workers[1].id}/retry`);
  await advance(3);
  expect(await done()).toEqual(["settle", "distribute"]);

  outside.refusal = 208;
  await advanceTo(0, 5);
  expect(await printed(daemon.cli("claims", "list", "--all"))).toMatchObject(Array(2).fill({ state: "given-up" }));
  expect(await done()).toHaveLength(2);
  await untilConcerns(
    daemon,
    "worker.given_up",
    /^distribute has 1 window given up: Step one/,
    /^settle .* given up: .*Over/,
  );
  await daemon.post("/v1/concerns/acknowledge", { all: true });
  await untilConcerns(daemon, "worker.given_up");
});

async function timelockScene() {
  const scene = await recipeScene();
  const { sb } = scene;
  const [timelock, stranger] = [sb.deploy(lenientTimelock), sb.createAccount()];
  scene.setVariables({ CONTRACT: timelock });
  await sb.closeLedger();
  const daemon = await scene.startFile(recipe(DELAYS, "Execute a timelock's proposals").configFile());
  const call = async (name: string, ...args: unknown[]) => {
    await sb.invoke(stranger, timelock, name, args);
    await scene.advance(2);
  };
  const queue = (id: number) => call("queue", id, BigInt(sb.latest.closeTime + 3_600));
  const runs = (...ids: number[]) => Promise.all(ids.map((id) => sb.view(timelock, "runs", [id])));
  return { ...scene, daemon, call, queue, runs };
}

test("a proposal is executed at its time, and a cancelled one is not", async () => {
  const { daemon, advance, call, queue, runs } = await timelockScene();
  await queue(1);
  await queue(2);
  await call("cancel", 2);
  expect(await printed(daemon.cli("claims", "list", "--all"))).toMatchObject([{ state: "pending" }]);
  expect(await runs(1, 2)).toEqual([0, 0]);
  await advance(3, { seconds: 3_600 });
  expect(await runs(1, 2)).toEqual([1, 0]);
  await eventually(daemon.statuses).toEqual(["not-due", "fired"]);
});

test("a pending window that is released after an edit gets the edited call, at its time", async () => {
  const { daemon, advance, queue, runs } = await timelockScene();
  await queue(1);
  await daemon.edit({ ...daemon.workers[0], args: [9] });
  await advance(2);
  await printed(daemon.cli(...recipe(DELAYS, "Release a window that needs a decision").commands()[0]));
  await advance(3);
  expect(await runs(1, 9)).toEqual([0, 0]);
  await advance(4, { seconds: 3_600 });
  expect(await runs(1, 9)).toEqual([0, 1]);
});
