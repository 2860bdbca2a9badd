import { expect, test } from "vitest";
import { testApi } from "../../../../test/support/api.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { every } from "../../../../test/support/workers.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { parseWorker, revisionsOf, toManifest } from "../../../workers/definition/worker-schema.js";

/** A daemon that runs `mine`, and a second one with another key on its store. */
async function setUp() {
  const sb = await testSandbox();
  const [key, otherKey] = [sb.createAccount(), sb.createAccount()];
  const [targetContractId, oracle] = [sb.deploy(counter), sb.deploy(counter)];
  await sb.closeLedger();
  const worker = (changes: object = {}) => ({
    id: "job",
    network: "local",
    operator: key.publicKey(),
    targetContractId,
    functionName: "bump",
    args: ["a"],
    trigger: every(60),
    catchUp: "fire-all" as const,
    ...changes,
  });
  const envOf = (account: typeof key) => ({ env: { SIDEREAL_OPERATOR_SECRET: account.secret() } });
  const api = await testApi(sb, { workers: [worker({ id: "mine" })] }, envOf(key));
  const other = await testApi(sb, { store: api.config.store }, envOf(otherKey));
  const [typed] = await new SqlWorkerStore(api.daemon.context.database).revisions("mine");
  const published = (changes: object) => {
    const parsed = parseWorker(worker({ activeFrom: 1, ...changes }));
    return toManifest(parsed, revisionsOf(parsed));
  };
  const guardsOn = (asset: string) => ({
    primary: { contractId: targetContractId, asset: "BTC" },
    secondary: { contractId: oracle, asset },
    staleness: { maxAgeSeconds: 60 },
    deviation: { maxDivergenceBps: 100 },
  });
  return { api, other, worker, published, guardsOn, spec: typed?.spec };
}

async function answerOf(request: Promise<{ status: number; body: { error?: { message: string } } }>) {
  const { status, body } = await request;
  return [status, body.error?.message];
}

test("a published worker whose call cannot be built is refused", async () => {
  const { other, published, spec } = await setUp();
  const post = (changes: object) => answerOf(other.post("/v1/workers", published(changes)));
  expect(await post({})).toEqual([422, "Worker job: The argument types of bump are not recorded"]);
  expect(await post({ spec, args: [] })).toEqual([422, expect.stringMatching(/^Worker job: .*window.* is missing/)]);
  expect(await post({ spec, args: [{ expr: "nope" }] })).toEqual([422, expect.stringMatching(/^Worker job: Unknown/)]);
  expect(await post({ spec })).toEqual([201, undefined]);
});

test("a copy of a running operator's worker is refused for a function that the contract lacks", async () => {
  const { other, worker } = await setUp();
  const post = (changes: object) =>
    answerOf(other.post("/v1/workers", worker({ id: "mine", role: "verify", ...changes })));
  expect(await post({ functionName: "bumb" })).toEqual([422, expect.stringMatching(/no function bumb/)]);
  expect(await post({})).toEqual([201, undefined]);
});

test("a guard with an asset that no oracle can be asked about is refused", async () => {
  const { api, worker, guardsOn } = await setUp();
  const post = (asset: string) => answerOf(api.post("/v1/workers", worker({ guards: guardsOn(asset) })));
  expect(await post("x".repeat(50))).toEqual([422, expect.stringMatching(/^Worker job: /)]);
  expect(await post("BTC")).toEqual([201, undefined]);
});
