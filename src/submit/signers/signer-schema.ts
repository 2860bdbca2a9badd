import { resolve } from "node:path";
import { StrKey } from "@stellar/stellar-sdk";
import { z } from "zod";
import { SIGNER_TIMEOUT_MS } from "./signer-request.js";

const KINDS = ["env", "file", "vault", "command"] as const;
/** The other settings, each with the kinds that have it. */
const EXTRAS = {
  account: ["vault", "command"],
  timeoutMs: ["vault", "command"],
  passEnv: ["command"],
  directory: ["command"],
} as const;

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, without ${ }");
const argument = z.string().refine((text) => !text.includes("\0"), "cannot hold a NUL character");
const path = argument.min(1);
/** No part can be `..`, so it cannot lead to another of Vault's endpoints. */
const vaultPath = z.string().regex(/^\w[\w.-]*(\/\w[\w.-]*)*\/?$/, "must be names joined by /, such as team/transit");

function isBare(text: string): boolean {
  const url = URL.parse(text);
  return !url || !(url.username || url.password || url.search || url.hash);
}

const vaultSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
    .refine(isBare, "must have no user, password or query")
    .describe("Vault's address. Redirects are not followed. Over `http://` the token travels unencrypted"),
  key: z
    .string()
    .regex(/^\w[\w.-]*$/, "must be the name of a transit key. Its engine's path goes in mount")
    .describe("The name of an `ed25519` transit key"),
  token: z
    .union([
      z.string().min(1),
      z.strictObject({ file: path.describe("A file with the token, read again for every request") }),
    ])
    .optional()
    .describe("By default `VAULT_TOKEN`. With no token, a Vault proxy must add its own"),
  mount: vaultPath.default("transit").describe("The transit engine's path"),
  namespace: vaultPath.optional().describe("Sent as `X-Vault-Namespace`"),
});

/** Says where a network's key is. It cannot hold the key. */
export const signerSchema = z
  .strictObject({
    env: variable.optional().describe("The variable that holds the secret key. Write its name without `${ }`"),
    file: path.optional().describe("A file that holds the secret key, read at the start"),
    vault: vaultSchema.optional().describe("Signs in HashiCorp Vault, which the key never leaves"),
    command: z
      .array(argument)
      .refine(([program]) => Boolean(program), "must begin with a program")
      .optional()
      .describe("A program of yours that signs, and its arguments"),
    account: z
      .string()
      .refine((text) => StrKey.isValidEd25519PublicKey(text), "must be an account, G…")
      .optional()
      .describe(
        "With `vault` or `command`: the key's account, so that even a first start needs no answer from the signer. By default a `run` worker's `operator`",
      ),
    timeoutMs: z.int().min(SIGNER_TIMEOUT_MS.least).max(SIGNER_TIMEOUT_MS.most).optional().meta({
      description: "With `vault` or `command`: how long one request may take",
      default: SIGNER_TIMEOUT_MS.usual,
    }),
    passEnv: z.array(variable).optional().describe("The daemon's variables that `command` may see"),
    directory: path.optional().describe("Where `command` runs, by default the config's folder"),
  })
  .superRefine((signer, context) => {
    if (KINDS.filter((kind) => signer[kind] !== undefined).length !== 1) {
      return context.addIssue({ code: "custom", message: `must have exactly one of ${KINDS.join(", ")}` });
    }
    for (const [name, kinds] of Object.entries(EXTRAS)) {
      if (Reflect.get(signer, name) === undefined || kinds.some((kind) => signer[kind])) continue;
      context.addIssue({ code: "custom", path: [name], message: `goes only with ${kinds.join(" or ")}` });
    }
  });

export type SignerConfig = z.output<typeof signerSchema>;
export type VaultConfig = z.output<typeof vaultSchema>;

/** The same signer, with its paths taken from a folder. */
export function signerIn(folder: string, signer: SignerConfig): SignerConfig {
  const { file, vault, command, directory = "." } = signer;
  if (file) return { ...signer, file: resolve(folder, file) };
  if (command) return { ...signer, directory: resolve(folder, directory) };
  if (typeof vault?.token !== "object") return signer;
  return { ...signer, vault: { ...vault, token: { file: resolve(folder, vault.token.file) } } };
}
