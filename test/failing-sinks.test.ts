import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { OutboxHistory } from "../src/store/notify/outbox-history.js";
import { OutboxStore } from "../src/store/notify/outbox-store.js";
import { alert } from "./support/alerts.js";
import { payEach, refusal, testApi, transfers } from "./support/api.js";
import { runCli, startCli } from "./support/cli.js";
import { eventually, localNetwork, testDaemon } from "./support/daemon.js";
import { testDatabase } from "./support/database.js";
import { testReceiver } from "./support/receiver.js";
import { testSandbox } from "./support/sandbox.js";
import { openSink } from "./support/sinks.js";
import { tempDir } from "./support/temp-dir.js";

const never = () => new Promise(() => {});
const typesAt = (receiver) => receiver.accepted().map(({ json }) => json.type);

function newFifo() {
  const path = join(tempDir(), "alerts");
  execFileSync("mkfifo", [path]);
  return path;
}

const openReader = (path) => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);

test("with no notify set, another sink hears why one stopped, and the command gets it going again", async () => {
  const sandbox = await testSandbox();
  let gone = true;
  const hook = await testReceiver(({ path }) => (gone ? { status: 410, body: `${path} is retired` } : 200));
  const ops = await testReceiver();
  const cwd = tempDir();
  await testDaemon(sandbox, {
    store: join(cwd, "sidereal.db"),
    sinks: { hook: { type: "webhook", url: `${hook.url}/s3cret-path` }, ops: { type: "webhook", url: ops.url } },
    monitors: [{ ...transfers, notify: ["hook"] }],
  });
  await payEach(sandbox, 1);
  await eventually(() => typesAt(ops)).toEqual(["sink.failing"]);
  expect(ops.requests[0].json.data.message).toMatch(/hook is failing \(HTTP 410: \/… is retired\).*sinks retry hook$/);

  writeFileSync(join(cwd, "sidereal.yaml"), "store: sidereal.db\n");
  expect(JSON.parse((await runCli(["sinks"], { cwd })).stdout)).toMatchObject({
    sink: "hook",
    state: "stopped",
    pending: 1,
  });
  expect(await runCli(["sinks", "retry", "hok"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"hook"?'),
  });
  expect(hook.requests).toHaveLength(1);
  gone = false;
  await runCli(["sinks", "retry", "hook"], { cwd });
  await eventually(() => typesAt(ops)).toEqual(["sink.failing", "sink.recovered"]);
  expect(typesAt(hook)).toEqual(["monitor.match"]);
  expect(await runCli(["sinks", "retry", "hook"], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("No alert waits for hook"),
  });
});

test("a sink made through the API hears of its neighbour without the reason, and the API can ask for a retry", async () => {
  const sandbox = await testSandbox();
  let gone = true;
  const hook = await testReceiver(() => (gone ? { status: 410, body: "account 77 is closed" } : 200));
  const spare = await testReceiver();
  const api = await testApi(sandbox, { server: { allowPrivateTargets: true } });
  await api.post("/v1/sinks", { id: "hook", type: "webhook", url: hook.url });
  await api.post("/v1/sinks", { id: "spare", type: "webhook", url: spare.url });
  await api.post("/v1/monitors", { ...transfers, notify: ["hook", "spare"] });
  await payEach(sandbox, 1);
  await eventually(() => typesAt(spare)).toContain("sink.failing");
  expect(spare.requests.map(({ body }) => body).join()).not.toContain("account 77");
  expect(await api.items("/v1/deliveries?sink=hook")).toMatchObject([{ error: "HTTP 410: account 77 is closed" }]);
  expect(await api.items("/v1/notices?type=sink.failing")).toMatchObject([{ network: "local" }]);

  gone = false;
  expect(await refusal(api.post("/v1/sinks/other/retry"))).toEqual([404, "not_found"]);
  expect((await api.post("/v1/sinks/hook/retry")).body).toEqual({ pending: 1 });
  await eventually(() => typesAt(hook)).toEqual(["monitor.match"]);
});

test("an engine stops though its sink never returns from send or close", async () => {
  const sandbox = await testSandbox();
  const send = vi.fn(never);
  const engine = await testDaemon(
    sandbox,
    { sinks: { own: { type: "stuck" } }, monitors: [{ ...transfers, notify: ["own"] }] },
    { components: { sinks: { stuck: () => ({ send, close: never }) } } },
  );
  await payEach(sandbox, 1);
  await eventually(() => send.mock.calls.length).toBe(1);
  await engine.stop();
  const history = new OutboxHistory(await testDatabase({ location: engine.config.store }));
  expect(await history.backlogs()).toMatchObject([{ sink: "own", pending: 1 }]);
});

test("SIGTERM ends a daemon whose start waits for a node that hangs", async () => {
  const cwd = tempDir();
  const sandbox = await testSandbox();
  sandbox.node.faults.hang = true;
  writeFileSync(join(cwd, "sidereal.yaml"), stringify({ server: false, networks: localNetwork(sandbox) }));
  const { child, exited } = startCli(["run"], { cwd });
  await eventually(() => sandbox.node.count()).toBeGreaterThan(0);
  child.kill("SIGTERM");
  expect(await exited).toMatchObject({ code: 0, stderr: expect.not.stringContaining("Sidereal is running") });
});

describe.skipIf(process.platform === "win32")("a pipe", () => {
  test.each(["stdout", "file"])(
    "whose reader has stopped does not keep a %s sink's daemon from ending",
    async (type) => {
      const cwd = tempDir();
      const path = newFifo();
      const reader = openReader(path);
      onTestFinished(() => closeSync(reader));
      const config = { server: false, networks: localNetwork(await testSandbox()) };
      const sinks = { out: type === "file" ? { type, path } : { type }, hook: { type: "file", path: "seen" } };
      writeFileSync(join(cwd, "sidereal.yaml"), stringify({ ...config, sinks }));
      const database = await testDatabase({ location: join(cwd, "sidereal.db") });
      // It is larger than any pipe's buffer.
      const message = alert(1, { args: { note: "x".repeat(4_000_000) } });
      await new OutboxStore(database).append([{ message, sinks: ["out", "hook"] }]);
      const history = new OutboxHistory(database);

      const { child, exited } = startCli(["run"], { cwd });
      child.stdout.pause();
      child.once("exit", () => child.stdout.resume());
      await eventually(() => history.backlogs()).toMatchObject([{ sink: "out" }]);
      child.kill("SIGTERM");
      expect((await exited).code).toBe(0);
      expect((await history.deliveries({ sink: "out" }, { limit: 1 })).items).toMatchObject([
        { state: "pending", attempts: 0 },
      ]);
    },
  );

  test("whose reader has gone holds a stdout sink, and the daemon goes on to say so", async () => {
    const cwd = tempDir();
    const receiver = await testReceiver();
    const sinks = { out: { type: "stdout", retryMs: 10 }, hook: { type: "webhook", url: receiver.url } };
    const config = { server: false, networks: localNetwork(await testSandbox()), sinks };
    writeFileSync(join(cwd, "sidereal.yaml"), stringify(config));
    const { child, exited, waitFor } = startCli(["run"], { cwd });
    await waitFor(/Sidereal is running/);
    child.stdout.destroy();
    child.stderr.destroy();
    const database = await testDatabase({ location: join(cwd, "sidereal.db") });
    await new OutboxStore(database).append([{ message: alert(1), sinks: ["out"] }]);
    await eventually(() => typesAt(receiver)).toEqual(["sink.failing"]);
    expect(receiver.requests[0].json.data.reason).toBe("the pipe has no reader (EPIPE)");
    child.kill("SIGTERM");
    expect((await exited).code).toBe(0);
  });

  test("holds its alerts while it has no reader, and then gives that reader each line once", async () => {
    const path = newFifo();
    const sink = openSink({ type: "file", path });
    const send = (ledger) => sink.send([alert(ledger)], new AbortController().signal);
    await expect(send(1)).rejects.toMatchObject({ hold: "probe", message: "the pipe has no reader (ENXIO)" });

    const fd = openReader(path);
    await send(1);
    const input = new Socket({ fd, writable: false });
    const ids = [];
    createInterface({ input }).on("line", (line) => ids.push(JSON.parse(line).id));
    await eventually(() => ids.length).toBe(1);
    await send(2);
    await eventually(() => ids).toEqual([alert(1).id, alert(2).id]);

    input.destroy();
    await expect(send(3)).rejects.toMatchObject({ hold: "probe", message: "the pipe has no reader (EPIPE)" });
  });
});
