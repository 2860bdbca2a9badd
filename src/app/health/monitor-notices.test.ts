import { describe, expect, test } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../test/support/daemon.js";
import { untilConcerns } from "../../../test/support/health.js";
import { muxed, sc } from "../../../test/support/ledgers.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { emitter } from "../../sandbox/index.js";
import { ResourceStore } from "../../store/app/resource-store.js";
import { OutboxHistory } from "../../store/notify/outbox-history.js";
import { monitorSchema } from "../../watch/monitors/monitor-schema.js";
import { resolveConfig } from "../config/resolve-config.js";
import { inspect } from "./inspect/inspect.js";

const spec = { events: { borrow: { data: [{ amount: "i128" }] } } };

async function watching(monitorsOf) {
  const sandbox = await testSandbox();
  const receiver = await testReceiver();
  const pools = [1, 2, 3].map(() => sandbox.deploy(emitter));
  const payee = sandbox.createAccount().publicKey();
  const monitors = monitorsOf({ pool: pools[0], payee }).map((it) => ({ network: "local", notify: ["hook"], ...it }));
  const engine = await testDaemon(sandbox, { sinks: { hook: { type: "webhook", url: receiver.url } }, monitors });
  const borrow = async (pool, data) => sandbox.confirm(await sandbox.emit(pool, [sc.symbol("borrow")], data));
  const heard = (type) => receiver.accepted().flatMap(({ json }) => (json.type === type ? json.data : []));
  const alerts = (id) =>
    heard("monitor.match").flatMap(({ monitor, occurrence }) => (monitor === id ? occurrence.args : []));
  return { sandbox, engine, pools, payee, borrow, alerts, heard };
}

async function noticesOf({ daemon, caughtUp }) {
  await caughtUp();
  const { items } = await new OutboxHistory(daemon.context.database).messages(
    { stream: "network:local" },
    { limit: 20 },
  );
  return items.map(({ body }) => JSON.parse(body)).reverse();
}

test("a monitor on an M address hears of a payment to it, as an operation and as an event", async () => {
  const { sandbox, payee, alerts } = await watching(({ payee }) => [
    { id: "m", select: { addresses: [muxed(payee, 42n)] } },
  ]);
  for (const id of [41n, 42n]) await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), muxed(payee, id), id));
  await eventually(() => alerts("m")).toMatchObject([
    { destination: muxed(payee, 42n) },
    { to: payee, to_muxed_id: "42" },
  ]);
});

describe("when an event stops fitting a supplied spec", () => {
  test("it is delivered raw unless there is a filter, with one notice for each monitor, also after a restart", async () => {
    const { sandbox, engine, pools, borrow, alerts, heard } = await watching(({ pool }) => {
      const select = { events: ["borrow"], addresses: [pool] };
      return [
        { id: "plain", spec, select },
        { id: "filtered", spec, select, where: "args.amount > 0" },
      ];
    });
    for (const data of [sc.i128(1n), sc.u32(2), sc.u32(3)]) await borrow(pools[0], data);
    await engine.caughtUp();
    await eventually(() => alerts("plain")).toMatchObject([{ amount: "1" }, { data: 2 }, { data: 3 }]);
    // The network has no `notify`, so the monitors' own sink is told.
    await eventually(() => heard("monitor.spec_outdated").map(({ monitor }) => monitor)).toEqual(["plain", "filtered"]);
    await engine.stop();
    await borrow(pools[0], sc.u32(4));
    expect(await noticesOf(await testDaemon(sandbox, engine.config))).toMatchObject([
      { type: "monitor.spec_outdated", data: { monitor: "plain", contractId: pools[0] } },
      { type: "monitor.spec_outdated", data: { monitor: "filtered", contractId: pools[0] } },
    ]);
    expect(alerts("filtered")).toEqual([{ amount: "1" }]);
  });

  test("look-alikes get one notice between them, and do not hide a real upgrade", async () => {
    const { engine, pools, borrow } = await watching(() => [{ id: "any", spec, where: "args.amount > 0" }]);
    const [pool, ...strangers] = pools;
    await borrow(pool, sc.i128(1n));
    for (const emitter of [...strangers, ...strangers, pool, pool]) await borrow(emitter, sc.u32(2));
    expect((await noticesOf(engine)).map(({ data }) => data.contractId)).toEqual([strangers[0], pool]);
  });
});

describe("a monitor that cannot match", () => {
  const failures = {
    id: "failures",
    network: "local",
    select: { operations: ["payment"] },
    where: 'tx.status == "FAILED"',
  };
  const change = (monitor) => ({ kind: "monitors" as const, id: monitor.id, body: monitorSchema.parse(monitor) });

  test("is refused in a config file, also where its contract's spec is yet to be imported", async () => {
    const sandbox = await testSandbox();
    for (const select of [failures.select, { addresses: [sandbox.deploy(emitter)] }]) {
      const config = { networks: localNetwork(sandbox), monitors: [{ ...failures, select }] };
      await expect(resolveConfig(config, { directory: tempDir() })).rejects.toThrow(/monitors.*Set includeFailed/s);
    }
  });

  test("fails the check where only the chain can tell", async () => {
    const sandbox = await testSandbox();
    const monitors = [{ id: "m", network: "local", select: { events: ["swap"], addresses: [sandbox.deployAsset()] } }];
    const found = [];
    for await (const finding of inspect(
      await resolveConfig({ networks: localNetwork(sandbox), monitors }, { directory: tempDir() }),
    ))
      found.push(finding);
    expect(found).toContainEqual({
      status: "error",
      subject: "monitor m",
      detail: expect.stringContaining("no event swap"),
      mistake: true,
    });
  });

  test("and a template's unknown name fail the check once the contract's spec is imported", async () => {
    const sandbox = await testSandbox();
    const select = { events: ["transfer"], addresses: [sandbox.deployAsset()] };
    const sinks = { out: { type: "stdout", format: "text", template: "{{args.amout}} {{args.to}}" } };
    const config = {
      networks: localNetwork(sandbox),
      sinks,
      monitors: [{ id: "m", network: "local", select, notify: ["out"] }],
    };
    const errors = [];
    for await (const finding of inspect(await resolveConfig(config, { directory: tempDir() }))) {
      if (finding.status === "error") errors.push(finding);
    }
    expect(errors).toMatchObject([
      { subject: "sink out", detail: expect.stringContaining('Did you mean "args.amount"') },
    ]);
  });

  test("is refused when it is new; one that is stored is told of, and stops neither a start nor a change", async () => {
    const sandbox = await testSandbox();
    const first = await testDaemon(sandbox);
    await expect(first.daemon.change(change(failures))).rejects.toThrow("Set includeFailed");
    await new ResourceStore(first.daemon.context.database).write(change(failures));
    await first.stop();

    const second = await testDaemon(sandbox, first.config);
    await second.daemon.change(change({ ...failures, id: "other", includeFailed: true }));
    expect(await noticesOf(second)).toMatchObject([{ type: "monitor.cannot_match", data: { monitor: "failures" } }]);
    expect(second.problems()).toEqual([]);
    await untilConcerns(second, "monitor.cannot_match", "failures cannot match.*Set includeFailed");
    await second.daemon.change(change({ ...failures, includeFailed: true }));
    await untilConcerns(second, "monitor.cannot_match");
  });
});
