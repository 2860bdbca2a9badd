import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SqlBreakerStore } from "../../src/store/workers/breaker-store.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { executing, lenientTimelock } from "../delays/timelock.js";
import { anchoredScene, dailyAt, records } from "../support/anchors.js";
import { refusal } from "../support/api.js";
import { runHere } from "../support/cli.js";
import { eventually } from "../support/daemon.js";
import { recipe } from "../support/recipes.js";
import { counter } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";

const statusOf = async (daemon) => (await daemon.get("/v1/workers/job")).body.status;
const revisionsOf = async (daemon) => (await daemon.manifest()).workers[0].revisions;

/** The commands under a heading of the manual, for the worker `job`. */
function commandsOf(heading: string) {
  const commands = recipe("docs/fire/control.md", heading).commands();
  return commands.map((words) => words.map((word) => (word === "payroll" ? "job" : word)));
}

async function succeed(daemon, words) {
  expect(await daemon.cli(...words)).toMatchObject({ code: 0 });
}

test("the recipe for pausing holds through a reload and a restart, and shows everywhere", async () => {
  const { job, start, advance, advanceTo, calls } = await anchoredScene();
  const [pause, resume] = commandsOf("Pause a worker");
  const first = await start({ workers: [job()] });
  await succeed(first, pause);
  await first.edit(job({ graceLedgers: 2 }));
  await first.stop();
  const daemon = await start({ workers: [job()], store: first.store });
  await advanceTo(0, 5);
  expect([await calls(), await daemon.statuses()]).toEqual([0, ["missed"]]);
  expect(await statusOf(daemon)).toMatchObject({ state: "paused", owed: 1, paused: { reason: "contract upgrade" } });
  expect((await daemon.get("/metrics")).text).toContain('sidereal_worker_paused{worker="job"} 1');
  const { stdout } = await runHere(["status", "--url", daemon.url, "--format", "table"]);
  expect(stdout).toMatch(/job .* paused .*contract upgrade/);

  expect((await daemon.cli("check")).stdout).toMatch(/was paused by .*contract upgrade.*worker resume job/);

  expect((await daemon.cli(...resume)).stderr).toContain("job is resumed.");
  await advance(3);
  expect([await calls(), (await statusOf(daemon)).state]).toEqual([1, "waiting"]);
});

test("an ending is anchored, outlasts edits and restarts, and is lifted only by start", async () => {
  const { sb, job, start, advance, advanceTo, calls, anchor } = await anchoredScene();
  const first = await start({ workers: [job()] });
  await advance(4);
  const [before, tip] = [await anchor(), sb.latest.sequence];
  const [end, startAgain] = commandsOf("End a worker");
  await succeed(first, end);
  await eventually(() => first.network.workers.registered).toEqual([]);
  await advance(4);
  expect((await anchor()).hash).not.toBe(before.hash);
  expect(records((await first.cli("anchors", "list")).stdout)).toMatchObject([{ state: "anchored", entries: 2 }]);

  await first.edit(job({ graceLedgers: 2 }));
  await first.stop();
  const daemon = await start({ workers: [job()], store: first.store });
  await advanceTo(0, 4);
  expect([await calls(), await daemon.statuses()]).toEqual([0, []]);
  expect(await revisionsOf(daemon)).toMatchObject([{ activeUntil: tip }]);
  expect((await daemon.get("/metrics")).text).toContain('sidereal_worker_ended{worker="job"} 1');
  for (const order of ["resume", "retry"]) {
    expect(await refusal(daemon.post(`/v1/workers/job/${order}`))).toEqual([409, "worker_ended"]);
  }

  await succeed(daemon, startAgain);
  await eventually(() => daemon.network.workers.registered[0]?.revisions.length).toBe(2);
  await advance(2);
  await advanceTo(0, 4);
  expect([await calls(), await daemon.statuses()]).toEqual([1, ["fired"]]);
  expect(await refusal(daemon.post("/v1/workers/job/start"))).toEqual([409, "worker_not_ended"]);
});

test("a replica that never saw the ending still starts the worker again", async () => {
  const { job, start, advance } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  await advance(2);
  await daemon.daemon.context.database.transaction(async (transaction) => {
    const controls = new WorkerControls(transaction, [job().operator]);
    await controls.end("job", daemon.network.context.tip.latest.sequence, { at: 0 });
    await controls.start("job");
  });
  await eventually(async () => (await revisionsOf(daemon)).at(-1).activeUntil).toBeUndefined();
});

test("a worker made through the API can be ended, and runs again when it is deleted and made anew", async () => {
  const { job, start, advance, advanceTo, calls } = await anchoredScene();
  const daemon = await start();
  await daemon.post("/v1/workers", job());
  await advance(2);
  await succeed(daemon, ["worker", "retry", "job"]);
  expect((await daemon.post("/v1/workers/job/end", { by: "ann" })).body).toMatchObject({ ended: { by: "ann" } });
  expect((await daemon.put("/v1/workers/job", job({ graceLedgers: 3 }))).body.status.state).toBe("ended");
  await daemon.delete("/v1/workers/job");
  await daemon.post("/v1/workers", job());
  await advance(2);
  await advanceTo(0, 4);
  expect(await calls()).toBe(1);
  expect(await refusal(daemon.post("/v1/workers/nobody/end"))).toEqual([404, "not_found"]);
  expect(await refusal(daemon.post("/v1/workers/job/pause", { why: "x" }))).toEqual([422, "invalid_resource"]);
});

