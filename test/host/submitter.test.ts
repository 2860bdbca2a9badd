import { hash, Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { TipWatcher } from "../../src/chain/rpc/tip/tip.js";
import { callable } from "../../src/decode/specs/asset-spec.js";
import { SpecTracker } from "../../src/decode/specs/spec-tracker.js";
import { deployWasmPayroll } from "../../src/sandbox/wasm/payroll-wasm.js";
import type { FeeConfig } from "../../src/submit/fees/fees.js";
import { OperatorSigner } from "../../src/submit/signers/operator-signer.js";
import type { SignedAttempt } from "../../src/submit/submitter.js";
import { TxSubmitter } from "../../src/submit/tx-submitter.js";
import { dataKey, wasm, withProbe } from "./real-host.js";

async function withSubmitter(fees: FeeConfig = {}) {
  const world = await withProbe();
  const { sb } = world;
  const { networkPassphrase } = sb;
  const signer = OperatorSigner.fromSecret(sb.createAccount().secret(), { networkPassphrase });
  const client = new SorobanRpcClient({ url: sb.url });
  const tip = new TipWatcher(client, { clock: { now: () => 0, sleep: () => sb.closeLedger().then(() => {}) } });
  const specs = new SpecTracker({ client, network: "local" });
  const submitter = new TxSubmitter({ client, signer, networkPassphrase, tip, specs, ...fees });
  const signed: SignedAttempt[] = [];

  /** `meanwhile` runs once the call is simulated and signed, before it is sent. */
  const submit = (targetContractId: string, functionName: string, args: unknown[] = [], meanwhile?: () => unknown) => {
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 60_000 } } as const;
    const worker = { id: "worker", operator: signer.publicKey, network: "local", trigger, buildArgs: () => args };
    const journal = async (attempt: SignedAttempt) => {
      if (signed.push(attempt) === 1) await meanwhile?.();
      return true;
    };
    return submitter.submit({ ...worker, targetContractId, functionName }, args, { journal });
  };
  return { ...world, operator: signer.publicKey, specs, signed, submit };
}

async function withPayroll(funds: bigint, fees?: FeeConfig) {
  const world = await withSubmitter(fees);
  const { sb, user } = world;
  const { id, token } = await deployWasmPayroll(sb, user);
  const address = sb.createAccount(50_000_000n).publicKey();
  await sb.call(user, id, "configure", [user.publicKey(), token, [{ address, amount: 100n }], 600]);
  await sb.call(user, id, "fund", [user.publicKey(), funds]);
  return { ...world, id, paid: () => sb.balance(address) - 50_000_000n };
}

test("a worker pays three periods, and is refused by name when early and when the payroll is empty", async () => {
  const { sb, id, submit, paid, operator } = await withPayroll(300n);
  expect(await submit(id, "disburse")).toMatchObject({ status: "contract_rejected", code: 3, name: "NotDue" });
  for (const total of [100n, 200n, 300n]) {
    await sb.closeLedger({ seconds: 600 });
    const before = sb.balance(operator);
    const outcome = await submit(id, "disburse");
    expect(outcome).toMatchObject({ status: "submitted", feeCharged: Number(before - sb.balance(operator)) });
    expect(paid()).toBe(total);
  }
  await sb.closeLedger({ seconds: 600 });
  expect(await submit(id, "disburse")).toMatchObject({
    status: "contract_rejected",
    code: 4,
    name: "InsufficientBalance",
  });
});

test("a call that someone else makes first is not reported as submitted, and nobody is paid twice", async () => {
  const { sb, id, user, submit, paid } = await withPayroll(300n);
  await sb.closeLedger({ seconds: 600 });
  const outcome = await submit(id, "disburse", [], () => sb.call(user, id, "disburse"));
  expect(outcome).toMatchObject({ status: "failed", reason: expect.stringContaining("invokeHostFunctionTrapped") });
  expect(paid()).toBe(100n);
});

test("a call that needs anyone's authorization is refused unsigned", async () => {
  const { sb, id, user, operator, submit, signed } = await withSubmitter();
  for (const address of [user.publicKey(), operator]) {
    const outcome = await submit(id, "guarded", [address]);
    expect(outcome).toMatchObject({ status: "failed", retryable: false, reason: expect.stringContaining(address) });
  }
  expect([signed.length, sb.node.count("sendTransaction")]).toEqual([0, 0]);
});

test("a panic is a failure, not a refusal", async () => {
  const { id, submit } = await withSubmitter();
  const reason = expect.stringContaining("Error(WasmVm, InvalidAction)");
  expect(await submit(id, "explode")).toEqual({ status: "failed", retryable: false, reason });
});

test.each([
  { feeMultiplier: undefined, code: "invokeHostFunctionSuccess", status: "submitted" },
  { feeMultiplier: 1, code: "invokeHostFunctionInsufficientRefundableFee", status: "failed" },
])(
  "rent rises by half after simulation: $status with a multiplier of $feeMultiplier",
  async ({ feeMultiplier, code, status }) => {
    const { sb, id, submit, signed } = await withSubmitter({ feeMultiplier });
    const outcome = await submit(id, "rent", [2000, 500_000], () => (sb.conditions.rentFactor = 1.5));
    expect(outcome.status).toBe(status);
    expect(sb.transaction(signed[0]!.hash)?.codes.at(-1)).toBe(code);
  },
);

test("an archived contract is restored by the call itself, within the default cap", async () => {
  const { sb, id, submit } = await withSubmitter();
  sb.archive(id);
  const outcome = await submit(id, "ping");
  expect(outcome).toMatchObject({ status: "submitted" });
  expect(sb.entry(dataKey(id))?.liveUntil).toBeGreaterThan(sb.latest.sequence + 120_000);
});

test("an archived payroll stays archived under a cap that is too low, and pays under one that is not", async () => {
  for (const [maxFeeStroops, expected] of [
    [5_000_000, 0n],
    [20_000_000, 100n],
  ] as const) {
    const { sb, id, submit, paid, signed } = await withPayroll(100n, { maxFeeStroops });
    await sb.closeLedger({ seconds: 600 });
    sb.archive(id);
    const outcome = await submit(id, "disburse");
    expect(outcome).toMatchObject(expected ? { status: "submitted" } : { reason: expect.stringContaining("cap") });
    expect([paid(), signed.length]).toEqual([expected, expected ? 1 : 0]);
  }
});

test("an upgrade brings the new spec", async () => {
  const { sb, id, user, run, specs, submit } = await withSubmitter();
  const names = (spec: Parameters<typeof callable>[0]) => callable(spec)!.functions.map(({ name }) => name);
  expect(names(await specs.get(id))).not.toContain("greet");
  await run(user, Operation.uploadContractWasm({ wasm: wasm.secondProbe }));
  await sb.call(user, id, "upgrade", [hash(wasm.secondProbe)]);

  const spec = await specs.refresh(id, { minLedger: sb.latest.sequence });
  expect(names(spec)).toContain("greet");
  expect(callable(spec)!.events.map(({ name }) => name)).toEqual(["greeted"]);
  expect(await submit(id, "greet", [2])).toMatchObject({ status: "submitted" });
});
