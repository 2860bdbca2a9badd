import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { StrKey } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { fireWithSigner, recipeScene } from "../guides/fire/scene.js";
import { recipe } from "../support/recipes.js";
import { ROOT_TOKEN, startVault } from "./server.js";

test("the manual's commands make a key and a policy with which its config signs the calls", async () => {
  const vault = await startVault();
  onTestFinished(() => vault.stop());
  const { blocks, configFile } = recipe("docs/fire/signers.md", "Keep the key in Vault");
  const file = configFile();
  const program = process.env.SIDEREAL_TEST_VAULT;
  const PATH = program ? dirname(program) + delimiter + process.env.PATH : process.env.PATH;
  const env = { PATH, HOME: dirname(file), VAULT_ADDR: vault.url, VAULT_TOKEN: ROOT_TOKEN, CHECKPOINT_DISABLE: "1" };
  execFileSync("sh", ["-ec", blocks("sh")[0]], { env });

  const { auth } = await vault.api("auth/token/create", { policies: ["sidereal"], no_default_policy: true });
  const tokenFile = join(dirname(file), "token");
  writeFileSync(tokenFile, auth.client_token);
  const config = readFileSync(file, "utf8").replace(/https:[^"]+/, vault.url);
  writeFileSync(file, config.replace("/run/vault/token", tokenFile));

  const { keys } = (await vault.api("transit/keys/operator")).data;
  const account = StrKey.encodeEd25519PublicKey(Buffer.from(keys[1].public_key, "base64"));
  expect(await fireWithSigner(await recipeScene(), file)).toBe(account);
});
