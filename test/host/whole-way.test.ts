import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deployWasmPayroll, startWasmHost } from "../../src/sandbox/index.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { runCli } from "../support/cli.js";
import { eventually, testDaemon } from "../support/daemon.js";
import { expectWholeDemo, records, trafficIn } from "../support/demo.js";
import { MUXED_CONTRACT } from "../support/muxed-contract.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";
import "./real-host.js";

const PERIOD = 3600;
const keyOf = (account) => ({ env: { SIDEREAL_OPERATOR_SECRET: account.secret() } });

test("a payroll is watched, fired, refused, backstopped and judged on the real host", async () => {
  const exportDir = tempDir();
  const sandbox = await testSandbox({ host: await startWasmHost(), exportDir });
  const [owner, operator, cover, first, second, stranger] = Array.from({ length: 6 }, () => sandbox.createAccount());
  const { id, token } = await deployWasmPayroll(sandbox, owner);
  const recipients = [
    { address: first.publicKey(), amount: 100n },
    { address: second.publicKey(), amount: 250n },
  ];
  await sandbox.call(owner, id, "configure", [owner.publicKey(), token, recipients, PERIOD]);
  await sandbox.call(owner, id, "fund", [owner.publicKey(), 3n * 350n]);
  const firstDue = Number(await sandbox.view(id, "next_due"));
  const before = recipients.map(({ address }) => sandbox.balance(address));
  const paid = () => recipients.map(({ address }, index) => sandbox.balance(address) - before[index]);

  const receiver = await testReceiver();
  const heard = (type) => receiver.requests.map(({ json }) => json).filter((json) => json.type === type);
  const sinks = { hook: { type: "webhook", url: receiver.url } };
  const schedule = { kind: "interval", everyMs: PERIOD * 1000, startAt: firstDue * 1000, timezone: "UTC" };
  const worker = {
    id: "payroll",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    trigger: { kind: "time", schedule },
    activeFrom: sandbox.latest.sequence + 1,
    catchUp: "fire-all",
    latencyBoundLedgers: 3,
    graceLedgers: 3,
    notDueErrors: [3],
    notify: ["hook"],
  };
  // No spec is given: the event's name and types can only come from the chain.
  const monitors = [
    { id: "paydays", network: "local", select: { events: ["disbursed"], addresses: [id] }, notify: ["hook"] },
  ];
  const primary = await testDaemon(sandbox, { sinks, monitors, workers: [worker] }, keyOf(operator));

  const early = await primary.network.workers.submitter.submit({ ...worker, buildArgs: () => [] });
  expect(early).toMatchObject({ status: "contract_rejected", code: 3, reason: expect.stringContaining("NotDue") });

  const reachPeriod = (index) => sandbox.closeLedger({ seconds: firstDue + index * PERIOD - sandbox.latest.closeTime });
  const land = async (sent) => {
    await eventually(() => sandbox.node.count("sendTransaction")).toBe(sent);
    await sandbox.invoke(stranger, token, "transfer", [stranger.publicKey(), MUXED_CONTRACT.muxed, 1n]);
    await sandbox.closeLedger();
  };
  for (const index of [0, 1, 2]) {
    await reachPeriod(index);
    await land(index + 1);
    await eventually(() => heard("monitor.match")).toHaveLength(index + 1);
  }
  expect(paid()).toEqual([300n, 750n]);
  expect(heard("monitor.match").map(({ data }) => data.occurrence)).toMatchObject(
    [0, 1, 2].map((index) => ({
      schema: "Disbursed",
      args: { due: `${firstDue + index * PERIOD}`, next_due: `${firstDue + (index + 1) * PERIOD}`, total: "350" },
    })),
  );

  await reachPeriod(3);
  await eventually(() => heard("worker.rejected")[0]?.data.message).toContain("InsufficientBalance");
  await primary.stop();
  await sandbox.call(owner, id, "fund", [owner.publicKey(), 350n]);

  const backstops = [{ subscriptionId: "cover", workerId: "payroll", tier: "time-insensitive", graceLedgers: 3 }];
  const backstop = await testDaemon(
    sandbox,
    { sinks, workers: [{ ...worker, role: "verify" }], backstops },
    keyOf(cover),
  );
  // Ledger by ledger, since a backstop that finds that it has been away leaves the operator more time.
  for (let closed = 0; closed < 7; closed++) {
    await eventually(() => backstop.network.workers.runner.hasServed(sandbox.latest.sequence)).toBe(true);
    await sandbox.closeLedger();
  }
  await land(4);
  await eventually(() => heard("backstop.intervened")).toHaveLength(1);
  expect(paid()).toEqual([400n, 1000n]);

  const verdicts = new SqlVerdictStore(backstop.daemon.context.database);
  const stored = async () =>
    (await verdicts.list({ limit: 10 })).items.toSorted((a, b) => a.conditionLedger - b.conditionLedger);
  const judged = async () => (await stored()).map(({ status, settlement }) => [status, settlement?.by]);
  const fired = ["fired", operator.publicKey()];
  await eventually(judged).toEqual([fired, fired, fired, ["missed", cover.publicKey()]]);
  expect(sandbox.node.count("sendTransaction")).toBe(4);

  expect(await trafficIn(exportDir)).toEqual({ protocols: [30], muxed: Array(4).fill(MUXED_CONTRACT.muxed) });
  const manifest = join(tempDir(), "manifest.json");
  const networks = { local: { passphrase: sandbox.networkPassphrase } };
  writeFileSync(manifest, JSON.stringify({ networks, workers: [{ ...worker, notify: [] }] }));
  const outsider = await runCli(["verify", "--config", manifest, exportDir], { cwd: tempDir() });
  expect(records(outsider.stdout)).toEqual(
    (await stored()).map(({ network: _network, ...verdict }) => ({
      ...verdict,
      basis: "self-declared",
      coverage: { ledgers: expect.any(Number), anchored: 0 },
    })),
  );
});

test("the demo tells the same story on the real host", () => expectWholeDemo("wasm"));
