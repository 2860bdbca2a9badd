import { expect, it } from "vitest";
import { refusal } from "../../../../test/support/api.js";
import { eventually, localNetwork } from "../../../../test/support/daemon.js";
import { deskScene } from "../../../../test/support/desk.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { timelineEntrySchema, workerListSchema, workerSummarySchema } from "../schemas/workers.js";

const idsOf = (items) => items.map(({ id }) => id);

function trip(api, workerId: string, operator: string, { sequence, closeTime }) {
  const when = { ledger: sequence, occurredAtUnix: closeTime, windowId: null };
  const store = new SqlBreakerStore(api.daemon.context.database);
  return store.recordTrip({ workerId, operator, ...when, reason: "stale", message: "Old" }, 1);
}

async function causeOf(api, windowId: string) {
  const items = await api.items(`/v1/workers/${windowId.split(":")[0]}/timeline?windowId=${windowId}`);
  return timelineEntrySchema.array().parse(items)[0].cause;
}

it("lists workers as declared, or in pages with the gravest trouble first, and filters them", async () => {
  const { sandbox, key, worker, every, start } = await deskScene();
  const api = await start({
    workers: ["e", "d", "c", "b", "a"].map((id) => worker(id, { trigger: every(3600, 9999) })),
  });
  await api.post("/v1/workers/c/pause", {});
  await trip(api, "d", key.publicKey(), sandbox.latest);
  const list = async (query: string) => workerListSchema.parse((await api.get(`/v1/workers?${query}`)).body);
  await eventually(async () => idsOf((await list("order=trouble")).items)).toEqual(["d", "c", "a", "b", "e"]);
  expect(idsOf(await api.items("/v1/workers"))).toEqual(["e", "d", "c", "b", "a"]);

  const first = await list("order=trouble&limit=3");
  const second = await list(`order=trouble&limit=3&before=${first.next}`);
  expect([first.total, first.troubled, idsOf(second.items), second.next]).toEqual([5, 2, ["b", "e"], undefined]);
  expect(first.items.map(({ status }) => status.concern?.severity)).toEqual(["critical", "warning", undefined]);
  expect(idsOf((await list("trouble=none&limit=9")).items)).toEqual(["a", "b", "e"]);
  expect(idsOf((await list("trouble=any&search=C")).items)).toEqual(["c"]);
  expect((await list("network=other")).total).toBe(0);
  for (const query of ["recent=5", "limit=201", "before=x", "sort=trouble"])
    expect(await refusal(api.get(`/v1/workers?${query}`)), query).toEqual([400, "invalid_request"]);
});

it("fires nothing while the breaker of a worker without guards is open", async () => {
  const { sandbox, key, worker, start, call, paid } = await deskScene();
  await call("fill");
  const api = await start({ workers: [worker("job")] });
  await trip(api, "job", key.publicKey(), sandbox.latest);
  await api
    .advancing(() => api.summary("job"))
    .toMatchObject({ lastTry: { outcome: "guarded" }, nextTry: { kind: "breaker-open" } });
  await api.advance(3);
  expect([await paid(), (await api.get("/v1/workers/job")).body.status.state]).toEqual([[], "breaker-open"]);

  await eventually(() => api.items("/v1/concerns")).toContainEqual(
    expect.objectContaining({ id: "worker.breaker_opened:job" }),
  );

  await api.post("/v1/workers/job/breaker/reenable", { reenabledBy: "ops", rationale: "The guards are gone" });
  await api.advancing(paid).toEqual(["ann"]);
});

it("still says why windows were missed once a retry or a resume has settled them, and what they cost", async () => {
  const { sandbox, worker, every, start, call, paid } = await deskScene();
  const until = { activeUntil: sandbox.latest.sequence + 6 };
  const workers = [worker("refused", { trigger: every(20), ...until }), worker("paused", { args: ["bob"] })];
  const api = await start({ workers });
  await api.post("/v1/workers/paused/pause", {});
  await api.advance();
  await eventually(() => api.summary("refused")).toMatchObject({ lastTry: { count: 1 } });
  await api.advance(10);
  const missed = (await api.items("/v1/verdicts?status=missed")).map(({ windowId }) => windowId).sort();
  const causes = () => Promise.all(missed.map((windowId) => causeOf(api, windowId)));
  const empty = { kind: "contract_rejected", reason: expect.stringContaining("EmptyPurse") };
  expect(await causes()).toMatchObject([{ kind: "paused" }, empty, { ...empty, behind: missed[1] }]);
  expect((await api.summary("paused")).nextTry).toEqual({ kind: "paused" });

  await call("fill");
  await api.post("/v1/workers/paused/resume", {});
  await eventually(async () => (await api.post("/v1/workers/refused/retry", {})).body.retried.underWay).toBe(0);
  await api.advancing(paid).toHaveLength(3);
  await eventually(() => api.windows("refused", "settled")).toHaveLength(2);
  expect(await causes()).toMatchObject([{ kind: "paused" }, empty, empty]);

  const settled = await api.windows("refused", "settled");
  const fees = settled.map(({ settlement }) => Number(sandbox.transaction(settlement.txHash).fee));
  await eventually(async () => (await api.windows("refused", "settled")).map(({ cost }) => cost.stroops)).toEqual(fees);
  const { cost, lastFired, lastTry, nextTry } = workerSummarySchema.parse(await api.summary("refused"));
  expect(cost.total).toEqual({ stroops: fees[0] + fees[1], transactions: 2 });
  expect([lastFired?.txHash, lastTry, nextTry]).toEqual([settled[0].settlement.txHash, undefined, undefined]);
});

