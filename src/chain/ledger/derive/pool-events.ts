import { hash } from "node:crypto";
import { addressAt, assetToXdr, parseAddress } from "../../xdr/address.js";
import { skipMuxedAccount } from "../../xdr/skip.generated.js";
import { viewOf } from "../../xdr/walk.js";
import { accountKeyAt } from "../envelope.js";
import type { Quantity } from "../movement.js";
import { type AppliedOperation, required } from "./applied-operation.js";
import { type AssetEvent, move, pay } from "./asset-event.js";
import { claimableBalances, type EntryChange, poolReserves } from "./entry-changes.js";

const POOL_REVOKE_OP_ID = 7;

/** What left each of a pool's two reserves. A pool is removed with its last trustline, and has then paid out all. */
function outflows(change: EntryChange<readonly Quantity[]> | undefined): Quantity[] {
  return required(change?.before, "liquidity pool").map(({ asset, amount }, side) => ({
    asset,
    amount: amount - (change?.after?.[side]?.amount ?? 0n),
  }));
}

/** The operation gives only bounds and its result nothing, so the amounts are the reserves' growth. */
export function depositEvents({ source, changes }: AppliedOperation, pool: string): AssetEvent[] {
  const lost = outflows(changes.of(poolReserves).get(pool));
  return lost.map(({ asset, amount }) => move(source, pool, { asset, amount: -amount }));
}

export function withdrawalEvents({ source, changes }: AppliedOperation, pool: string): AssetEvent[] {
  return outflows(changes.of(poolReserves).get(pool)).map((quantity) => pay(pool, source, quantity));
}

/**
 * An account that loses its authorization for an asset also loses its shares of every pool with that asset (CAP-38).
 * It is not paid: each side goes into a new claimable balance, unless it is nothing or the account is its issuer.
 *
 * Say that the issuer of EUR has shares worth 40 EUR and 50 USD, and the issuer of USD revokes its trustline:
 *
 *     burn      L…        40 EUR    the account issues EUR, so no balance is made
 *     transfer  L… to B…  50 USD
 *
 * The meta does not say which pool a balance came from, and two pools may give the same amount of USD. The balance's
 * id tells, since it is a hash of the pool and the asset.
 */
export function redemptionEvents(applied: AppliedOperation, trustor: string): AssetEvent[] {
  const balances = applied.changes.of(claimableBalances);
  return [...applied.changes.of(poolReserves)].flatMap(([pool, change]) =>
    outflows(change)
      .filter(({ amount }) => amount > 0n)
      .map((quantity) => {
        const balance = redeemedBalanceId(applied, pool, quantity.asset);
        return move(pool, balances.has(balance) ? balance : trustor, quantity);
      }),
  );
}

/** The HashIDPreimage has the transaction's source and sequence number, the operation's index, the pool and the asset. */
function redeemedBalanceId({ envelope, operation }: AppliedOperation, pool: string, asset: string): string {
  const { bytes, sourceAt } = envelope;
  const keyAt = accountKeyAt(bytes, sourceAt);
  // The fee lies between the source and the sequence number.
  const sequenceAt = skipMuxedAccount(viewOf(bytes), sourceAt) + 4;
  const preimage = Buffer.concat([
    Buffer.of(0, 0, 0, POOL_REVOKE_OP_ID, 0, 0, 0, 0),
    bytes.subarray(keyAt, keyAt + 32),
    bytes.subarray(sequenceAt, sequenceAt + 8),
    // A transaction has at most 100 operations.
    Buffer.of(0, 0, 0, operation.index),
    parseAddress(pool).payload,
    required(assetToXdr(asset), "asset"),
  ]);
  return addressAt("claimableBalance", Buffer.concat([Buffer.of(0), hash("sha256", preimage, "buffer")]), 0);
}
