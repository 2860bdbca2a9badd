import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { ResourceStore } from "../../src/store/app/resource-store.js";
import { SqlBackstopStore } from "../../src/store/backstop/backstop-store.js";
import type { Database } from "../../src/store/database/database.js";
import { OperatorLeaseStore } from "../../src/store/workers/operator-lease-store.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { ending } from "../../src/workers/definition/ownership.js";
import { refusal } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testDatabase } from "../support/database.js";
import { every } from "../support/workers.js";
import { type SharedStore, sharedStore, type TestDaemon } from "./shared-store.js";

const open = (operator: string, graceLedgers = 12) => ({ operator, graceLedgers, ended: false });
const ended = (operator: string, graceLedgers = 12) => ({ operator, graceLedgers, ended: true });

/** A window opens in every second ledger, and is missed two ledgers later. */
const OFTEN = { trigger: every(10), latencyBoundLedgers: 1, graceLedgers: 1 };

async function passLedgers({ sandbox }: SharedStore, daemon: TestDaemon, count: number) {
  await sandbox.closeLedgers(count);
  await eventually(() => daemon.network.workers.verifier.status().through).toBe(sandbox.latest.sequence);
}

const statuses = async (daemon: TestDaemon) => (await daemon.items("/v1/verdicts")).map(({ status }) => status);

describe("on a store that two operators share", () => {
  test("deleting a copy leaves the operator's worker running", async () => {
    const { sandbox, worker, start, revisions } = await sharedStore();
    await start("alice", { workers: [worker("alice")] });
    const bob = await start("bob");
    expect((await bob.post("/v1/workers", worker("alice", { role: "verify", graceLedgers: 5 }))).status).toBe(201);
    await sandbox.closeLedger();
    expect((await bob.delete("/v1/workers/job")).status).toBe(204);
    expect(await revisions()).toEqual({ job: [open("alice")] });
  });

  test("a copy is judged on the terms that the operator's file has just been given", async () => {
    const { sandbox, worker, start } = await sharedStore();
    const alice = await start("alice", { workers: [worker("alice")] });
    const bob = await start("bob", { workers: [worker("alice", { role: "verify" })] });
    await sandbox.closeLedger();
    await alice.declare(worker("alice", { graceLedgers: 5 }));
    const graces = () => bob.network.workers.registered[0]?.revisions.map(({ graceLedgers }) => graceLedgers);
    await eventually(graces).toEqual([12, 5]);
  });

  test("only the operator's daemon can edit, take over or delete its worker", async () => {
    const { sandbox, worker, start, revisions } = await sharedStore();
    const [alice, bob] = [await start("alice"), await start("bob")];
    await alice.post("/v1/workers", worker("alice"));
    await sandbox.closeLedger();
    for (const body of [worker("bob"), worker("alice", { role: "verify" })]) {
      expect(await refusal(bob.put("/v1/workers/job", body))).toEqual([409, "not_operator"]);
    }
    expect(await refusal(bob.delete("/v1/workers/job"))).toEqual([409, "not_operator"]);
    await expect(bob.declare(worker("bob"))).rejects.toThrow("only that one can change it");
    await expect(bob.declare(worker("carol", { role: "verify" }))).rejects.toThrow("has it as a worker of G");
    const end = new Map([["job", ending("job", sandbox.latest.sequence, bob.network.workers.submitter.operator)]]);
    await expect(new SqlWorkerStore(bob.network.context.database).amend("local", end)).rejects.toMatchObject({
      code: "not_operator",
    });
    expect(await revisions()).toEqual({ job: [open("alice")] });

    await bob.stop();
    expect(await (await start("bob")).items("/v1/notices?type=resource.set_aside")).toEqual([]);
    expect((await alice.delete("/v1/workers/job")).status).toBe(204);
    expect(await revisions()).toEqual({ job: [ended("alice")] });
  });

  test("a crashed daemon counts as running until its lease is over", async () => {
    let now = 1_000;
    const leases = new OperatorLeaseStore(await testDatabase({ clock: { now: () => now } }));
    await leases.renew("first", "alice", 30_000);
    await leases.renew("second", "alice", 10_000);
    await leases.release("second");
    now += 29_999;
    expect([...(await leases.running())]).toEqual(["alice"]);
    now += 1;
    expect([...(await leases.running())]).toEqual([]);
  });
});

test("an unrelated change does not undo the edit that another replica's file has made", async () => {
  const { sandbox, worker, start, revisions } = await sharedStore();
  const config = { workers: [worker("alice")] };
  const [edited, behind] = [await start("alice", config), await start("alice", config)];
  await sandbox.closeLedger();
  await edited.declare(worker("alice", { graceLedgers: 5 }));
  await sandbox.closeLedger();
  expect((await behind.post("/v1/workers", worker("alice", { id: "other" }))).status).toBe(201);
  expect((await revisions()).job).toEqual([ended("alice"), open("alice", 5)]);
});

