import { Asset, rpc, scValToNative } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { callable } from "../../src/decode/specs/asset-spec.js";
import { importSpec } from "../../src/decode/specs/imports/import-spec.js";
import { payroll } from "../../src/sandbox/index.js";
import { deployWasmPayroll } from "../../src/sandbox/wasm/payroll-wasm.js";
import { testSandbox } from "../support/sandbox.js";
import { realSandbox } from "./real-host.js";

const START = 50_000_000n;

describe.each(["scripted", "wasm"])("the %s payroll", (kind) => {
  async function deployed({ credit = false } = {}) {
    const sb = kind === "wasm" ? (await realSandbox()).sb : await testSandbox();
    const [keypair, stranger] = [sb.createAccount(), sb.createAccount()];
    const owner = keypair.publicKey();
    const asset = credit ? new Asset("USD", sb.createAccount().publicKey()) : Asset.native();
    const { id, token } =
      kind === "wasm"
        ? await deployWasmPayroll(sb, keypair, { asset })
        : { id: sb.deploy(payroll, { args: [owner] }), token: sb.deployAsset(asset) };
    const recipients = [100n, 250n].map((amount) => ({ address: sb.createAccount(START).publicKey(), amount }));
    const call = (name: string, ...args: unknown[]) => sb.call(keypair, id, name, args);
    const refusal = (name: string, ...args: unknown[]) =>
      sb.view(id, name, args).then(
        () => "accepted",
        (error) => error.message.split("\n")[0].replace("HostError: ", ""),
      );
    return { sb, id, token, asset, owner, stranger, recipients, call, refusal };
  }

  async function configured(options?: { credit: boolean }) {
    const world = await deployed(options);
    await world.call("configure", world.owner, world.token, world.recipients, 600);
    return { ...world, due: BigInt(world.sb.latest.closeTime + 600) };
  }

  test("pays one period a call from a stranger, with the same events", async () => {
    const { sb, id, token, owner, stranger, recipients, call, refusal, due } = await configured();
    expect(await sb.view(id, "config")).toEqual({ owner, period: 600n, recipients, token });
    await call("fund", owner, 1000n);
    expect(await refusal("disburse")).toBe("Error(Contract, #3)");
    await sb.closeLedger({ seconds: 1200 });

    expect([await sb.call(stranger, id, "disburse"), await sb.call(stranger, id, "disburse")]).toEqual([350n, 350n]);
    expect(await refusal("disburse")).toBe("Error(Contract, #3)");
    expect(await sb.view(id, "next_due")).toBe(due + 1200n);
    expect([...recipients.map(({ address }) => sb.balance(address) - START), sb.balance(id)]).toEqual([
      200n,
      500n,
      300n,
    ]);

    const server = new rpc.Server(sb.url, { allowHttp: true });
    const { events } = await server.getEvents({ startLedger: sb.latest.sequence, filters: [] });
    const seen = events.map((event) => [
      String(event.contractId),
      ...[...event.topic, event.value].map((value) => scValToNative(value)),
    ]);
    expect(seen.filter(([, name]) => name !== "fee")).toEqual([
      ...recipients.map(({ address, amount }) => [token, "transfer", id, address, "native", amount]),
      [id, "disbursed", { due: due + 600n, next_due: due + 1200n, total: 350n }],
    ]);
  });

  test("refuses everything until its owner has configured it, once and soundly", async () => {
    const { token, owner, stranger, recipients, call, refusal } = await deployed();
    for (const [name, ...args] of [["disburse"], ["config"], ["next_due"], ["fund", owner, 1n], ["withdraw", 1n]]) {
      expect(await refusal(String(name), ...args), String(name)).toBe("Error(Contract, #2)");
    }
    expect(await refusal("configure", stranger.publicKey(), token, recipients, 60)).toBe("Error(Contract, #7)");
    const paying = (...amounts: bigint[]) => amounts.map((amount) => ({ address: owner, amount }));
    for (const bad of [
      paying(),
      paying(1n, 0n),
      paying(-1n),
      paying(2n ** 127n - 1n, 1n),
      paying(...Array(21).fill(1n)),
    ]) {
      expect(await refusal("configure", owner, token, bad, 60)).toBe("Error(Contract, #5)");
    }
    for (const period of [0n, 2n ** 64n - 1n]) {
      expect(await refusal("configure", owner, token, recipients, period)).toBe("Error(Contract, #5)");
    }
    await call("configure", owner, token, recipients, 60);
    expect(await refusal("configure", owner, token, recipients, 60)).toBe("Error(Contract, #1)");
  });

  test("takes a period longer than any entry can live", async () => {
    const { token, owner, recipients, refusal } = await deployed();
    expect(await refusal("configure", owner, token, recipients, 365 * 86_400)).toBe("accepted");
  });

  test("pays its largest list of recipients in one transaction", async () => {
    const { sb, id, token, owner, call } = await deployed();
    const many = Array.from({ length: 20 }, () => ({ address: sb.createAccount().publicKey(), amount: 1n }));
    await call("configure", owner, token, many, 5);
    await call("fund", owner, 20n);
    expect([await call("disburse"), sb.balance(id)]).toEqual([20n, 0n]);
  });

  test("lets only the owner withdraw, and then has too little to pay", async () => {
    const { sb, id, owner, stranger, call, refusal } = await configured();
    await call("fund", owner, 350n);
    await expect(sb.call(stranger, id, "withdraw", [1n])).rejects.toThrow("invokeHostFunctionTrapped");
    expect(await refusal("withdraw", 351n)).toBe("Error(Contract, #4)");
    expect(await refusal("withdraw", 0n)).toBe("Error(Contract, #6)");
    expect(await refusal("fund", owner, -1n)).toBe("Error(Contract, #6)");
    await call("withdraw", 1n);
    await sb.closeLedger({ seconds: 600 });
    expect([await refusal("disburse"), sb.balance(id)]).toEqual(["Error(Contract, #4)", 349n]);
  });

  test("passes on the asset contract's refusals until everyone has a trustline", async () => {
    const { sb, asset, owner, recipients, call, refusal } = await configured({ credit: true });
    sb.fund(owner, 350n, asset);
    expect(await refusal("fund", owner, 351n)).toBe("Error(Contract, #10)");
    await call("fund", owner, 350n);
    await sb.closeLedger({ seconds: 600 });
    expect(await refusal("disburse")).toBe("Error(Contract, #13)");
    for (const { address } of recipients) sb.fund(address, 0n, asset);
    await call("disburse");
    expect(recipients.map(({ address }) => sb.balance(address, asset))).toEqual([100n, 250n]);
  });

  test("fails a call that it does not know or that has the wrong arguments", async () => {
    const { refusal } = await configured();
    expect(await refusal("nothing")).toBe("Error(WasmVm, MissingValue)");
    expect(await refusal("disburse", 1n)).toBe("Error(WasmVm, UnexpectedSize)");
  });

  test("declares its functions, event and errors on the chain", async () => {
    const { sb, id } = await deployed();
    const spec = callable((await importSpec(new SorobanRpcClient({ url: sb.url }), id)).spec)!;
    const signature = ({ name, params }: (typeof spec.events)[number] | (typeof spec.functions)[number]) =>
      `${name}(${params.map((param) => `${param.name}: ${param.type}`).join(", ")})`;
    expect(spec.functions.map(signature).sort()).toEqual([
      "__constructor(owner: Address)",
      "config()",
      "configure(owner: Address, token: Address, recipients: Vec<Recipient>, period: u64)",
      "disburse()",
      "fund(from: Address, amount: i128)",
      "next_due()",
      "withdraw(amount: i128)",
    ]);
    expect(spec.events.map((event) => [event.schema, signature(event)])).toEqual([
      ["Disbursed", "disbursed(due: u64, next_due: u64, total: i128)"],
    ]);
    expect(Object.fromEntries(spec.errors)).toEqual({
      1: "AlreadyConfigured",
      2: "NotConfigured",
      3: "NotDue",
      4: "InsufficientBalance",
      5: "InvalidConfig",
      6: "InvalidAmount",
      7: "NotOwner",
    });
  });
});
