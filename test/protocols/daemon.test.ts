import { join, resolve } from "node:path";
import { Asset, Networks } from "@stellar/stellar-sdk";
import { describe, expect, it, onTestFinished } from "vitest";
import { loadConfig } from "../../src/app/config/load-config.js";
import { launch } from "../../src/app/engine/run.js";
import { defineContract } from "../../src/sandbox/index.js";
import { apiClient, testApi } from "../support/api.js";
import { eventually, testDaemon } from "../support/daemon.js";
import { account, contract, sc } from "../support/ledgers.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";
import { blendEvent } from "./layouts.js";

const pool = defineContract({
  functions: { submit: { run() {} }, propose_admin: { inputs: { new_admin: "address" }, run() {} } },
});
const backstop = defineContract({ functions: { queue_withdrawal: { run() {} } } });

const emit = async (sandbox, id, { topics, data }) => sandbox.confirm(await sandbox.emit(id, topics, data));
const asJson = (value) => JSON.parse(JSON.stringify(value, (_, it) => (typeof it === "bigint" ? `${it}` : it)));
const monitor = (select, more = {}) => ({ id: "pool", network: "local", spec: "blend", select, ...more });

async function readings(api) {
  await api.caughtUp();
  return (await api.items("/v1/matches")).map(({ data: { occurrence } }) => [occurrence.schema, occurrence.args]);
}

describe("a monitor with spec: blend", () => {
  it("types a listed contract's events by it, and the calls by the contract's own spec", async () => {
    const sandbox = await testSandbox();
    const id = sandbox.deploy(pool);
    const api = await testApi(sandbox);
    const select = { addresses: [id], events: ["borrow"], functions: ["propose_admin"] };
    expect((await api.post("/v1/monitors", monitor(select))).status).toBe(201);
    const borrow = blendEvent("Borrow");
    await emit(sandbox, id, borrow);
    await sandbox.call(sandbox.createAccount(), id, "propose_admin", [account("next")]);
    expect(await readings(api)).toEqual(
      expect.arrayContaining([
        ["Borrow", asJson(borrow.args)],
        ["propose_admin", { new_admin: account("next") }],
      ]),
    );
  });

  it("knows a listed pool or backstop of any network by its own spec", async () => {
    const sandbox = await testSandbox();
    const addresses = [sandbox.deploy(pool), sandbox.deploy(backstop)];
    const api = await testApi(sandbox, { monitors: [monitor({ addresses, events: ["withdraw"] })] });
    const events = [blendEvent("Withdraw"), blendEvent("BackstopWithdraw")];
    for (const [index, event] of events.entries()) await emit(sandbox, addresses[index], event);
    const found = await readings(api);
    for (const { schema, args } of events) expect(found).toContainEqual([schema, asJson(args)]);
  });

  it("uses the user's own spec of that name instead", async () => {
    const sandbox = await testSandbox();
    const id = sandbox.deploy(pool);
    const borrow = { topics: [{ token: "address" }, { who: "address" }], data: [{ a: "i128" }, { b: "i128" }] };
    const monitors = [monitor({ addresses: [id], events: ["borrow"] })];
    const api = await testApi(sandbox, { specs: { blend: { events: { borrow } } }, monitors });
    const { args, ...event } = blendEvent("Borrow");
    await emit(sandbox, id, event);
    const expected = { token: args.asset, who: args.from, a: args.amount, b: args.d_tokens_minted };
    expect(await readings(api)).toEqual([["borrow", asJson(expected)]]);
    expect(sandbox.node.count("getLedgerEntries")).toBe(0);
  });

  it("is refused for a mistyped spec, event or field, with the name that was meant", async () => {
    const sandbox = await testSandbox();
    const addresses = [sandbox.deploy(pool)];
    const api = await testApi(sandbox);
    for (const [body, meant] of [
      [monitor({ addresses }, { spec: "blnd" }), /"blnd".*blend/],
      [monitor({ addresses, events: ["borow"] }), /"borow".*borrow/],
      [monitor({ addresses, events: ["borrow"] }, { where: "args.amout > 5" }), /amout.*amount/s],
    ]) {
      const { status, body: answer } = await api.post("/v1/monitors", body);
      expect([status, answer.error.message]).toEqual([422, expect.stringMatching(meant)]);
    }
  });
});

