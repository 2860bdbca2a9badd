import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair, Operation, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { runCli } from "../../../test/support/cli.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { testSubmitter } from "../../../test/support/submitter.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { checkAccounts, createChannels, mergeChannels } from "./channels.js";

async function accountsOf(changes: AsyncIterable<{ account: string }>) {
  const accounts = [];
  for await (const { account } of changes) accounts.push(account);
  return accounts;
}

const announce = () => {};

test("channels are announced before they are sent, answer to the operator's key alone, and merge back", async () => {
  const { sb, node, client, signer, tip } = await testSubmitter();
  const before = sb.balance(signer.publicKey);
  const announced: [string[], number][] = [];
  const record = (ids: string[]) => announced.push([ids, node.count("sendTransaction")]);
  const accounts = await accountsOf(createChannels({ client, signer, tip, count: 20, announce: record }));
  expect(announced).toEqual([
    [accounts.slice(0, 19), 0],
    [accounts.slice(19), 1],
  ]);
  const accountId = Keypair.fromPublicKey(accounts[0]).xdrAccountId();
  const { entries } = await client.getLedgerEntries([
    xdr.LedgerKey.account(new xdr.LedgerKeyAccount({ accountId })).toXdr("base64"),
  ]);
  expect(xdr.LedgerEntryData.fromXdr(entries[0].xdr, "base64").toJson()).toMatchObject({
    account: { balance: "20000000", thresholds: "00000000", signers: [{ key: signer.publicKey, weight: 1 }] },
  });

  expect(await accountsOf(mergeChannels({ client, signer, tip, accounts }))).toEqual(accounts);
  expect(before - sb.balance(signer.publicKey)).toBe(60n * 100n);
  expect(await accountsOf(mergeChannels({ client, signer, tip, accounts }))).toEqual([]);
});

test("many workers land in one ledger as the operator, sharing their reads, and the operator pays for a dry channel", async () => {
  const { sb, node, client, signer, tip, submitter, worker, journal, journalled, decode } = await testSubmitter();
  const funded = await accountsOf(createChannels({ client, signer, tip, count: 11, announce }));
  const dry = await accountsOf(
    createChannels({ client, signer, tip, count: 1, balanceStroops: 15_000_000n, announce }),
  );
  const reads = () => ["getFeeStats", "getLedgerEntries", "getHealth"].map((method) => node.count(method));
  const [before, ledger] = [reads(), sb.latest.sequence + 1];

  const fire = (sourceAccount: string) =>
    submitter.submit(worker({ functionName: "bump" }), [xdr.ScVal.scvString(sourceAccount)], {
      sourceAccount,
      journal,
    });
  expect(await Promise.all([...funded, ...dry].map(fire))).toMatchObject(
    Array(12).fill({ status: "submitted", ledger }),
  );
  expect(reads().map((count, index) => count - before[index])).toEqual([1, 2, 1]);
  for (const { envelopeXdr, sourceAccount } of journalled) {
    const { operations, feeSource } = decode(envelopeXdr);
    expect([operations[0].source, feeSource]).toEqual([
      signer.publicKey,
      sourceAccount === dry[0] ? signer.publicKey : undefined,
    ]);
  }
});

test("an account is usable only if the operator's key is enough, and is merged only if nobody else can sign", async () => {
  const { sb, client, signer, tip } = await testSubmitter();
  const [shared, strict, foreign] = [sb.createAccount(), sb.createAccount(), sb.createAccount()];
  const added = { ed25519PublicKey: signer.publicKey, weight: 1 };
  await sb.send(shared, [Operation.setOptions({ signer: added })]);
  await sb.confirm(await sb.send(strict, [Operation.setOptions({ signer: added, lowThreshold: 2 })]));
  const ids = [shared, strict, foreign, Keypair.random()].map((key) => key.publicKey());
  expect((await checkAccounts(client, signer.publicKey, ids)).map(({ problem }) => problem)).toEqual([
    null,
    `The operator's key has weight 1 on ${ids[1]}, which asks for 2`,
    `The account ${ids[2]} does not list the operator's key as a signer`,
    `The account ${ids[3]} does not exist on this network`,
  ]);
  for (const account of [ids[0], signer.publicKey]) {
    await expect(accountsOf(mergeChannels({ client, signer, tip, accounts: [account] }))).rejects.toThrow(
      "is not a channel",
    );
  }
});

test.each([
  [{ count: 0 }, "from 1 to 1000"],
  [{ count: 1, balanceStroops: 14_999_999n }, "at least 1.5"],
  [{ count: 2, balanceStroops: 50_000_000_000n }, "the operator can spend 9,999 XLM"],
])("nothing is created for %o", async (options, message) => {
  const { client, signer } = await testSubmitter();
  await expect(accountsOf(createChannels({ client, signer, announce, ...options }))).rejects.toThrow(message);
});

test("the command creates, lists and merges the config's channels, and never prints a secret", async () => {
  const sb = await testSandbox({ ledgerMs: 100 });
  const operator = sb.createAccount();
  const cwd = tempDir();
  const configure = (channels: string[]) => {
    const local = { passphrase: sb.networkPassphrase, rpc: [{ name: "sandbox", url: sb.url }], channels };
    writeFileSync(join(cwd, "sidereal.yaml"), JSON.stringify({ networks: { local } }));
  };
  const run = async (args: string[], secret = operator.secret()) => {
    const { code, stdout, stderr } = await runCli(["channels", ...args], {
      cwd,
      env: { SIDEREAL_OPERATOR_SECRET: secret },
    });
    expect(stdout + stderr).not.toContain(operator.secret().slice(0, 8));
    return {
      code,
      stderr,
      records: stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    };
  };

  configure([]);
  const created = await run(["create", "--count", "2", "--balance", "2.5"]);
  const accounts = created.records.map(({ account }) => account);
  expect(accounts.map((account) => sb.balance(account))).toEqual([25_000_000n, 25_000_000n]);
  expect(created.stderr).toContain(accounts[1]);

  configure(accounts);
  expect(await run(["merge", accounts[0]])).toMatchObject({
    code: 0,
    records: [{ account: accounts[0], balance: "25000000" }],
  });
  const [listed, mistyped] = await Promise.all([
    run(["list", "--operator", operator.publicKey()], ""),
    run(["create", "--count", operator.secret()]),
  ]);
  expect(listed).toMatchObject({ code: 1, records: [{ balance: null }, { account: accounts[1], problem: null }] });
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining("holds a secret key") });
});
