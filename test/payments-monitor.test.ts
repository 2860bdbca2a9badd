import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { apiClient } from "./support/api.js";
import { startCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { contract, muxed } from "./support/ledgers.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

test("a monitor of deposits gets each payment once, beside a monitor of many events", async () => {
  const sandbox = await testSandbox();
  const cwd = tempDir();
  const exchange = sandbox.createAccount().publicKey();
  const select = { payments: true, direction: "in", addresses: [exchange, contract("plain")], assets: ["XLM"] };
  const monitors = [
    { id: "deposits", network: "local", select, where: "args.amount > 0" },
    { id: "events", network: "local", select: { events: ["fee", "transfer"] } },
  ];
  const config = { server: { port: 0, requestsPerMinute: 1e6 }, networks: localNetwork(sandbox), monitors };
  writeFileSync(join(cwd, "sidereal.yaml"), stringify(config));
  const [, url] = await startCli(["run"], { cwd }).waitFor(/(http:\/\/[\d.:]+).*Sidereal is running/);
  const api = apiClient(url);
  const aimless = { id: "aimless", network: "local", select: { payments: true, direction: "in" } };
  expect((await api.post("/v1/monitors", aimless)).text).toContain("needs addresses");

  // A ledger with this many events is decoded in parts.
  const ids = Array.from({ length: 10 }, (_, id) => `${id}`);
  for (const id of ids) await sandbox.pay(sandbox.createAccount(), muxed(exchange, BigInt(id)), 5n);
  await sandbox.closeLedger();
  const credited = async () =>
    (await api.items("/v1/matches?monitor=deposits")).map(({ data }) => data.occurrence.args.muxed_id).sort();
  await eventually(credited).toEqual(ids);
});
