import { StrKey } from "@stellar/stellar-sdk";
import { z } from "zod";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import { outboundFetch } from "../../base/http/outbound-fetch.js";
import type { Environment, RemoteKey } from "./remote-key.js";
import { readSecretFile } from "./secret-file.js";
import { kindOf, SignerError } from "./signer-request.js";
import type { VaultConfig } from "./signer-schema.js";

/** Room for a key with thousands of versions. */
const MAX_ANSWER_BYTES = 1024 * 1024;

const keySchema = z.object({
  type: z.string(),
  derived: z.boolean().optional(),
  keys: z.record(z.string(), z.unknown()),
});
const versionSchema = z.object({ public_key: z.base64().length(44) });
const signatureSchema = z.object({ signature: z.string().regex(/^vault:v\d+:/) });

/** Vault's words are only recognised, never quoted: whatever stands in front of it may echo the token. */
function refusalOf(status: number, text: string): string {
  if (/is sealed/i.test(text)) return "is sealed";
  if (/invalid token/i.test(text)) return "does not know the token, which may have expired";
  if (/minimum encryption key version/i.test(text)) return "no longer signs with the operator's version of the key";
  if (status === 401 || status === 403) return "refuses the token, which needs to read the key and to sign with it";
  if (status === 404 || /key not found/i.test(text)) return "has no such key, mount or namespace";
  if (status >= 300 && status < 400) return "redirects, and the token goes only to the configured url";
  return `answered with HTTP ${status}`;
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES) throw new SignerError("Vault's answer is larger than 1 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function dataIn(text: string): unknown {
  try {
    return JSON.parse(text).data;
  } catch {
    return undefined;
  }
}

/**
 * An ed25519 key in HashiCorp Vault's transit engine. Each version of it is another Stellar account, so every request
 * names the operator's version, and a rotation changes nothing.
 */
export class VaultKey implements RemoteKey {
  /** By account, oldest first. */
  private versions = new Map<string, number>();
  readonly #config: VaultConfig;
  readonly #env: Environment;

  constructor(config: VaultConfig, env: Environment) {
    this.#config = config;
    this.#env = env;
  }

  async account(wanted: string | undefined, signal: AbortSignal): Promise<string> {
    const { type, derived, keys } = await this.request("keys", keySchema, signal);
    if (type !== "ed25519" || derived) {
      throw new InputError(
        "invalid_signer",
        `Vault's key ${this.#config.key} must be of type ed25519, and not derived`,
      );
    }
    this.versions = new Map();
    // Keys that are whole numbers come in ascending order.
    for (const [version, entry] of Object.entries(keys)) {
      const bytes = Buffer.from(versionSchema.safeParse(entry).data?.public_key ?? "", "base64");
      if (bytes.length === 32) this.versions.set(StrKey.encodeEd25519PublicKey(bytes), Number(version));
    }
    const [oldest] = this.versions.keys();
    if (oldest === undefined) throw new SignerError(`Vault shows no public key for ${this.#config.key}`);
    return wanted !== undefined && this.versions.has(wanted) ? wanted : oldest;
  }

  async sign(account: string, hash: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    if (!this.versions.has(account)) await this.account(account, signal);
    const version = this.versions.get(account);
    if (version === undefined) throw new SignerError(`No version of Vault's key ${this.#config.key} is ${account}`);
    const body = { input: Buffer.from(hash).toString("base64"), key_version: version };
    const { signature } = await this.request("sign", signatureSchema, signal, body);
    return Buffer.from(signature.slice(signature.lastIndexOf(":") + 1), "base64");
  }

  /** A file is read for every request, since an agent replaces the token in it. */
  private async token(): Promise<string | undefined> {
    const { token = this.#env.VAULT_TOKEN } = this.#config;
    const notYet = (error: unknown): never => {
      throw new SignerError(messageOf(error));
    };
    const text = typeof token === "object" ? await readSecretFile(token.file, "token").catch(notYet) : token?.trim();
    if (text && !/^[!-~]+$/.test(text)) throw new SignerError("Vault's token must be one word of printable ASCII");
    return text;
  }

  private async request<T>(endpoint: string, schema: z.ZodType<T>, signal: AbortSignal, body?: object): Promise<T> {
    const { url, mount, key, namespace } = this.#config;
    const address = `${url.replace(/\/(v1\/?)?$/, "")}/v1/${mount.replace(/\/$/, "")}/${endpoint}/${key}`;
    const headers = new Headers({ "x-vault-request": "true" });
    const token = await this.token();
    if (token) headers.set("x-vault-token", token);
    if (namespace) headers.set("x-vault-namespace", namespace);
    const sending = body && { method: "POST", body: JSON.stringify(body) };
    try {
      const response = await outboundFetch(address, { ...sending, headers, signal, redirect: "manual" });
      const text = await textOf(response);
      if (response.status === 403 && !token) throw new SignerError("Vault wants a token: give one, or set VAULT_TOKEN");
      if (!response.ok) throw new SignerError(`Vault ${refusalOf(response.status, text)}`);
      const { data } = schema.safeParse(dataIn(text));
      if (!data) throw new SignerError("The answer at Vault's url is not that of a transit engine");
      return data;
    } catch (error) {
      throw error instanceof SiderealError ? error : new SignerError(`Vault cannot be reached: ${kindOf(error)}`);
    }
  }
}
