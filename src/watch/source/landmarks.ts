// The ledgers by which a store knows its chain again.

import { clashOf } from "../../chain/close-times.js";
import type { LedgerSources } from "../../chain/feed/archive/older-ledgers.js";
import { askForRange, mayBeReset } from "../../chain/rpc/pool/chain-guard.js";
import { RpcError } from "../../chain/rpc/rpc-error.js";
import { isFarBelow } from "../../chain/rpc/tip/tip-evidence.js";
import type { SourceRecord } from "./source-store.js";

/** Has the client refuse endpoints of another chain than the one that the source has read. */
export function keepToStoredChain({ client, archive }: LedgerSources, record: SourceRecord | undefined): void {
  const { passphrase, landmarks } = record ?? {};
  if (passphrase && landmarks) client.pool.chain.keepTo({ passphrase, landmarks, archive });
}

const TRIES = 3;

/**
 * For a store that has no landmarks: takes the chain of the first endpoint that works as its own, unless that ends far
 * below the cursor. Landmarks from a stray answer would shut out every right endpoint, so two answers must agree.
 */
export async function takeLandmarks({ client, archive }: LedgerSources, cursor: number, signal?: AbortSignal) {
  const { pool } = client;
  const passphrase = await client.networkPassphrase(signal);
  if (pool.chain.landmarks || !mayBeReset(passphrase)) return;
  const ask = () => askForRange((probe) => pool.call(probe, { signal }));
  for (let tries = 0; tries < TRIES; tries++) {
    const [first, second] = [await ask(), await ask()];
    if (!first || !second) return;
    const [lower = 0, higher = 0] = [first.latest.sequence, second.latest.sequence].sort((a, b) => a - b);
    if (!clashOf(first, second) && !isFarBelow(lower, higher)) {
      if (!isFarBelow(higher, cursor)) pool.chain.keepTo({ passphrase, landmarks: first, archive });
      return;
    }
    pool.reconnect();
  }
  throw new RpcError("rpc_inconsistent", "The endpoints' answers seem to be of different chains");
}
