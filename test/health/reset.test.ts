import { expect, test } from "vitest";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { eventually, testDaemon } from "../support/daemon.js";
import { counter, START_TIME, testSandbox } from "../support/sandbox.js";

test("a daemon with only a time worker neither fires nor judges on a restarted chain that has outgrown its store", async () => {
  const [old, restarted] = [await testSandbox(), await testSandbox({ startTime: START_TIME + 600 })];
  const operator = old.createAccount();
  restarted.fund(operator.publicKey());
  const [targetContractId] = [old.deploy(counter), restarted.deploy(counter)];
  const trigger = { kind: "time", schedule: { kind: "interval", everyMs: 60_000, timezone: "UTC" } } as const;
  const workers = [
    {
      id: "tick",
      network: "local",
      operator: operator.publicKey(),
      targetContractId,
      functionName: "tick",
      catchUp: "fire-all" as const,
      trigger,
    },
  ];
  const options = { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } };
  const first = await testDaemon(old, { workers }, options);
  await old.closeLedgers(3);
  await first.caughtUp();
  await first.stop();

  await restarted.closeLedgers(30);
  const methods = new Set();
  restarted.node.faults.onRequest = ({ method }) => void methods.add(method);
  const { daemon, network } = await testDaemon(restarted, { workers, store: first.config.store }, options);
  const [message, hint] = [expect.stringContaining("another chain"), expect.stringContaining("new store")];
  await eventually(() => daemon.concerns()).toMatchObject([
    { id: "source.halted:local", severity: "critical", message, hint },
  ]);
  expect((await daemon.concerns())[0].message).not.toContain("new store");
  expect(network.monitors.source.status()).toMatchObject({ cursor: 1_003, problem: { code: "network_reset" } });
  expect(methods).not.toContain("simulateTransaction");
  for (const table of ["windows", "window_verdicts"]) {
    expect(await daemon.context.database.tables().selectFrom(table).selectAll().execute()).toEqual([]);
  }

  const checked = [];
  for await (const finding of inspect(daemon.desired.config)) checked.push(finding);
  expect(checked).toContainEqual(
    expect.objectContaining({ status: "error", subject: "network local", detail: message }),
  );
});
