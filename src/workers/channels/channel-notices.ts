import type { Notice } from "../../notify/notice.js";
import { counted, lockedBy, type Shortfall } from "./channel-plan.js";
import type { Batch, Owner } from "./channel-store.js";

export function madeNotice({ network, operator }: Owner, { lastLedger }: Batch, accounts: readonly string[]): Notice {
  const message =
    `Made ${counted(accounts.length, "channel")} on ${network}, so that workers that come due together land in time. ` +
    `That moved ${lockedBy(accounts.length)} out of ${operator}, and \`sidereal channels merge --all\` returns what is left of it`;
  const data = { operator, accounts: [...accounts] };
  return { id: `${operator}:${lastLedger}`, type: "operator.channels_made", message, data };
}

/** Its id changes with the day and with the numbers, so a shortfall that lasts is told once a day. */
export function shortNotice({ operator }: Owner, shortfall: Shortfall, closeTime: number): Notice {
  const { accounts, needed, cause, late, message } = shortfall;
  const id = [operator, cause, accounts, needed, Math.floor(closeTime / 86_400)].join(":");
  const data = { operator, accounts, needed, cause, late: late?.over ?? 0 };
  return { id, type: "operator.channels_short", message, data };
}

export function unusableNotice({ account, problem }: { account: string; problem: string }): Notice {
  return {
    id: `${account}:${problem}`,
    type: "operator.unusable_account",
    message: `${account}: ${problem}`,
    data: { account },
  };
}
