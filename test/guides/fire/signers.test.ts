import { spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { StrKey } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { recipe } from "../../support/recipes.js";
import { fireWithSigner, recipeScene } from "./scene.js";

const PAGE = "docs/fire/signers.md";
const hasScriptTools = spawnSync("sh", ["-c", "basenc --version && openssl version | grep 'OpenSSL 3'"]).status === 0;

test("a key in a file beside the config signs the calls", async () => {
  const scene = await recipeScene();
  const file = recipe(PAGE, "Keep the key in a file").configFile();
  writeFileSync(join(dirname(file), "operator.key"), `${scene.key.secret()}\n`);
  expect(await fireWithSigner(scene, file)).toBe(scene.operator);
});

test.skipIf(!hasScriptTools)("the OpenSSL script signs the calls", async () => {
  const scene = await recipeScene();
  const { configFile, blocks } = recipe(PAGE, "Sign with a KMS or an HSM");
  const file = configFile();
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const account = StrKey.encodeEd25519PublicKey(Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"));
  writeFileSync(join(dirname(file), "sign.sh"), blocks("sh")[0], { mode: 0o700 });
  writeFileSync(join(dirname(file), "operator.pem"), privateKey.export({ format: "pem", type: "pkcs8" }));
  writeFileSync(join(dirname(file), "operator.pem.account"), account);
  expect(await fireWithSigner(scene, file)).toBe(account);
});
