import type { Notice } from "../../notify/notice.js";
import type { Owner } from "../../workers/channels/channel-store.js";
import type { StoredLog } from "./log-store.js";

/** Both notices repeat once a day while their cause lasts. */
const dayOf = (unixMs: number) => Math.floor(unixMs / 86_400_000);

export function describeForeign({ operator, trace, unaccountedThrough }: StoredLog): string {
  const held = unaccountedThrough
    ? ` Windows up to ledger ${unaccountedThrough} are held, and the workers that it had by then are not judged.`
    : "";
  return (
    `The anchor of ${operator}, from ledger ${trace.newer.at(-1)?.ledger}, is not in this store's log, so nothing is anchored.${held}` +
    " If the store is new or an old backup, stop the daemon and run `sidereal anchors recover --manifest FILE`." +
    " If another installation has the same key, set `anchor: false` here."
  );
}

export function foreignNotice({ network, operator }: Owner, log: StoredLog, nowMs: number): Notice {
  const { unaccountedThrough = null } = log;
  return {
    id: `operator.foreign_anchor:${network}:${operator}:${unaccountedThrough}:${dayOf(nowMs)}`,
    type: "operator.foreign_anchor",
    message: describeForeign(log),
    data: { operator, ledger: log.trace.newer.at(-1)?.ledger ?? null, unaccountedThrough },
  };
}

export function failedNotice({ network, operator }: Owner, reason: string, nowMs: number): Notice {
  return {
    id: `operator.anchor_failed:${network}:${operator}:${dayOf(nowMs)}`,
    type: "operator.anchor_failed",
    message: `The newest terms of ${operator} are not anchored, and the daemon keeps trying. ${reason}`,
    data: { operator },
  };
}
