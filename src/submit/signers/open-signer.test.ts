import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { inspect } from "node:util";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../../test/support/daemon.js";
import { signingCommand } from "../../../test/support/signers.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { openSigner, optionalSigner } from "./open-signer.js";
import { signerSchema } from "./signer-schema.js";

const key = Keypair.random();
const [seed, account] = [key.secret(), key.publicKey()];
const hash = Buffer.alloc(32, 9);
const open = (signer, options = {}) => openSigner({ passphrase: "A", signer: signerSchema.parse(signer) }, options);
const errorOf = (work) =>
  work.then(
    () => "none",
    (error) => inspect(error, { depth: null, showHidden: true }),
  );
const shell = (script: string, ...args: string[]) => ["/bin/sh", "-c", script, "sh", ...args];

function saved(content) {
  const file = join(tempDir(), "operator key");
  writeFileSync(file, content);
  return file;
}

test.each([
  ["no line end", seed],
  ["CRLF and spaces", `  ${seed} \t\r\n\r\n`],
  ["a byte order mark", `\ufeff${seed}\n`],
  ["UTF-16", Buffer.from(`\ufeff${seed}\r\n`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${seed}\r\n`, "utf16le").swap16()],
])("a key file with %s is read", async (_name, content) => {
  expect((await open({ file: saved(content) })).publicKey).toBe(account);
});

test("a bad key file is named, and not quoted", async () => {
  const error = await errorOf(open({ file: saved(`KEY=${seed}`) }));
  expect(error).toMatch(/operator key is not a valid secret key[^]*stellar keys secret/);
  expect(error).not.toContain(seed.slice(0, 10));
  await expect(open({ file: saved("\n") })).rejects.toThrow("is empty");
  await expect(open({ file: saved("x".repeat(20_000)) })).rejects.toThrow("larger than 16 KiB");
  await expect(open({ file: tempDir() })).rejects.toThrow("is a folder");
  await expect(open({ file: join(tempDir(), "none") })).rejects.toThrow("does not exist");
});

test("a signer that is named never falls back on the usual variable", async () => {
  const env = { SIDEREAL_OPERATOR_SECRET: Keypair.random().secret(), MINE: seed };
  expect((await open({ env: "MINE" }, { env })).publicKey).toBe(account);
  await expect(optionalSigner({ passphrase: "A", signer: { env: "NONE" } }, { env })).rejects.toThrow(
    "NONE is not set",
  );
  expect(await optionalSigner({ passphrase: "A" }, { env: {} })).toBeUndefined();
});

test.each([
  [{}, "exactly one of"],
  [{ env: "A", file: "b" }, "exactly one of"],
  [{ command: [] }, "must begin with a program"],
  [{ file: "a", passEnv: [] }, "goes only with command"],
  [{ vault: { url: "https://a:b@vault.example.com", key: "k" } }, "no user"],
  [{ vault: { url: "https://vault.example.com", key: "../k" } }, "name of a transit key"],
  [{ vault: { url: "https://vault.example.com", key: "k", mount: "a/../sys" } }, "names joined by /"],
])("the signer %j is refused", (signer, message) => {
  expect(signerSchema.safeParse(signer).error?.message).toContain(message);
});

test("a command gets its arguments as they are, and only the variables that are passed", async () => {
  const { command, log } = signingCommand(key);
  const text = "$(echo a); `b` *";
  const env = { HOME: "/home/k", PIN: "1", VAULT_TOKEN: "t", TESTNET_KEY: seed, SIDEREAL_OPERATOR_SECRET: seed };
  const signer = await open({ command: [...command, text], passEnv: ["PIN"] }, { env });
  expect(Buffer.from(await signer.signHash(hash))).toEqual(Buffer.from(key.sign(hash)));
  const seen = { HOME: "/home/k", PIN: "1", SIDEREAL_NETWORK_PASSPHRASE: "A" };
  expect(
    readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { args: [text, "public-key"], env: seen },
    { args: [text, "sign"], env: seen },
  ]);
});

test.each(["hex", "base64", "base64url"] as const)("a signature in %s, over several lines, is taken", async (form) => {
  const text = Buffer.from(key.sign(hash)).toString(form).replace(/.{60}/g, "$&\r\n");
  const signer = await open({ command: shell('[ "$3" = sign ] && echo "$2" || echo "$1"', account, text) });
  expect(key.verify(hash, await signer.signHash(hash))).toBe(true);
});

test.each([
  ['echo "$1"', "must print 64 bytes"],
  ['echo "$1"; echo "$1" >&2; exit 3', "exited with 3 for sign"],
  ['while :; do echo "$1"; done', "more than 4 KiB"],
])("the output of `%s` is in no error", async (script, cause) => {
  const signer = await open({ command: shell(script, seed), account });
  const error = await errorOf(signer.signHash(hash));
  expect(error).toContain(cause);
  expect(`${error} ${signer.problem} ${inspect(signer, { depth: null })}`).not.toContain(seed.slice(0, 10));
});

test("a command that hangs is ended with its children", async () => {
  const file = join(tempDir(), "pid");
  const command = shell('sleep 60 & echo $! >"$1"; wait', file);
  await expect(open({ command, timeoutMs: 1000 })).rejects.toThrow("did not answer within 1000 ms");
  const stat = `/proc/${readFileSync(file, "utf8").trim()}/stat`;
  // A container may have no init to reap it.
  await eventually(() => !existsSync(stat) || / Z /.test(readFileSync(stat, "utf8"))).toBe(true);
});

test("a missing program and another account are mistakes, even where the account is known", async () => {
  await expect(open({ command: [join(tempDir(), "none")], account })).rejects.toThrow("cannot be started: ENOENT");
  await expect(open({ command: signingCommand(Keypair.random()).command, account })).rejects.toThrow(
    "and its key is G",
  );
});

test.each([
  [500, "answered with HTTP 500"],
  [307, "redirects"],
  [200, "not that of a transit engine"],
])("a server that echoes the token with status %d is neither quoted nor followed", async (status, cause) => {
  const paths = [];
  const server = createServer(({ url, headers }, response) => {
    paths.push([url, headers["x-vault-namespace"]]);
    response.writeHead(status, { location: "/elsewhere" }).end(JSON.stringify({ errors: [headers["x-vault-token"]] }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1/`;
  const error = await errorOf(open({ vault: { url, key: "k", token: "hvs.token", mount: "a/b/", namespace: "team" } }));
  expect(error).toContain(cause);
  expect(error).not.toContain("hvs.token");
  expect(paths).toEqual([["/v1/a/b/keys/k", "team"]]);
});
