import type { Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Notify } from "../../notify/notice.js";
import type { AccountRead } from "./accounts.js";

export const DEFAULT_LOW_BALANCE_STROOPS = 100_000_000;
const DAY_MS = 86_400_000;

/** Remembers what the accounts that pay fees can spend, and alerts once a day for each that runs low. */
export class Balances {
  readonly spendable = new Map<string, bigint>();
  private readonly alerted = new Map<string, string>();

  constructor(
    private readonly options: { threshold: number; network: string; clock: Clock; logger: Logger; notify?: Notify },
  ) {}

  async observe({ id: account, state }: AccountRead): Promise<void> {
    const { threshold, network, clock, logger, notify } = this.options;
    const spendable = state?.spendable ?? 0n;
    this.spendable.set(account, spendable);
    const id = `balance:${network}:${account}:${Math.floor(clock.date() / DAY_MS)}`;
    if (spendable >= threshold || this.alerted.get(account) === id) return;
    this.alerted.set(account, id);
    const message = `${account} has ${spendable} stroops left for fees on ${network}, under the threshold of ${threshold}`;
    logger.warn({ account, spendable: String(spendable) }, message);
    try {
      await notify?.({ id, type: "operator.low_balance", message, data: { network, account, spendable, threshold } });
    } catch (error) {
      this.alerted.delete(account);
      logger.error({ account, error: messageOf(error) }, "Cannot send the low-balance alert");
    }
  }
}
