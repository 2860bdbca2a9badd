import { messageOf } from "../../errors.js";
import type { Logger } from "../../logger.js";
import type { Notice, Notify } from "../../watch/notice.js";
import type { Window } from "../windows/window.js";

const REMEMBERED = 10_000;

type AlertType = "rejected" | "failed" | "budget" | "attempts" | "unknown" | "unbuildable" | "condition";

/** A backstop's call has landed. Whichever process learns of that first says so. */
export function interventionNotice(
  { windowId, workerId }: Pick<Window, "windowId" | "workerId">,
  subscriptionId: string,
  { hash, ledger }: { hash?: string; ledger?: number },
): Notice {
  return {
    id: `backstop.intervened:${windowId}`,
    type: "backstop.intervened",
    workerId,
    message: `${windowId} was missed, and the backstop made its call in ledger ${ledger}`,
    data: { windowId, subscriptionId, txHash: hash ?? null, ledger: ledger ?? null },
  };
}

/** Sends each notice about a worker once. One that could not be sent is tried when its cause is next met. */
export class Alerts {
  private readonly sent = new Set<string>();

  constructor(
    private readonly notify: Notify | undefined,
    private readonly logger: Logger,
  ) {}

  /** Notices with the same type and `key` are one happening. */
  async send(
    type: AlertType,
    about: Pick<Window, "workerId"> & Partial<Window>,
    message: string,
    key = about.windowId,
  ) {
    const { workerId, windowId = null } = about;
    const id = `worker.${type}:${key}`;
    if (this.sent.has(id)) return;
    this.logger.warn({ workerId, windowId }, message);
    try {
      await this.notify?.({ id, type: `worker.${type}`, workerId, message, data: { windowId } });
      if (this.sent.size >= REMEMBERED) this.sent.clear();
      this.sent.add(id);
    } catch (error) {
      this.logger.error({ workerId, error: messageOf(error) }, "Could not store a notice");
    }
  }

  /** Windows that may have been settled, where no history tells. */
  async unknown(windows: readonly Window[]): Promise<void> {
    const [first] = windows;
    if (!first) return;
    const more = windows.length > 1 ? ` and ${windows.length - 1} more` : "";
    const advice = "Look it up, then run `sidereal claims resolve`.";
    await this.send("unknown", first, `No history tells whether ${first.windowId}${more} was settled. ${advice}`);
  }
}
