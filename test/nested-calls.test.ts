// Nested calls as the command and the daemon report them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compileSpec } from "../src/decode/specs/compile-spec.js";
import { runCli } from "./support/cli.js";
import { eventually, localNetwork, testDaemon } from "./support/daemon.js";
import { folderOf } from "./support/exports.js";
import { contract } from "./support/ledgers.js";
import { routeArgs, router } from "./support/router.js";
import { counter, testSandbox } from "./support/sandbox.js";
import { decoded } from "./support/selecting.js";
import { declare, udt } from "./support/specs.js";
import { tempDir } from "./support/temp-dir.js";

async function scene(options = {}) {
  const sb = await testSandbox(options);
  const [outer, target, user] = [sb.deploy(router), sb.deploy(counter), sb.createAccount()];
  const route = () => sb.call(user, outer, "route", routeArgs([{ contractId: target, functionName: "tick" }]));
  return { sb, outer, target, user, route };
}

test("--nested adds nested calls to all else that an address selects, and --no-nested takes them away", async () => {
  const { sb, target, user, route } = await scene();
  await route();
  await sb.call(user, target, "bump", ["w"]);
  const names = async (...flags) => {
    const { stdout } = await runCli(["scan", "--rpc", sb.url, "--address", target, ...flags]);
    return stdout.match(/(?<="name":")\w+/g) ?? [];
  };
  expect(await names()).toEqual(["bump", "bumped"]);
  expect(await names("--nested")).toEqual(["tick", "bump", "bumped"]);
  expect(await names("--function", "tick")).toEqual(["tick"]);
  expect(await names("--function", "tick", "--no-nested")).toEqual([]);
});

test("a scan without diagnostics warns once, on any number of threads and over RPC", async () => {
  const { sb, route } = await scene({ diagnostics: false });
  const files = {};
  for (let count = 0; count < 40; count++) {
    await route();
    files[`${sb.latest.sequence}.xdr`] = sb.ledgerXdr(sb.latest.sequence);
  }
  const folder = [folderOf(Object.entries(files)), "--network", sb.networkPassphrase];
  for (const source of [
    [...folder, "--threads", "1"],
    [...folder, "--threads", "2"],
    ["--rpc", sb.url],
  ]) {
    const { code, stderr } = await runCli(["scan", ...source, "--function", "tick"]);
    expect([code, stderr.match(/no diagnostic events/g)?.length]).toEqual([0, 1]);
  }
});

test("a daemon without diagnostics sends one notice, which names the monitors that may have missed a call", async () => {
  const { sb, target, user, route } = await scene({ diagnostics: false });
  const path = join(tempDir(), "alerts.jsonl");
  const monitor = (id, address) => ({ id, network: "local", select: { functions: ["tick"], addresses: [address] } });
  await testDaemon(sb, {
    networks: localNetwork(sb, { notify: ["log"] }),
    sinks: { log: { type: "file", path } },
    monitors: [{ ...monitor("reached", target), notify: ["log"] }, monitor("elsewhere", sb.deploy(counter))],
  });
  const written = () => readFileSync(path, { encoding: "utf8", flag: "a+" });
  const notices = () =>
    written()
      .split("\n")
      .filter((line) => line.includes("source.calls_unseen"));
  await route();
  await eventually(notices).toHaveLength(1);
  await route();
  await sb.call(user, target, "tick");
  await eventually(written).toContain("monitor.match");
  expect(notices().map((line) => JSON.parse(line).data.selectedBy)).toEqual([["reached"]]);
});

test("a filter's result is checked against the spec's output", async () => {
  const specs = [compileSpec([declare.struct("Price", { price: "i128" }), declare.function("last", {}, udt("Price"))])];
  await expect(decoded([{ specs, where: "result.prise > 5" }])).rejects.toThrow("Did you mean price?");
  await expect(decoded([{ specs, where: 'result.price == "5"' }])).rejects.toThrow("without quotes");
  expect((await decoded([{ specs, where: "result.price > 5" }])).warnings).toEqual([]);
});

test.each([
  [`caller == "${contract("vault")}"`, true],
  ["depth == 1", true],
  ["depth > 0", undefined],
])("%s without nested calls is objected to", async (where, cannotMatch) => {
  const message = expect.stringContaining("Nested calls are left out");
  expect((await decoded([{ where }])).warnings).toEqual([{ subscriptionId: "s0", message, cannotMatch }]);
  expect((await decoded([{ where, select: { nested: true } }])).warnings).toEqual([]);
});