it("resolves all of the windows or none, and only in the state that was seen", async () => {
  const { worker, every, start } = await deskScene();
  const api = await start({ workers: [worker("job", { trigger: every(5) }), worker("other")] });
  for (const id of ["job", "other"]) await api.post(`/v1/workers/${id}/pause`, {});
  await api.advance(2);
  await eventually(() => api.items("/v1/windows")).toHaveLength(3);
  const owed = async (id = "job") => (await api.windows(id, "owed")).map(({ windowId }) => windowId);
  const [windows, [foreign]] = [await owed(), await owed("other")];
  const resolve = (changes = {}) =>
    refusal(api.post("/v1/workers/job/resolve", { windows, as: "settled", by: "ops", reason: "Paid", ...changes }));

  expect(await resolve({ windows: [...windows, foreign] })).toEqual([404, "not_found"]);
  expect(await resolve({ state: "held" })).toEqual([409, "not_resolvable"]);
  for (const mistake of [{ reason: " " }, { terms: "original" }, { windows: [] }])
    expect((await resolve(mistake))[0]).toBe(422);
  expect(await owed()).toEqual(windows);

  expect(await resolve({ state: "owed" })).toEqual([200, undefined]);
  expect([await owed(), await resolve()]).toEqual([[], [409, "not_resolvable"]]);
});

it("pages all of an operator's lost points, and counts its trips on each network apart", async () => {
  const { sandbox, key, worker, every, start } = await deskScene();
  const far = await testSandbox({ networkPassphrase: "Another network" });
  const networks = { ...localNetwork(sandbox), far: localNetwork(far).local };
  const later = { trigger: every(3600, 9999) };
  const abroad = worker("abroad", { ...later, network: "far", role: "verify", activeFrom: far.latest.sequence });
  const ticking = { targetContractId: far.deploy(counter), functionName: "tick", args: [] };
  const api = await start({ networks, workers: [worker("job", later), { ...abroad, ...ticking }] });
  await api.advance();
  const misses = await api.storeMisses("job", 70);
  const operator = key.publicKey();
  await trip(api, "job", operator, sandbox.latest);
  expect(await api.items("/v1/scores")).toMatchObject([
    { network: "far", operator, trips: 0 },
    { network: "local", operator, trips: 1, lostPoints: 70 },
  ]);

  const path = `/v1/scores/lost-points?network=local&operator=${operator}&limit=25`;
  const listed = [];
  for (let before = "0"; before; ) {
    const { items, next } = (await api.get(`${path}&before=${before}`)).body;
    listed.push(...items.map(({ verdict }) => verdict.id));
    before = next;
  }
  expect(listed).toEqual(misses);
  expect(await refusal(api.get(`${path}&before=-1`))).toEqual([400, "invalid_cursor"]);
});

it("names the contract's refusal of a window that another operator missed, and else claims no cause", async () => {
  const { sandbox, stranger, worker, start } = await deskScene();
  const theirs = { role: "verify", operator: stranger.publicKey(), activeFrom: sandbox.latest.sequence };
  const api = await start({
    workers: [worker("refused", theirs), worker("absent", { ...theirs, functionName: "fill", args: [] })],
  });
  await api.advance(3);
  await eventually(() => api.items("/v1/verdicts?workerId=refused")).toMatchObject([{ excused: { code: 7 } }]);
  await api.advancing(() => api.items("/v1/verdicts?status=missed")).toHaveLength(2);
  const missed = (await api.items("/v1/verdicts")).map(({ windowId }) => windowId).sort();
  expect(await Promise.all(missed.map((windowId) => causeOf(api, windowId)))).toEqual([
    { kind: "elsewhere" },
    { kind: "contract_rejected", reason: expect.stringContaining("EmptyPurse") },
  ]);
});
