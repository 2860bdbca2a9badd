// Importing the sandbox teaches this process's Stellar SDK about W addresses. The command runs in a process of its own,
// whose SDK throws on them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TransactionBuilder } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { ContractError, defineContract } from "../src/sandbox/index.js";
import { runCli, startCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";
import { every } from "./support/workers.js";

const W = "WA3D5KRYM6CB7OWQ6TWYRR3Z4T7GNZLKERYNZGGA5SOAOPIFY6YQGAAAAAAAAAAAPPSEK";
const inputs = { to: "muxed_address" } as const;

async function setUp(run) {
  const sb = await testSandbox();
  const key = sb.createAccount();
  const functions = { pay: { inputs, output: inputs.to, run }, paid: { inputs, output: "u32", run: paid } };
  const contractId = sb.deploy(defineContract({ functions }));
  await sb.closeLedger();
  const worker = { id: "pay", network: "local", operator: key.publicKey(), trigger: every(3600), args: [W] };
  const workers = [{ ...worker, targetContractId: contractId, functionName: "pay", catchUp: "fire-once" }];
  const cwd = tempDir();
  const config = { store: "store.db", server: { port: 0 }, networks: localNetwork(sb), workers };
  writeFileSync(join(cwd, "sidereal.yaml"), JSON.stringify(config));
  const options = { cwd, env: { SIDEREAL_OPERATOR_SECRET: key.secret() } };

  /** Runs the daemon until it has sent its first call. */
  const untilSent = async () => {
    const daemon = startCli(["run"], options);
    const [, url] = await daemon.waitFor(/"url":"([^"]+)"/);
    await sb.closeLedger({ seconds: 3600 });
    await eventually(() => sb.node.count("sendTransaction")).toBe(1);
    const list = async () => (await fetch(`${url}/v1/submissions`)).json();
    const submissions = () => expect.poll(list, { timeout: 20_000, interval: 250 });
    return { daemon, submissions };
  };
  return { sb, contractId, options, untilSent };
}

/** The address is in a storage key, and so in the call's footprint. */
const paid = (env, to: string) => env.get(["paid", to]) ?? 0;
function pay(env, to: string) {
  env.set(["paid", to], paid(env, to) + 1);
  return to;
}

test("a call with a W address in its argument, footprint, result and diagnostics lands", async () => {
  const { sb, contractId, options, untilSent } = await setUp(pay);
  expect(await runCli(["check"], options)).toMatchObject({ code: 0 });
  const { submissions } = await untilSent();
  const { sequence } = await sb.closeLedger();
  await submissions().toMatchObject({ items: [{ status: "succeeded", ledger: sequence, latencyLedgers: 1 }] });
  expect(await sb.view(contractId, "paid", [W])).toBe(1);
});

test("it is known by its hash inside a stranger's fee bump", async () => {
  const { sb, untilSent } = await setUp(pay);
  sb.node.faults = { dropTransactions: true };
  const { submissions } = await untilSent();
  const { networkPassphrase } = sb;
  const sent = sb.node.requests.find(({ method }) => method === "sendTransaction").params.transaction;
  const stranger = sb.createAccount();
  const inner = TransactionBuilder.fromXdr(sent, networkPassphrase);
  const bump = TransactionBuilder.buildFeeBumpTransaction(stranger, "500", inner, networkPassphrase);
  bump.sign(stranger);
  const { hash } = await sb.confirm(await sb.submit(bump));
  await submissions().toMatchObject({ items: [{ status: "succeeded", hash, feeCharged: 0 }] });
});

test("when it fails in its ledger, the contract's error is told", async () => {
  const { sb, untilSent } = await setUp((env, to) => {
    if (env.ledger.sequence > sb.latest.sequence) throw new ContractError(4);
    return pay(env, to);
  });
  const { daemon } = await untilSent();
  await sb.closeLedger();
  await eventually(() => daemon.output.stderr).toContain("invokeHostFunctionTrapped, Error(Contract, #4)");
});