test("another operator on the store gives no order while the worker's own is running", async () => {
  const { sb, job, start, operator } = await anchoredScene();
  const own = await start({ workers: [job()] });
  const signer = sb.createAccount();
  const other = await start(
    { store: own.store, workers: [job({ id: "theirs", operator: signer.publicKey() })] },
    { signer },
  );
  for (const order of ["pause", "resume", "retry", "end", "start"]) {
    expect(await refusal(other.post(`/v1/workers/job/${order}`))).toEqual([409, "not_operator"]);
    expect(await other.cli("worker", order, "job")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(operator),
    });
  }
  await succeed(other, ["worker", "retry", "job", "--operator", operator]);
  await own.stop();
  expect((await other.post("/v1/workers/job/pause")).status).toBe(200);
});

test("the recipe for rescheduling fires at the new time only", async () => {
  const { job, start, advance, advanceTo, calls } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  await daemon.edit(job({ trigger: dailyAt(6) }));
  await succeed(daemon, commandsOf("Change a worker").at(-1));
  await advance(2);
  await advanceTo(0, 3);
  expect(await calls()).toBe(0);
  await advanceTo(6, 3);
  expect(await calls()).toBe(1);
});

test("the recipe for a wrong target sends what came due to the right one, and nothing to the wrong one", async () => {
  const { sb, job, start, advance, advanceTo, calls } = await anchoredScene();
  const right = sb.deploy(counter);
  const daemon = await start({ workers: [job()] });
  const [pause, list, resolve, resume] = commandsOf("Correct a wrong call");
  await succeed(daemon, pause);
  await advanceTo(0, 3);
  await daemon.edit(job({ targetContractId: right }));
  await advance(2);
  expect(records((await daemon.cli(...list)).stdout)).toMatchObject([{ state: "held" }]);
  await succeed(daemon, resolve);
  await succeed(daemon, resume);
  await advance(5);
  expect([await calls(), Number(await sb.view(right, "total", []))]).toEqual([0, 1]);
});

test("a breaker is re-enabled with who and why, once", async () => {
  const { job, start, operator } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  const trip = {
    workerId: "job",
    operator,
    ledger: 1,
    occurredAtUnix: 1,
    windowId: null,
    reason: "stale",
    message: "",
  };
  await new SqlBreakerStore(daemon.daemon.context.database).recordTrip(trip, 1);
  const reenable = (...words) => daemon.cli("breaker", "reenable", ...words);
  for (const words of [["job"], ["job", "--reason", " "], ["nobody", "--reason", "x"]]) {
    expect((await reenable(...words)).code).toBe(2);
  }
  expect((await reenable("job", "--reason", "prices agree", "--by", "ann")).code).toBe(0);
  const [latest] = await daemon.items("/v1/workers/job/breaker/history");
  expect(latest).toMatchObject({ kind: "reenable", reenabledBy: "ann", rationale: "prices agree" });
  expect((await reenable("job", "--reason", "again")).code).not.toBe(0);
});

test("pending windows are counted everywhere, end says what it leaves, and check warns of the ending", async () => {
  const { sb, job, start, advance } = await anchoredScene();
  const [timelock, stranger] = [sb.deploy(lenientTimelock), sb.createAccount()];
  await sb.closeLedger();
  const daemon = await start({ workers: [job(executing(timelock))] });
  await daemon.post("/v1/workers/job/pause");
  await advance(1);
  for (const [id, seconds] of [
    [1, 0],
    [2, 86_400],
    [3, 86_400],
  ]) {
    await sb.invoke(stranger, timelock, "queue", [id, BigInt(sb.latest.closeTime + seconds)]);
    await advance(1);
  }
  await eventually(() => statusOf(daemon)).toMatchObject({ pending: 2, owed: 1 });
  expect((await daemon.get("/metrics")).text).toContain('sidereal_windows_pending{worker="job"} 2');
  expect((await runHere(["status", "--url", daemon.url, "--format", "table"])).stdout).toMatch(
    /pending +owed.*\njob .* 2 +1 /i,
  );
  expect((await daemon.post("/v1/workers/job/retry", { windows: [] })).body.error.message).toContain(
    "must name a window",
  );

  const { stderr } = await daemon.cli("worker", "end", "job");
  expect(stderr).toContain("Left pending, to be judged but not fired: 2 windows.");
  expect(stderr).toContain("Left owed, to be judged but not fired: 1 window.");
  expect((await daemon.cli("check")).stdout).toMatch(/was ended by .*worker start job/);
});

test("an order before the first run says that there is no store, and what makes one", async () => {
  const config = join(tempDir(), "sidereal.yaml");
  writeFileSync(config, "store: store.db\n");
  const { code, stderr } = await runHere(["worker", "pause", "job", "--config", config]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/store\.db: there is no such file\n`sidereal run` makes it/),
  ]);
});
