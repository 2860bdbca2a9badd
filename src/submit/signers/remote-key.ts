export type Environment = Record<string, string | undefined>;

/** A key that this process never sees. Its errors quote nothing that it was given or told. */
export interface RemoteKey {
  /** The key's account. Where it has several, as a rotated key does, `wanted` if that is one of them. */
  account(wanted: string | undefined, signal: AbortSignal): Promise<string>;
  sign(account: string, hash: Uint8Array, signal: AbortSignal): Promise<Uint8Array>;
}
