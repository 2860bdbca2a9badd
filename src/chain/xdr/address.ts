import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { InputError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { RecentTexts } from "./recent-texts.js";
import { decodeStrKey, encodeStrKey } from "./strkey.js";
import type { AddressFormat } from "./value.js";

/** `byte` is the ScAddress arm. */
const kinds = {
  account: { byte: 0, letter: "G", size: 32, characters: 56 },
  contract: { byte: 1, letter: "C", size: 32, characters: 56 },
  muxed: { byte: 2, letter: "M", size: 40, characters: 69 },
  claimableBalance: { byte: 3, letter: "B", size: 33, characters: 58 },
  liquidityPool: { byte: 4, letter: "L", size: 32, characters: 56 },
  muxedContract: { byte: 5, letter: "W", size: 40, characters: 69 },
} as const;

export type AddressKind = keyof typeof kinds;

const kindByLetter = new Map<string, AddressKind>(
  (Object.keys(kinds) as AddressKind[]).map((kind) => [kinds[kind].letter, kind]),
);

/** What each kind of muxed address adds an id to. */
const baseKinds = new Map<AddressKind | undefined, AddressKind>([
  ["muxed", "account"],
  ["muxedContract", "contract"],
]);

export interface Address {
  readonly kind: AddressKind;
  /** As in the StrKey: 32 bytes, followed by the id in a muxed address, and after a zero in a claimable balance. */
  readonly payload: Buffer;
}

const recentAccounts = new RecentTexts((bytes, at, size) => encodeStrKey(kinds.account.letter, bytes, at, size));
const recentContracts = new RecentTexts((bytes, at, size) => encodeStrKey(kinds.contract.letter, bytes, at, size));

/** Spells the address whose payload starts at `at`. */
export function addressAt(kind: AddressKind, bytes: Buffer, at: number, format: AddressFormat = "strkey"): string {
  if (format !== "hex" && kind === "account") return recentAccounts.of(bytes, at, kinds.account.size);
  if (format !== "hex" && kind === "contract") return recentContracts.of(bytes, at, kinds.contract.size);
  const { byte, letter, size } = kinds[kind];
  return format === "hex" ? `0x0${byte}${bytes.toString("hex", at, at + size)}` : encodeStrKey(letter, bytes, at, size);
}

export function formatAddress({ kind, payload }: Address, format: AddressFormat = "strkey"): string {
  return addressAt(kind, payload, 0, format);
}

/** The address that a G, C, M, W, B or L StrKey stands for; undefined for any other text. */
export function tryParseAddress(text: string): Address | undefined {
  const kind = kindByLetter.get(text.charAt(0));
  const payload = kind && decodeStrKey(text);
  if (!kind || payload?.length !== kinds[kind].size) return undefined;
  return kind === "claimableBalance" && payload[0] !== 0 ? undefined : { kind, payload };
}

/**
 * Reads a StrKey address, or throws an InputError that says what is wrong with it.
 *
 * @example
 * parseAddress("CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA").kind; // "contract"
 */
export function parseAddress(text: string): Address {
  const address = tryParseAddress(text);
  if (address) return address;
  // A mistyped secret is still a secret, so the checksum is not consulted.
  if (/(?<![A-Z2-7])S[A-Z2-7]{50,60}(?![A-Z2-7])/i.test(text)) {
    throw new InputError("invalid_address", "An address was expected, and this looks like a secret key", {
      hint: "Give the public address, which starts with G.",
    });
  }
  const shown = printable(text.length > 80 ? `${text.slice(0, 80)}…` : text);
  throw new InputError("invalid_address", `"${shown}" is not a Stellar address: ${faultOf(text)}`);
}

function faultOf(text: string): string {
  if (text !== text.trim()) return "it has white space around it";
  if (tryParseAddress(text.toUpperCase())) return "addresses are written in capitals";
  const kind = kindByLetter.get(text.charAt(0));
  if (!kind) return "an address starts with G, C, M, W, B or L";
  const { letter, characters } = kinds[kind];
  if (text.length !== characters)
    return `a ${letter} address has ${characters} characters, and this has ${text.length}`;
  return "its checksum is wrong, so a character is mistyped";
}

/** The G form of an M address, or the C form of a W address. Any other address comes back as it is. */
export function baseAddress(text: string): string {
  const base = baseKinds.get(kindByLetter.get(text.charAt(0)));
  return base ? addressAt(base, parseAddress(text).payload, 0) : text;
}

/** The XDR of the ScAddress. */
export function addressToXdr({ kind, payload }: Address): Buffer {
  const arm = Buffer.of(0, 0, 0, kinds[kind].byte);
  if (baseKinds.has(kind)) return Buffer.concat([arm, payload.subarray(32), payload.subarray(0, 32)]);
  // An account's key and a balance's hash each follow a type word of zero.
  const padding = kind === "account" ? 4 : kind === "claimableBalance" ? 3 : 0;
  return Buffer.concat([arm, Buffer.alloc(padding), payload]);
}

export function networkId(networkPassphrase: string): Buffer {
  return hash("sha256", networkPassphrase, "buffer");
}

/** The XDR of `native` or `CODE:ISSUER`. Undefined if the text names no asset. */
export function assetToXdr(asset: string): Buffer | undefined {
  if (asset === "native") return Buffer.alloc(4);
  const [, code, issuer] = /^([A-Za-z0-9]{1,12}):(G[A-Z2-7]{55})$/.exec(asset) ?? [];
  const key = issuer && decodeStrKey(issuer);
  if (!code || !key) return undefined;
  const width = code.length <= 4 ? 4 : 12;
  const bytes = Buffer.alloc(width + 40);
  bytes.writeInt32BE(width === 4 ? 1 : 2);
  bytes.write(code, 4, "latin1");
  key.copy(bytes, width + 8);
  return bytes;
}

/** Wording or indexing a match asks for its asset's contract, and most matches are of a few assets. */
const assetContracts = new LRUCache<string, string>({ max: 1_000 });

/**
 * The Stellar Asset Contract of `native` or `CODE:ISSUER`, deployed or not. Undefined if the text names no asset.
 *
 * @example
 * assetContractId("native", "Public Global Stellar Network ; September 2015"); // "CAS3J7GY…"
 */
export function assetContractId(asset: string, networkPassphrase: string): string | undefined {
  const key = `${asset}\n${networkPassphrase}`;
  const known = assetContracts.get(key);
  if (known) return known;
  const xdr = assetToXdr(asset);
  if (!xdr) return undefined;
  // HashIDPreimage: ENVELOPE_TYPE_CONTRACT_ID, the network, CONTRACT_ID_PREIMAGE_FROM_ASSET, the asset.
  const preimage = Buffer.concat([Buffer.of(0, 0, 0, 8), networkId(networkPassphrase), Buffer.of(0, 0, 0, 1), xdr]);
  const id = addressAt("contract", hash("sha256", preimage, "buffer"), 0);
  assetContracts.set(key, id);
  return id;
}
