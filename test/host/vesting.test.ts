import { readFile } from "node:fs/promises";
import { nativeToScVal, Operation, scValToNative, TransactionBuilder } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/app/config/load-config.js";
import { startWasmHost } from "../../src/sandbox/index.js";
import { address, i128, struct, vec } from "../../src/sandbox/ledger/values.js";
import { buildCrate } from "../../src/sandbox/wasm/cargo.js";
import { mortalRunner } from "../support/crashing.js";
import { Fleet } from "../support/fleet.js";
import { latestItems } from "../support/found-calls.js";
import { testSandbox } from "../support/sandbox.js";
import "./real-host.js";

const vesting = await readFile(await buildCrate({ directory: "contracts/vesting", name: "vesting", kind: "contract" }));
const UNIT = 10_000_000n;

test("under vesting.yaml, two replicas that keep crashing claim for each of 50 accounts exactly once", async () => {
  const sb = await testSandbox({ host: await startWasmHost() });
  const fleet = new Fleet(sb);
  onTestFinished(() => fleet.stop());
  const [funder, key, ...channelKeys] = Array.from({ length: 6 }, () => sb.createAccount());
  const accounts = Array.from({ length: 50 }, () => sb.createAccount().publicKey());
  const signer = { ed25519PublicKey: key.publicKey(), weight: 1 };
  for (const channel of channelKeys) await sb.send(channel, [Operation.setOptions({ signer })]);
  // Thirty unlock together, and then one in each ledger.
  const grants = accounts.map((account, index) => {
    const unlocksAt = sb.latest.closeTime + 30 + 5 * Math.max(0, index - 29);
    const unlocks_at = nativeToScVal(unlocksAt, { type: "u64" });
    return struct({ account: address(account), amount: i128(UNIT * BigInt(index + 1)), unlocks_at });
  });
  const id = await sb.deployWasm(funder, vesting, [
    address(funder.publicKey()),
    address(sb.deployAsset()),
    vec(...grants),
  ]);
  const before = accounts.map((account) => sb.balance(account));

  const { workers } = await loadConfig("examples/vesting.yaml", { env: { OPERATOR: key.publicKey(), VESTING: id } });
  // The real host answers from another process, so the fleet alone cannot tell when its runners are idle.
  const requests = new Set();
  const fetch = (url, init) => {
    const answer = sb.node.fetch(url, init).finally(() => requests.delete(answer));
    requests.add(answer);
    return answer;
  };
  const channels = channelKeys.map((channel) => channel.publicKey());
  const options = { key, database: await fleet.database(), node: { url: sb.node.url, fetch }, channels };
  const deaths: string[] = [];
  let born = 0;
  const start = () => mortalRunner(fleet, options, [{ ...workers[0], network: "local" }], 25 + ((born++ * 37) % 131));
  const replicas = [await start(), await start()];

  const claimed: string[] = [];
  // It goes on for longer than a transaction lives, so that a repeat would land.
  for (let ledger = 0, calm = 0; ledger < 400 && calm < 30; ledger++) {
    do {
      await Promise.allSettled(requests);
      await fleet.quiet();
    } while (requests.size > 0);
    await fleet.advance();
    for (const { envelopeXdr } of await latestItems(sb)) {
      const envelope = TransactionBuilder.fromXdr(envelopeXdr, sb.networkPassphrase);
      const [{ func }] = (envelope.innerTransaction ?? envelope).operations;
      claimed.push(scValToNative(func.invokeContract.args[0]));
    }
    calm = claimed.length < accounts.length ? 0 : calm + 1;
    for (const [index, { diedAt, stop }] of replicas.entries()) {
      if (!diedAt) continue;
      deaths.push(diedAt);
      await stop();
      replicas[index] = await start();
    }
  }

  expect(claimed.toSorted()).toEqual(accounts.toSorted());
  const paid = accounts.map((account, index) => sb.balance(account) - before[index]);
  expect(paid).toEqual(accounts.map((_, index) => UNIT * BigInt(index + 1)));
  expect(deaths.length).toBeGreaterThan(20);
  // A repeat would have shown: the contract accepts one.
  expect(await sb.call(funder, id, "claim", [accounts[0]])).toBe(0n);
}, 180_000);
