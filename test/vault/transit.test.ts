import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { Keypair, StrKey } from "@stellar/stellar-sdk";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { openSigner } from "../../src/submit/signers/open-signer.js";
import { signerSchema } from "../../src/submit/signers/signer-schema.js";
import { channelKeys } from "../../src/workers/channels/channel-keys.js";
import { MIDNIGHT, testCrowd } from "../support/crowd.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { tempDir } from "../support/temp-dir.js";
import { ROOT_TOKEN, startVault } from "./server.js";

const mount = "team/transit";
const hash = Buffer.alloc(32, 5);
let vault: Awaited<ReturnType<typeof startVault>>;

beforeAll(async () => {
  vault = await startVault();
  await vault.api(`sys/mounts/${mount}`, { type: "transit" });
});
afterAll(() => vault?.stop());

/** A new key, with a token that has the manual's policy and no more. */
async function newKey(options = {}) {
  const key = randomUUID();
  await vault.api(`${mount}/keys/${key}`, { type: "ed25519", ...options });
  const rules = [
    `path "${mount}/keys/${key}" { capabilities = ["read"] }`,
    `path "${mount}/sign/${key}" { capabilities = ["update"] }`,
  ];
  const newToken = async (allowed = rules) => {
    const policy = randomUUID();
    await vault.api(`sys/policies/acl/${policy}`, { policy: allowed.join("\n") });
    return (await vault.api("auth/token/create", { policies: [policy], no_default_policy: true })).auth.client_token;
  };
  const accountOf = async (version: number) => {
    const { keys } = (await vault.api(`${mount}/keys/${key}`)).data;
    return StrKey.encodeEd25519PublicKey(Buffer.from(keys[version].public_key, "base64"));
  };
  const settings = { url: vault.url, mount, key, token: await newToken() };
  const open = (changes = {}, more = {}, env = {}) =>
    openSigner(
      { passphrase: "A", signer: signerSchema.parse({ vault: { ...settings, ...changes }, ...more }) },
      { env },
    );
  return { key, rules, settings, newToken, accountOf, open };
}

const signs = async (signer, account: string) =>
  Keypair.fromPublicKey(account).verify(hash, await signer.signHash(hash));

test("a rotation changes no operator, before or after a restart, and a new version can be chosen", async () => {
  const { key, open, accountOf } = await newKey();
  const before = await open();
  await vault.api(`${mount}/keys/${key}/rotate`, {});
  const [first, second] = [await accountOf(1), await accountOf(2)];
  expect(await signs(before, first)).toBe(true);
  expect(await signs(await open(), first)).toBe(true);
  expect(await signs(await open({}, { account: second }), second)).toBe(true);
  await expect(open({}, { account: Keypair.random().publicKey() })).rejects.toThrow(`its key is ${first}`);
  await vault.api(`${mount}/keys/${key}/config`, { min_encryption_version: 2 });
  await expect(before.signHash(hash)).rejects.toThrow("no longer signs with the operator's version");
});

test("a token that is replaced in its file is used at once", async () => {
  const { open, settings, newToken, accountOf } = await newKey();
  const file = join(tempDir(), "token");
  writeFileSync(file, `${settings.token}\n`);
  const signer = await open({ token: { file } });
  await vault.api("auth/token/revoke", { token: settings.token });
  await expect(signer.signHash(hash)).rejects.toThrow("does not know the token");
  writeFileSync(file, await newToken());
  expect(await signs(signer, await accountOf(1))).toBe(true);
});

test("each mistake has its cause", async () => {
  const { open, rules, newToken, settings, accountOf } = await newKey();
  await expect(open({ token: undefined })).rejects.toThrow("wants a token");
  expect((await open({ token: undefined }, {}, { VAULT_TOKEN: settings.token })).publicKey).toBe(await accountOf(1));
  await expect(open({ token: ROOT_TOKEN, key: "none" })).rejects.toThrow("no such key");
  await expect(open({ token: ROOT_TOKEN, mount: "none" })).rejects.toThrow("no such key, mount");
  await expect((await open({ token: await newToken([rules[0]]) })).probe()).rejects.toThrow("refuses the token");
  for (const options of [{ type: "aes256-gcm96" }, { type: "ecdsa-p256" }, { derived: true }]) {
    await expect((await newKey(options)).open()).rejects.toThrow("must be of type ed25519, and not derived");
  }
});

test("a key has the same channels in Vault as outside it", async () => {
  const { key, open } = await newKey({ exportable: true });
  const exported = Buffer.from((await vault.api(`${mount}/export/signing-key/${key}`)).data.keys[1], "base64");
  const env = { SIDEREAL_OPERATOR_SECRET: Keypair.fromRawEd25519Seed(exported.subarray(0, 32)).secret() };
  const addresses = async (signer) => (await channelKeys(await signer)).map((each) => each.publicKey());
  expect(await addresses(open())).toEqual(await addresses(openSigner({ passphrase: "A" }, { env })));
});

test("a daemon that starts while Vault is sealed keeps its workers, and fires them once it is unsealed", async () => {
  const { settings, accountOf } = await newKey();
  const { sandbox, target, config, database, start, workersOf, advancing, channels, notices } = await testCrowd();
  const operator = await accountOf(1);
  sandbox.fund(operator);
  await sandbox.closeLedger();
  const lines = [];
  const log = (...entry) => void lines.push(inspect(entry, { depth: 10 }));
  const networks = localNetwork(sandbox, { signer: { vault: settings }, anchor: true });
  const run = (workers = workersOf(12, { operator })) =>
    start({ networks, workers, leaseMs: 500 }, { env: {}, logger: { debug: log, info: log, warn: log, error: log } });
  const first = await run();
  await advancing(first, channels).toHaveLength(1);
  await first.stop();
  const revisions = () => new SqlWorkerStore(database).revisions("job-0");
  const registered = await revisions();

  await vault.seal();
  onTestFinished(() => vault.unseal());
  await expect(run([])).rejects.toThrow("networks.local.signer: Vault is sealed");
  const second = await run();
  await sandbox.closeLedger({ seconds: MIDNIGHT - sandbox.latest.closeTime });
  const told = async () => (await notices("operator.signer")).map(({ type }) => type);
  await eventually(told).toEqual(["operator.signer_down"]);
  expect(second.problems()).toEqual(["local: Vault is sealed"]);
  await vault.unseal();
  await advancing(second, () => sandbox.view(target, "total")).toBe(12);
  await eventually(told).toEqual(["operator.signer_down", "operator.signer_recovered"]);
  expect([registered.length, await revisions()]).toEqual([1, registered]);

  await second.stop();
  const folder = dirname(config.store);
  const kept = [...lines, ...readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"))].join();
  expect([kept.includes("Vault is sealed"), kept.includes(settings.token)]).toEqual([true, false]);
});