test("a stranger's worker that leaves the file keeps its verdicts and gets no more, also after a restart", async () => {
  const world = await sharedStore();
  const first = await world.start("alice", { workers: [world.worker("carol", { role: "verify", ...OFTEN })] });
  await passLedgers(world, first, 8);
  await first.declare();
  const [verdicts, notices] = [await first.items("/v1/verdicts"), await first.items("/v1/notices")];
  expect(await statuses(first)).toContain("missed");
  await passLedgers(world, first, 70);
  await first.stop();
  const second = await world.start("alice");
  await passLedgers(world, second, 4);
  expect([await second.items("/v1/verdicts"), await second.items("/v1/notices")]).toEqual([verdicts, notices]);
});

test("an own worker that is deleted has its last window judged", async () => {
  const world = await sharedStore();
  const alice = await world.start("alice");
  world.sandbox.node.faults.onRequest = ({ method }) => ({ hang: method === "sendTransaction" });
  await alice.post("/v1/workers", world.worker("alice", { ...OFTEN, graceLedgers: 4 }));
  await passLedgers(world, alice, 2);
  await alice.delete("/v1/workers/job");
  expect(await statuses(alice)).toEqual(["pending"]);
  await passLedgers(world, alice, 8);
  expect(await statuses(alice)).toEqual(["missed"]);
});

test.each(["the file", "the API"])("an own worker is handed to another operator through %s", async (way) => {
  const { sandbox, worker, start, revisions } = await sharedStore();
  const alice = await start("alice");
  const handedOver = worker("carol", { role: "verify" });
  await (way === "the file" ? alice.declare(worker("alice")) : alice.post("/v1/workers", worker("alice")));
  await sandbox.closeLedger();
  await (way === "the file" ? alice.declare(handedOver) : alice.put("/v1/workers/job", handedOver));
  expect(await revisions()).toEqual({ job: [ended("alice"), open("carol")] });
  expect(alice.network.workers.runner.workerStatus("job")).toBeUndefined();
});

/** Makes the store refuse one kind of statement, which leaves what a crash at that step would. */
async function failOn(database: Database, statement: "insert" | "update" | "delete", table: string) {
  const run = (text: string) => sql.raw(text).execute(database.tables());
  const trigger = `create trigger refuse before ${statement} on ${table} for each row`;
  if (database.dialect === "sqlite") return run(`${trigger} begin select raise(abort, 'refused'); end`);
  await run("create function refuse() returns trigger language plpgsql as $$ begin raise 'refused'; end $$");
  return run(`${trigger} execute function refuse()`);
}

describe("a change that fails at one of its writes leaves nothing", () => {
  const cover = { subscriptionId: "cover", workerId: "theirs", tier: "time-insensitive", graceLedgers: 1 };
  const changes = {
    "a new worker": (api, { worker }) => api.post("/v1/workers", worker("alice", { id: "new" })),
    "an edit": (api, { worker }) => api.put("/v1/workers/job", worker("alice", { graceLedgers: 5 })),
    "a worker's deletion": (api) => api.delete("/v1/workers/job"),
    "a new backstop": (api) => api.post("/v1/backstops", { ...cover, subscriptionId: "new" }),
    "a backstop's deletion": (api) => api.delete("/v1/backstops/cover"),
  };

  test.each([
    ["a new worker", "insert", "workers"],
    ["an edit", "update", "workers"],
    ["an edit", "insert", "resources"],
    ["a worker's deletion", "delete", "resources"],
    ["a worker's deletion", "update", "workers"],
    ["a new backstop", "insert", "backstops"],
    ["a backstop's deletion", "update", "backstops"],
  ] as const)("%s, at the %s of %s", async (change, statement, table) => {
    const world = await sharedStore();
    const { database, worker } = world;
    const alice = await world.start("alice", { workers: [worker("carol", { id: "theirs", role: "verify" })] });
    await alice.post("/v1/workers", worker("alice"));
    await alice.post("/v1/backstops", cover);
    await world.sandbox.closeLedger();
    const stored = async () => [
      // A row that is written and then put back has a new version.
      await new ResourceStore(database).version(),
      await new ResourceStore(database).all(),
      await world.revisions(),
      await new SqlBackstopStore(database).subscriptions({ limit: 10 }),
    ];
    const before = await stored();
    await failOn(database, statement, table);
    expect((await changes[change](alice, world)).status).toBeGreaterThanOrEqual(500);
    expect(await stored()).toEqual(before);
  });

  test("a reload whose sink does not open", async () => {
    const { sandbox, worker, start, revisions } = await sharedStore();
    const broken = () => {
      throw new Error("cannot open");
    };
    const alice = await start("alice", { workers: [worker("alice")] }, { components: { sinks: { broken } } });
    await sandbox.closeLedger();
    const edited = { workers: [worker("alice", { graceLedgers: 5 })], sinks: { out: { type: "broken" } } };
    await expect(alice.reload({ ...alice.config, ...edited })).rejects.toThrow("cannot open");
    expect(await revisions()).toEqual({ job: [open("alice")] });
    expect((await alice.get("/v1/workers/job")).body).not.toHaveProperty("graceLedgers");
  });
});
