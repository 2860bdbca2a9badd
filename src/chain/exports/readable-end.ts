import { SiderealError } from "../../base/errors.js";
import { isUnreadable } from "../ledger/history.js";
import type { LedgerStamp } from "../ledger/views.js";

/**
 * The ledger at one end of an export or, if that cannot be decoded, the nearest readable one on the way to `otherEnd`.
 * After a protocol upgrade every newer ledger may be unreadable, so it goes by doubling strides and then by halving.
 */
export async function readableEnd(
  end: number,
  otherEnd: number,
  stamp: (sequence: number) => Promise<LedgerStamp>,
): Promise<LedgerStamp> {
  try {
    return await stamp(end);
  } catch (error) {
    if (!(error instanceof SiderealError && error.code === "ledger_undecodable")) throw error;
    const room = Math.abs(otherEnd - end);
    const direction = Math.sign(otherEnd - end);
    let found: LedgerStamp | undefined;
    let [unreadable, readable] = [0, room + 1];
    while (readable - unreadable > 1) {
      const steps = found ? Math.floor((unreadable + readable) / 2) : Math.min(room, 2 * unreadable + 1);
      const ledger = await stamp(end + direction * steps).catch((cause: unknown) => {
        if (!isUnreadable(cause)) throw cause;
      });
      if (ledger) [found, readable] = [ledger, steps];
      else unreadable = steps;
    }
    if (found) return found;
    throw error;
  }
}
