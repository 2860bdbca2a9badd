import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/app/config/load-config.js";
import { buildCrate } from "../../src/sandbox/wasm/cargo.js";
import { startWasmHost } from "../../src/sandbox/wasm/wasm-host.js";
import { anchoredScene, DAY } from "../support/anchors.js";

// Built while the test file loads, so that a first build counts against no test's time.
await (await startWasmHost()).close();
const crate = { directory: "test/host/probe", name: "probe", kind: "contract", features: ["timelock"] } as const;
const wasm = await readFile(await buildCrate(crate));

test("timelock.yaml executes a proposal on time and never a cancelled one, and an outsider agrees", async () => {
  const { sb, operator, start, advance, check } = await anchoredScene({ host: await startWasmHost() });
  const governor = sb.createAccount();
  const timelock = await sb.deployWasm(governor, wasm);
  const env = { OPERATOR: operator, TIMELOCK: timelock };
  const { workers } = await loadConfig(resolve(import.meta.dirname, "../../examples/timelock.yaml"), { env });
  const daemon = await start({ workers: workers.map((worker) => ({ ...worker, network: "local" })) });
  await advance(2);
  for (const [name, ...args] of [
    ["queue", 1, BigInt(2 * DAY)],
    ["queue", 2, BigInt(DAY)],
    ["cancel", 2],
  ]) {
    await sb.invoke(governor, timelock, name, args);
    await advance();
  }
  const eta = Number(await sb.view(timelock, "eta", [1]));
  await advance(1, { seconds: eta - 1 - sb.latest.closeTime });
  await advance(1, { seconds: 1 });
  const conditionLedger = sb.latest.sequence;
  await advance(3);

  expect(await sb.view(timelock, "eta", [1])).toBeFalsy();
  expect(await daemon.items("/v1/submissions")).toMatchObject([{ status: "succeeded", ledger: conditionLedger + 1 }]);
  expect(await daemon.notices("worker.rejected")).toEqual([]);
  const { records } = await check("verify", await daemon.manifest());
  expect(records).toMatchObject([
    { status: "not-due", reason: "cancelled", basis: "anchored" },
    { status: "fired", conditionLedger, conditionTime: eta, basis: "anchored" },
  ]);
  expect((await daemon.items("/v1/verdicts")).reverse()).toMatchObject(
    records.map(({ basis: _basis, coverage: _coverage, ...verdict }) => verdict),
  );
});
