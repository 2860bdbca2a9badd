import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RpcHistory } from "../src/chain/feed/rpc-history.js";
import { defineContract, emitter } from "../src/sandbox/index.js";
import { address } from "../src/sandbox/ledger/values.js";
import { verifyWindows } from "../src/verify/verdicts/verify-windows.js";
import { RpcEvents } from "../src/workers/events/rpc-events.js";
import { testApi } from "./support/api.js";
import { runCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { onLaterProtocol } from "./support/later-protocol.js";
import { sc } from "./support/ledgers.js";
import { MUXED_CONTRACT } from "./support/muxed-contract.js";
import { testReceiver } from "./support/receiver.js";
import { START_TIME, testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";
import { testFleet } from "./support/workers.js";

describe("a stranger's transaction that this release cannot read", () => {
  async function scene() {
    const parts = await testFleet();
    const { sb } = parts;
    const stranger = sb.createAccount();
    const transfer = () =>
      sb.invoke(stranger, sb.deployAsset(), "transfer", [stranger.publicKey(), MUXED_CONTRACT.muxed, 1n]);
    const toDueTime = { seconds: START_TIME + 60 - sb.latest.closeTime };
    return { ...parts, node: onLaterProtocol(sb.node), transfer, toDueTime };
  }

  test("leaves a call in the same ledger fired", async () => {
    const { fleet, worker, run, node, transfer, toDueTime } = await scene();
    const { client, registered } = await run([worker()], { node });
    await fleet.advance(1, toDueTime);
    await transfer();
    await fleet.advance(2);
    const report = await verifyWindows({ revisions: registered[0].revisions, history: new RpcHistory(client) });
    expect(node.changed).toBeGreaterThan(0);
    expect(report).toMatchObject({ gaps: [], verdicts: [{ status: "fired", latencyLedgers: 1 }] });
  });

  test("does not hide, from a runner that restarts, that someone has made the call", async () => {
    const { sb, fleet, worker, run, contractId, total, node, transfer, toDueTime } = await scene();
    await (await run([worker()], { node })).stop();
    await sb.closeLedger(toDueTime);
    await transfer();
    await sb.call(sb.createAccount(), contractId, "tick");
    await run([worker()], { node });
    await fleet.advance(3);
    expect(node.changed).toBeGreaterThan(0);
    expect(await total()).toBe(1);
  });
});

test("a trigger's own event that cannot be read opens a window that says so, and spoils no other", async () => {
  const { sb, fleet, worker, run, database, total } = await testFleet();
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const { client, registered } = await run([worker({ trigger, catchUp: "fire-all" })], {
    node: onLaterProtocol(sb.node),
  });
  const unreadable = address(MUXED_CONTRACT.muxed);
  await sb.emit(source, [sc.symbol("ping")], unreadable);
  await sb.emit(source, [sc.symbol("pong")], unreadable);
  await sb.emit(source, [sc.symbol("ping")], sc.u32(1));
  await fleet.advance();
  await fleet.moveCursor(database);
  await fleet.advance(11);
  expect(await total()).toBe(1);
  expect(fleet.notices).toMatchObject([
    { type: "worker.unbuildable", message: expect.stringMatching(/event cannot be read.*protocol newer/) },
  ]);

  const feed = new RpcEvents(client);
  const options = { revisions: registered[0].revisions, history: new RpcHistory(client), events: feed.find.bind(feed) };
  expect(await verifyWindows(options)).toMatchObject({
    verdicts: [{ status: "unverifiable", reason: "arguments" }, { status: "fired" }],
    problems: [expect.stringContaining("event cannot be read")],
  });
});

test("a computation whose result cannot be read says which, and why", async () => {
  const { sb, fleet, worker, run } = await testFleet();
  const next = { output: "muxed_address", run: () => MUXED_CONTRACT.muxed };
  const contractId = sb.deploy(defineContract({ functions: { next } }));
  const trigger = { kind: "computation", contractId, functionName: "next", when: "result == result" };
  await run([worker({ trigger })], { node: onLaterProtocol(sb.node) });
  await fleet.advance(2);
  expect(fleet.notices).toMatchObject([
    { type: "worker.condition", message: expect.stringMatching(/^Cannot read the result of next.*protocol newer/) },
  ]);
});

test("check, status and one notice say when the network's protocol is newer than the release", async () => {
  const sandbox = await testSandbox();
  const receiver = await testReceiver();
  const networks = localNetwork(sandbox, { notify: ["hook"] });
  const sinks = { hook: { type: "webhook", url: receiver.url } };
  const api = await testApi(sandbox, { networks, sinks });
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), JSON.stringify({ networks, sinks }));
  const said = async () => {
    const commands = [["check"], ["status", "--url", api.url, "--format", "table"]];
    const results = await Promise.all(commands.map((args) => runCli(args, { cwd })));
    return results.map(({ code, stdout }) => [code, /runs protocol 31, and this release reads up to 30/.test(stdout)]);
  };
  await eventually(() => api.network.protocol.version).toBe(30);
  expect(await said()).toEqual([
    [0, false],
    [0, false],
  ]);

  sandbox.conditions.protocolVersion = 31;
  for (let round = 0; round < 3; round++) {
    const asked = sandbox.node.count("getNetwork");
    await sandbox.closeLedgers(12);
    await eventually(() => sandbox.node.count("getNetwork")).toBeGreaterThan(asked);
  }
  await eventually(() => receiver.requests.map(({ json }) => json)).toMatchObject([
    { type: "network.protocol_newer", data: { network: "local", protocolVersion: 31, newestRead: 30 } },
  ]);
  expect(await said()).toEqual([
    [0, true],
    [0, true],
  ]);
});
