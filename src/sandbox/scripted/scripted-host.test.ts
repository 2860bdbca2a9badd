import {
  Address,
  Asset,
  authorizeEntry,
  Contract,
  contract,
  Keypair,
  Memo,
  Operation,
  rpc,
  SorobanDataBuilder,
  scValToNative,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { cooldown, counter, deployPayroll, guarded } from "../../../test/support/sandbox.js";
import { build, sandboxWithClient } from "../../../test/support/sandbox-client.js";
import { ContractError, defineContract, oracle, payroll } from "../index.js";

/** The same transaction with its Soroban data edited. */
function withData(transaction, edit) {
  const sorobanData = edit(new SorobanDataBuilder(transaction.toEnvelope().v1.tx.ext.sorobanData)).build();
  return TransactionBuilder.cloneFrom(transaction, { fee: "100", sorobanData }).build();
}

describe("the payroll", () => {
  it("pays one period a call, through the SDK's contract client", async () => {
    const { sandbox, server, alice, land } = await sandboxWithClient();
    const { id, recipients, firstDue } = await deployPayroll(sandbox, { period: 60, funds: 700n });
    const options = { rpcUrl: sandbox.url, allowHttp: true, networkPassphrase: sandbox.networkPassphrase };
    const client = await contract.Client.from({ ...options, contractId: id, publicKey: alice.publicKey() });
    const disburse = () => client.disburse({ timeoutInSeconds: 0 });
    expect((await disburse()).simulation.error).toMatch(/^HostError: Error\(Contract, #3\)\n\nEvent log/);

    await sandbox.closeLedger({ seconds: 600 });
    for (const _ of [1, 2]) expect(scValToNative((await land((await disburse()).built)).returnValue)).toBe(350n);
    expect((await disburse()).simulation.error).toMatch(/^HostError: Error\(Contract, #4\)/);
    expect(recipients.map(({ address }) => sandbox.balance(address))).toEqual([100_000_000_200n, 100_000_000_500n]);
    const { events } = await server.getEvents({ startLedger: 1000, filters: [{ contractIds: [id] }] });
    expect(events.map(({ topic, value }) => [...topic, value].map(scValToNative))).toEqual(
      [0, 60].map((late) => [
        "disbursed",
        { due: BigInt(firstDue + late), next_due: BigInt(firstDue + late + 60), total: 350n },
      ]),
    );
  });

  it("refuses with its declared errors", async () => {
    const { sandbox, alice, bob } = await sandboxWithClient();
    const [owner, token] = [alice.publicKey(), sandbox.deployAsset()];
    const id = sandbox.deploy(payroll, { args: [owner] });
    const one = { address: bob.publicKey(), amount: 1n };
    const refuses = (code, name, ...args) =>
      expect(sandbox.view(id, name, args)).rejects.toThrow(`Error(Contract, #${code})`);
    await refuses(2, "disburse");
    await refuses(7, "configure", bob.publicKey(), token, [one], 5);
    for (const [recipients, period] of [
      [[], 5],
      [Array(21).fill(one), 5],
      [[{ ...one, amount: 0n }], 5],
      [[one], 0],
    ]) {
      await refuses(5, "configure", owner, token, recipients, period);
    }
    await sandbox.call(alice, id, "configure", [owner, token, [one], 5]);
    await refuses(1, "configure", owner, token, [one], 5);
    await refuses(6, "fund", owner, 0n);
    await sandbox.call(bob, id, "fund", [bob.publicKey(), 10n]);
    await refuses(4, "withdraw", 11n);
    await expect(sandbox.call(bob, id, "withdraw", [4n])).rejects.toThrow("invokeHostFunctionTrapped");
    await sandbox.call(alice, id, "withdraw", [4n]);
    expect(sandbox.balance(id)).toBe(6n);
  });
});

describe("calls", () => {
  it("records another account's authorization, and accepts its signature once", async () => {
    const { sandbox, server, alice, bob, call, land } = await sandboxWithClient();
    const id = sandbox.deploy(guarded);
    const act = (user) => call(id, "act", new Address(user.publicKey()).toScVal());
    const [own] = (await server.simulateTransaction(act(alice))).result.auth;
    expect(own.credentials.type).toBe("sorobanCredentialsSourceAccount");
    expect((await land(await server.prepareTransaction(act(bob)))).codes[1]).toBe("invokeHostFunctionTrapped");

    const [entry] = (await server.simulateTransaction(act(bob))).result.auth;
    const signedBy = async (signer) => {
      const auth = [await authorizeEntry(entry, signer, 2000, sandbox.networkPassphrase)];
      return () =>
        build(sandbox, alice, [Operation.invokeHostFunction({ func: act(bob).operations[0].func, auth })], {
          signers: [],
        });
    };
    expect((await server.simulateTransaction((await signedBy(alice))())).error).toMatch("Error(Auth, InvalidAction)");
    const authorized = await signedBy(bob);
    expect((await land(await server.prepareTransaction(authorized()))).status).toBe("SUCCESS");
    expect((await server.simulateTransaction(authorized())).error).toMatch("Error(Auth, ExistingValue)");
  });

  it("tells traps from refusals on the error's first line", async () => {
    const { sandbox, server, alice, call } = await sandboxWithClient();
    const id = sandbox.deploy(guarded);
    const failure = async (...args) => (await server.simulateTransaction(call(...args))).error.split("\n")[0];
    expect(await failure(id, "boom")).toBe("HostError: Error(WasmVm, InvalidAction)");
    expect(await failure(id, "act", xdr.ScVal.scvU32(1))).toBe("HostError: Error(WasmVm, InvalidAction)");
    expect(await failure(id, "constructor")).toBe("HostError: Error(WasmVm, MissingValue)");
    expect(await failure(Address.contract(new Uint8Array(32)).toString(), "a")).toBe(
      "HostError: Error(Storage, MissingValue)",
    );
    await expect(sandbox.deployWasm(alice, Buffer.from("\0asm"))).rejects.toThrow("--host wasm");

    const daily = sandbox.deploy(cooldown);
    await sandbox.call(alice, daily, "distribute");
    const { hash } = await sandbox.confirm(await sandbox.invoke(alice, daily, "distribute", [], { force: true }));
    const { diagnosticEventsXdr } = await server.getTransaction(hash);
    expect(diagnosticEventsXdr.slice(-2).map(({ event }) => event.body.v0.topics.map(scValToNative))).toEqual([
      ["error", { type: "contract", code: 1000 }],
      ["host_fn_failed", { type: "contract", code: 1000 }],
    ]);
  });

  it("undoes a nested call that is caught", async () => {
    const { sandbox, server, alice } = await sandboxWithClient();
    const script = defineContract({
      functions: {
        fail: {
          run(env) {
            env.set("touched", true);
            env.emit([], xdr.ScVal.scvVoid());
            throw new ContractError(9);
          },
        },
        touched: { output: "bool", run: (env) => env.get("touched") ?? false },
        attempt: {
          inputs: { other: "address" },
          output: "u32",
          run(env, other) {
            try {
              return env.call(other, "fail", []);
            } catch (error) {
              return error.code;
            }
          },
        },
      },
    });
    const [outer, inner] = [sandbox.deploy(script), sandbox.deploy(script)];
    expect(await sandbox.call(alice, outer, "attempt", [inner])).toBe(9);
    expect(await sandbox.view(inner, "touched")).toBe(false);
    expect((await server.getEvents({ startLedger: 1000, filters: [{ contractIds: [inner] }] })).events).toEqual([]);
    expect(() => defineContract({ functions: { f: { output: "u33", run() {} } } })).toThrow('"u33"');
  });

  it("holds a call to the resources and the fee that it declared", async () => {
    const { sandbox, server, call, land, send } = await sandboxWithClient();
    const id = sandbox.deploy(counter);
    const prepared = () => server.prepareTransaction(call(id, "bump", xdr.ScVal.scvString("w")));
    const ending = async (edit) => (await land(withData(await prepared(), edit))).codes[1];
    expect(await ending((data) => data.setResources(1, 0, 1000))).toBe("invokeHostFunctionResourceLimitExceeded");
    expect(await ending((data) => data.setReadWrite([]))).toBe("invokeHostFunctionTrapped");
    expect(await send(withData(await prepared(), (data) => data.setResourceFee(10)))).toBe("txSorobanInvalid");
    expect(await send(call(id, "tick"))).toBe("txMalformed");
    const tagged = TransactionBuilder.cloneFrom(await prepared(), {
      sorobanData: (await prepared()).toEnvelope().v1.tx.ext.value,
    });
    expect(await send(tagged.addMemo(Memo.id("1")).build())).toBe("txSorobanInvalid");

    const cheap = await prepared();
    sandbox.conditions.rentFactor = 3;
    expect((await land(cheap)).codes[1]).toBe("invokeHostFunctionInsufficientRefundableFee");
    expect((await land(await prepared())).status).toBe("SUCCESS");
    expect(await sandbox.view(id, "total")).toBe(1);
  });

  it("upgrades a contract: a system event, a new spec and the old storage", async () => {
    const { sandbox, server, alice } = await sandboxWithClient();
    const id = sandbox.deploy(counter);
    await sandbox.call(alice, id, "tick");
    await sandbox.confirm(await sandbox.upgrade(id, cooldown));
    const { events } = await server.getEvents({ startLedger: 1000, filters: [{ type: "system" }] });
    expect(events.map(({ topic }) => scValToNative(topic[0]))).toEqual(["executable_update"]);
    const wasm = await server.getContractWasmByContractId(id);
    expect(WebAssembly.validate(wasm)).toBe(true);
    expect(
      contract.Spec.fromWasm(wasm)
        .funcs()
        .map(({ name }) => String(name)),
    ).toEqual(["distribute", "total"]);
    expect(await sandbox.view(id, "total")).toBe(1);
  });
});

describe("archival", () => {
  it("restores an archived contract within the call, at a higher fee", async () => {
    const { sandbox, server, call, land } = await sandboxWithClient();
    const id = sandbox.deploy(counter);
    const key = new Contract(id).getFootprint();
    const stale = await server.prepareTransaction(call(id, "total"));
    sandbox.archive(id);
    expect((await server.getLedgerEntries(key)).entries[0].liveUntilLedgerSeq).toBe(0);
    expect((await land(stale)).codes[1]).toBe("invokeHostFunctionEntryArchived");
    const restoring = await server.prepareTransaction(call(id, "total"));
    expect(Number(restoring.fee)).toBeGreaterThan(Number(stale.fee));
    const { ledger } = await land(restoring);
    expect((await server.getLedgerEntries(key)).entries[0].liveUntilLedgerSeq).toBe(ledger + 120_959);
  });

  it("gives a restorePreamble on demand, and restores and extends by transaction", async () => {
    const { sandbox, server, alice, call, land } = await sandboxWithClient();
    const id = sandbox.deploy(counter);
    const key = new Contract(id).getFootprint();
    const operate = (operation, data) => build(sandbox, alice, [operation], { signers: [], sorobanData: data.build() });
    sandbox.archive(id);
    sandbox.node.faults.restorePreamble = true;
    const { restorePreamble } = await server.simulateTransaction(call(id, "total"));
    expect((await land(operate(Operation.restoreFootprint({}), restorePreamble.transactionData))).status).toBe(
      "SUCCESS",
    );
    expect(rpc.Api.isSimulationRestore(await server.simulateTransaction(call(id, "total")))).toBe(false);
    const extend = operate(
      Operation.extendFootprintTtl({ extendTo: 500_000 }),
      new SorobanDataBuilder().setReadOnly([key]),
    );
    const { ledger } = await land(await server.prepareTransaction(extend));
    expect((await server.getLedgerEntries(key)).entries[0].liveUntilLedgerSeq).toBe(ledger + 500_000);
  });
});

describe("the shipped contracts", () => {
  it("moves trustline and contract balances through the asset contract", async () => {
    const { sandbox, server, alice, bob } = await sandboxWithClient();
    const asset = new Asset("EURC", alice.publicKey());
    const token = sandbox.deployAsset(asset);
    expect(token).toBe(asset.contractId(sandbox.networkPassphrase));
    const [holder, vault] = [bob.publicKey(), sandbox.deploy(counter)];
    await expect(sandbox.call(alice, token, "mint", [holder, 9n])).rejects.toThrow("#13");
    sandbox.fund(holder, 1n, asset);
    await sandbox.call(alice, token, "mint", [holder, 9n]);
    await expect(sandbox.call(bob, token, "transfer", [holder, vault, 11n])).rejects.toThrow("#10");
    await sandbox.call(bob, token, "approve", [holder, alice.publicKey(), 4n, 2000]);
    await sandbox.call(alice, token, "transfer_from", [alice.publicKey(), holder, vault, 3n]);
    await expect(sandbox.call(alice, token, "transfer_from", [alice.publicKey(), holder, vault, 2n])).rejects.toThrow(
      "#9",
    );
    await sandbox.call(bob, token, "burn", [holder, 2n]);
    expect(await sandbox.view(token, "balance", [holder])).toBe(5n);
    expect((await server.getSACBalance(vault, asset, sandbox.networkPassphrase)).balanceEntry.amount).toBe("3");
  });

  it("serves the prices that were set", async () => {
    const { sandbox, alice } = await sandboxWithClient();
    const feed = sandbox.deploy(oracle, { args: [14, 300] });
    const btc = { tag: "Other", values: ["BTC"] };
    expect(await sandbox.view(feed, "lastprice", [btc])).toBeNull();
    for (const [price, time] of [
      [5n, 300],
      [6n, 600],
    ])
      await sandbox.call(alice, feed, "set_price", [btc, price, time]);
    expect(await sandbox.view(feed, "lastprice", [btc])).toEqual({ price: 6n, timestamp: 600n });
    expect(await sandbox.view(feed, "price", [btc, 300])).toEqual({ price: 5n, timestamp: 300n });
    expect(await sandbox.view(feed, "assets")).toEqual([["Other", "BTC"]]);
    expect(await sandbox.view(feed, "decimals")).toBe(14);
  });

  it("funds accounts and contracts through friendbot", async () => {
    const { sandbox, server } = await sandboxWithClient();
    const [account, vault] = [Keypair.random().publicKey(), sandbox.deploy(counter)];
    for (const _ of [1, 2]) expect((await server.requestAirdrop(account)).sequenceNumber()).toBe(String(1001n << 32n));
    await server.fundAddress(vault);
    expect([sandbox.balance(account), sandbox.balance(vault)]).toEqual([100_000_000_000n, 100_000_000_000n]);
  });
});
