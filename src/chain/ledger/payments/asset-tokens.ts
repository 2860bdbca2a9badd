import { LRUCache } from "lru-cache";
import { assetContractId, parseAddress } from "../../xdr/address.js";
import { XdrReader } from "../../xdr/reader.js";
import type { Party, Token } from "./payment.js";

/** Anyone can name a new asset, so only this many are kept. */
const MAX_KNOWN_ASSETS = 20_000;

export interface AssetToken extends Token {
  readonly asset: string;
  /** Lumens have none. */
  readonly issuer: Party | undefined;
}

/** The contracts of a network's assets. Each costs a hash, so they are remembered. */
export class AssetTokens {
  // With `max`, room for every entry would be allocated at once.
  private readonly known = new LRUCache<string, AssetToken>({ maxSize: MAX_KNOWN_ASSETS, sizeCalculation: () => 1 });

  constructor(private readonly networkPassphrase: string) {}

  /** The token of the XDR Asset at `at`, if it is a valid one. */
  at(bytes: Buffer, at: number): AssetToken | undefined {
    return this.named(new XdrReader(bytes, at).asset());
  }

  /** Undefined if the text names no asset. */
  named(asset: string): AssetToken | undefined {
    const known = this.known.get(asset);
    if (known) return known;
    const contractId = assetContractId(asset, this.networkPassphrase);
    if (!contractId) return undefined;
    const token = { contractId, asset, issuer: issuerOf(asset) };
    this.known.set(asset, token);
    return token;
  }
}

function issuerOf(asset: string): Party | undefined {
  const [, issuer] = asset.split(":");
  return issuer === undefined ? undefined : { kind: "account", bytes: parseAddress(issuer).payload, keyAt: 0 };
}
