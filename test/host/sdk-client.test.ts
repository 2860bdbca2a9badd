import { Address, Asset, authorizeEntry, contract, hash, Keypair, Operation, rpc } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { startCli } from "../support/cli.js";
import { testSandbox } from "../support/sandbox.js";
import { dataKey, realSandbox, wasm, withProbe } from "./real-host.js";

test("the SDK's contract client deploys the payroll from a friendbot account and uses it", async () => {
  const { sb, url, server, run } = await realSandbox();
  const { networkPassphrase } = sb;
  const keypair = Keypair.random();
  const owner = keypair.publicKey();
  await server.requestAirdrop(owner);
  await run(keypair, Operation.uploadContractWasm({ wasm: wasm.payroll }));

  const signer = contract.basicNodeSigner(keypair, networkPassphrase);
  const options = { rpcUrl: url, allowHttp: true, networkPassphrase, publicKey: owner, ...signer };
  const deployment = await contract.Client.deploy({ owner }, { ...options, wasmHash: hash(wasm.payroll) });
  const payroll: any = (await deployment.signAndSend()).result;
  const address = sb.createAccount(50_000_000n).publicKey();
  const token = Asset.native().contractId(networkPassphrase);
  await (await payroll.configure({ owner, token, recipients: [{ address, amount: 70n }], period: 60n })).signAndSend();
  await (await payroll.fund({ from: owner, amount: 100n })).signAndSend();
  await sb.closeLedger({ seconds: 60 });

  expect((await (await payroll.disburse()).signAndSend()).result.unwrap()).toBe(70n);
  expect([sb.balance(address), sb.balance(payroll.options.contractId)]).toEqual([50_000_070n, 30n]);
});

const issuer = Keypair.random().publicKey();

test.each([Asset.native(), new Asset("USD", issuer), new Asset("LONGCODE", issuer)])(
  "deployAsset writes the instance that the host creates for $code",
  async (asset) => {
    const { sb, run } = await realSandbox();
    sb.fund(issuer);
    const other = await testSandbox();
    const key = dataKey(other.deployAsset(asset));
    // The lumen's is there from the start.
    sb["chain"].setUp((state) => state.remove(key));
    await run(sb.createAccount(), Operation.createStellarAssetContract({ asset }));
    expect(other.entry(key)?.entry.data.toJson()).toEqual(sb.entry(key)!.entry.data.toJson());
  },
);

test.each([false, true])("recorded authorization works once, and only signed (upgraded: %s)", async (upgraded) => {
  const { sb, server, id, user, draft, land, run } = await withProbe();
  const relayer = sb.createAccount();
  const call = { contract: id, function: "guarded", args: [new Address(user.publicKey()).toScVal()] };
  const unsigned = draft(relayer, Operation.invokeContractFunction(call));
  const recorded: any = await server.simulateTransaction(unsigned, undefined, "record", upgraded);
  const [entry] = recorded.result.auth;
  expect(entry.credentials.type).toBe(upgraded ? "sorobanCredentialsAddressV2" : "sorobanCredentialsAddress");
  const forged = await land(relayer, rpc.assembleTransaction(unsigned, recorded).build());
  expect(forged.codes).toContain("invokeHostFunctionTrapped");

  const auth = [await authorizeEntry(entry, user, sb.latest.sequence + 100, sb.networkPassphrase)];
  const signed = Operation.invokeContractFunction({ ...call, auth });
  expect((await run(relayer, signed)).status).toBe("SUCCESS");
  await expect(run(relayer, signed)).rejects.toThrow("Error(Auth, ExistingValue)");
});

test("`sidereal sandbox --host wasm` serves the host's protocol and stops cleanly", async () => {
  const cli = startCli(["sandbox", "--host", "wasm", "--port", "0"]);
  const [url] = await cli.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
  expect(await new rpc.Server(url, { allowHttp: true }).getNetwork()).toMatchObject({ protocolVersion: 30 });
  cli.child.kill("SIGINT");
  expect((await cli.exited).code).toBe(0);
});