it.each([
  ["blend", /trigger\.spec: blend is a ready spec, which only a monitor or a scan can name/],
  [{ protocol: "blend" }, /trigger\.spec: Expected catalog, events, wasm/],
])("a trigger cannot have the spec %o, since a release could change what its hash stands for", async (spec, why) => {
  const worker = {
    id: "liquidate",
    network: "local",
    operator: account("operator"),
    targetContractId: contract("bot"),
    functionName: "liquidate",
    trigger: { kind: "event", contractId: contract("pool"), eventTopic: "new_auction", spec },
    catchUp: "fire-all",
  };
  await expect(testDaemon(await testSandbox(), { workers: [worker] })).rejects.toThrow(why);
});

it("examples/lending-pool.yaml tells the team of what matters in its pool, and of nothing else", async () => {
  const sandbox = await testSandbox({ networkPassphrase: Networks.PUBLIC });
  const [id, lookAlike] = [sandbox.deploy(pool), sandbox.deploy(pool)];
  const slack = await testReceiver();
  const env = { RPC_URL: sandbox.url, POOL: id, SLACK_URL: slack.url };
  const config = await loadConfig(resolve(import.meta.dirname, "../../examples/lending-pool.yaml"), { env });
  const engine = await launch({ ...config, store: join(tempDir(), "store.db"), server: { port: 0 } }, { env: {} });
  onTestFinished(() => engine.stop());

  const usdc = new Asset("USDC", "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN");
  const of = (asset, units) => ({
    asset: sc.address(asset.contractId(Networks.PUBLIC)),
    amount: sc.i128(units * 10n ** 7n),
  });
  const v1 = { version: 1 };
  const story = [
    [blendEvent("Borrow", of(usdc, 99_999n))],
    [blendEvent("Borrow", of(usdc, 100_000n)), "large-borrows"],
    [blendEvent("Borrow", of(Asset.native(), 100_000n))],
    [blendEvent("FlashLoan", of(Asset.native(), 500_000n)), "large-borrows"],
    [blendEvent("Supply", of(usdc, 900_000n))],
    [blendEvent("NewAuction", { auction_type: sc.u32(0) }), "liquidations"],
    [blendEvent("NewAuction", { auction_type: sc.u32(2) })],
    [blendEvent("FillAuction", { auction_type: sc.u32(1) }), "liquidations"],
    [blendEvent("NewLiquidationAuction"), "liquidations"],
    [blendEvent("FillAuction", { auction_type: sc.u32(2) }, v1)],
    [blendEvent("BadDebt"), "bad-debt"],
    [blendEvent("BadDebt", {}, v1), "bad-debt"],
    [blendEvent("DefaultedDebt"), "bad-debt"],
    [blendEvent("SetStatus", { status: sc.u32(1) }, v1)],
    [blendEvent("SetStatus", { status: sc.u32(0) })],
    [blendEvent("SetStatus", { status: sc.u32(4) }), "status"],
    [blendEvent("QueueSetReserve"), "admin"],
    [blendEvent("SetAdmin"), "admin"],
  ];
  await emit(sandbox, lookAlike, blendEvent("BadDebt"));
  for (const [event] of story) await emit(sandbox, id, event);
  await sandbox.call(sandbox.createAccount(), id, "propose_admin", [account("next")]);

  const { source } = engine.daemon.networks.get("mainnet").monitors;
  await eventually(() => source.status().cursor).toBe(sandbox.latest.sequence);
  const matches = (await apiClient(engine.url).items("/v1/matches")).map(({ data }) => data);
  const inOrder = matches.toSorted((a, b) => a.occurrence.block.number - b.occurrence.block.number);
  expect(inOrder.map(({ monitor, occurrence }) => [monitor, occurrence.schema])).toEqual([
    ...story.flatMap(([{ schema }, monitorId]) => (monitorId ? [[monitorId, schema]] : [])),
    ["admin", "propose_admin"],
  ]);
  await eventually(() => slack.requests.map(({ json }) => json.text).join("\n")).toContain("borrow of 100,000");

  const texts = () => slack.requests.map(({ json }) => json.text).join("\n");
  const small = blendEvent("Borrow", { ...of(usdc, 1n), from: sc.address(account("busy")) });
  for (let count = 0; count < 19; count++) await emit(sandbox, id, small);
  await eventually(() => source.status().cursor).toBe(sandbox.latest.sequence);
  expect(await apiClient(engine.url).items("/v1/notices?type=monitor.alarm")).toEqual([]);
  await emit(sandbox, id, small);
  await eventually(texts).toContain("many-borrows: ALARM");
});
