import { nativeToScVal, Operation, SorobanDataBuilder, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { TipWatcher } from "../../src/chain/rpc/tip/tip.js";
import { OperatorSigner } from "../../src/submit/signers/operator-signer.js";
import { readMaxInstructions } from "../../src/submit/simulation/instruction-margin.js";
import { TxSubmitter } from "../../src/submit/tx-submitter.js";
import { dataKey, withProbe } from "./real-host.js";

const u32 = (value: number) => nativeToScVal(value, { type: "u32" });
const NOTE = xdr.ScVal.scvSymbol("note");

/** Simulates `rent`, lets the test spoil what simulation declared, and gives the operation's result code. */
async function landAltered(
  alter: (data: SorobanDataBuilder, declared: xdr.SorobanResources) => unknown,
  archived = false,
) {
  const { sb, server, id, user, draft, land } = await withProbe();
  if (archived) sb.archive(id);
  const operation = Operation.invokeContractFunction({ contract: id, function: "rent", args: [u32(1000), u32(1000)] });
  const { transactionData: data }: any = await server.simulateTransaction(draft(user, operation));
  const altered = alter(data, data.build().resources);
  const { codes, status } = await land(
    user,
    draft(user, operation, altered instanceof SorobanDataBuilder ? altered : data),
  );
  expect(sb.entry(dataKey(id, NOTE)) !== undefined).toBe(status === "SUCCESS");
  return codes.at(-1);
}

test("a call lands with what simulation declared, also when that restores its contract", async () => {
  expect(await landAltered(() => {})).toBe("invokeHostFunctionSuccess");
  expect(await landAltered(() => {}, true)).toBe("invokeHostFunctionSuccess");
});

test("a call is held to the instructions and bytes that it declared", async () => {
  const exceeded = "invokeHostFunctionResourceLimitExceeded";
  expect(await landAltered((data, r) => data.setResources(r.instructions >> 1, r.diskReadBytes, r.writeBytes))).toBe(
    exceeded,
  );
  expect(await landAltered((data, r) => data.setResources(r.instructions, r.diskReadBytes, r.writeBytes - 1))).toBe(
    exceeded,
  );
  expect(
    await landAltered((data, r) => data.setResources(r.instructions, r.diskReadBytes - 1, r.writeBytes), true),
  ).toBe(exceeded);
});

/** A submitter whose node counts only a share of each call's instructions. */
async function understating(instructionShare: number | undefined) {
  const { sb, id } = await withProbe();
  const { networkPassphrase } = sb;
  const node = await sb.addNode({ instructionShare });
  const client = new SorobanRpcClient({ url: node.url });
  const signer = OperatorSigner.fromSecret(sb.createAccount().secret(), { networkPassphrase });
  const tip = new TipWatcher(client, { clock: { now: () => 0, sleep: () => sb.closeLedger().then(() => {}) } });
  const submitter = new TxSubmitter({ client, signer, networkPassphrase, tip });
  const worker = { id: "w", operator: signer.publicKey, targetContractId: id, functionName: "rent" };
  const hashes: string[] = [];
  const journal = async ({ hash }) => hashes.push(hash) > 0;
  const submit = (options = {}) => submitter.submit(worker, [u32(20_000), u32(1000)], { journal, ...options });
  return { client, submit, codes: () => hashes.map((hash) => sb.transaction(hash)?.codes.at(-1)) };
}

test.each([
  [0.6, 1],
  [0.25, 2],
])("a call simulated at %d of its instructions lands after %i paid failures", async (share, failures) => {
  const { submit, codes } = await understating(share);
  for (let tries = 0; tries <= failures; tries++) await submit();
  const exceeded = Array(failures).fill("invokeHostFunctionResourceLimitExceeded");
  expect(codes()).toEqual([...exceeded, "invokeHostFunctionSuccess"]);
});

test("the widest margin stops at the limit that the node serves, which is the host's", async () => {
  const { client, submit } = await understating(undefined);
  expect(await readMaxInstructions(client, {})).toBe(400_000_000);
  expect(await submit({ shortfalls: 20 })).toMatchObject({ status: "submitted" });
});

test("a call traps outside its footprint", async () => {
  expect(await landAltered((data) => data.setReadWrite([]))).toBe("invokeHostFunctionTrapped");
});

test("a call that does not ask to restore an archived entry fails", async () => {
  const withoutIndexes = (data: SorobanDataBuilder, resources: xdr.SorobanResources) => {
    const ext = xdr.SorobanTransactionDataExt.v0();
    return new SorobanDataBuilder(
      new xdr.SorobanTransactionData({ ext, resources, resourceFee: data.build().resourceFee }),
    );
  };
  expect(await landAltered(withoutIndexes, true)).toBe("invokeHostFunctionEntryArchived");
});

test("resources over the network's limits are refused at the door", async () => {
  await expect(
    landAltered((data) => data.setResources(400_000_001, 0, 2000).setResourceFee(9_000_000)),
  ).rejects.toThrow("txSorobanInvalid");
});

test("an endless loop runs out of budget, and a module that is not Wasm is refused", async () => {
  const { sb, id, user } = await withProbe();
  await expect(sb.view(id, "spin")).rejects.toThrow("HostError: Error(Budget, ExceededLimit)");
  await expect(sb.deployWasm(user, Buffer.from("not wasm"))).rejects.toThrow("HostError: Error(WasmVm, InvalidAction)");
  expect(await sb.view(id, "ping")).toBe(7);
});

test("an entry is created with its rent paid, may not outgrow 64 KiB, and is deleted", async () => {
  const { sb, id, user } = await withProbe();
  await sb.call(user, id, "rent", [100, 200_000]);
  expect(sb.entry(dataKey(id, NOTE))?.liveUntil).toBe(sb.latest.sequence + 200_000);
  await expect(sb.call(user, id, "rent", [66_000, 1])).rejects.toThrow("invokeHostFunctionResourceLimitExceeded");
  await sb.call(user, id, "forget");
  expect(sb.entry(dataKey(id, NOTE))).toBeUndefined();
});

test("what a call does not use of its resource fee comes back", async () => {
  const { sb, server, id, user, draft, land } = await withProbe();
  const operation = Operation.invokeContractFunction({ contract: id, function: "ping", args: [] });
  const { transactionData: data }: any = await server.simulateTransaction(draft(user, operation));
  const exact = await land(user, draft(user, operation, data));
  const before = sb.balance(user.publicKey());
  await land(user, draft(user, operation, data.setResourceFee(5_000_000)));
  expect(before - sb.balance(user.publicKey())).toBe(exact.fee);
});

test("anyone extends a live entry, and restores an archived one first", async () => {
  const { sb, server, id, draft, run } = await withProbe();
  const [stranger, key] = [sb.createAccount(), dataKey(id)];
  const extend = [
    Operation.extendFootprintTtl({ extendTo: 500_000 }),
    new SorobanDataBuilder().setReadOnly([key]),
  ] as const;
  const extended = await run(stranger, ...extend);
  expect(sb.entry(key)?.liveUntil).toBe(extended.ledger + 500_000);

  sb.archive(id);
  const { restorePreamble }: any = await server.simulateTransaction(draft(stranger, ...extend));
  const restored = await run(stranger, Operation.restoreFootprint({}), restorePreamble.transactionData);
  expect(sb.entry(key)?.liveUntil).toBe(restored.ledger + 120_959);
});
