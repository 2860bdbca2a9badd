import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Keypair } from "@stellar/stellar-sdk";
import { tempDir } from "./temp-dir.js";

/** A Signer that runs `before` ahead of each signature, and lists the hashes that it was asked for. */
export function testSigner(key: Keypair) {
  const signer = {
    publicKey: key.publicKey(),
    asked: [] as string[],
    before: (_signal: AbortSignal): unknown => undefined,
    async signHash(hash: Uint8Array, signal: AbortSignal) {
      signer.asked.push(Buffer.from(hash).toString("hex"));
      await signer.before(signal);
      return key.sign(Buffer.from(hash));
    },
  };
  return signer;
}

/** A command that signs with OpenSSL's Ed25519 through Node, and notes each request in `log`. */
export function signingCommand(key: Keypair) {
  const folder = tempDir();
  const [script, log] = [join(folder, "sign.cjs"), join(folder, "requests.jsonl")];
  const pkcs8 = `302e020100300506032b657004220420${Buffer.from(key.rawSecretKey()).toString("hex")}`;
  writeFileSync(log, "");
  writeFileSync(
    script,
    `const fs = require("node:fs"), args = process.argv.slice(2);
    fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify({ args, env: process.env }) + "\\n");
    const key = { key: Buffer.from("${pkcs8}", "hex"), format: "der", type: "pkcs8" };
    const sign = () => require("node:crypto").sign(null, Buffer.from(fs.readFileSync(0, "utf8").trim(), "hex"), key);
    console.log(args.at(-1) === "sign" ? sign().toString("base64") : "${key.publicKey()}");`,
  );
  return { command: [process.execPath, script], log };
}
