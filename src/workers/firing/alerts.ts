import { LRUCache } from "lru-cache";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Args } from "../../chain/xdr/value.js";
import type { Notice, Notify } from "../../notify/notice.js";
import { hashOf } from "../definition/revision.js";
import { kindOf } from "../triggers/kinds.js";
import { type OwedWindow, queueOf, type Window } from "../windows/window.js";

const REMEMBERED = 100_000;
/** A refusal this soon after another window's, with the same code, belongs to the same burst. */
const NEAR_LEDGERS = 3;

type AlertType =
  | "rejected"
  | "failed"
  | "budget"
  | "attempts"
  | "unknown"
  | "held"
  | "cleared"
  | "unbuildable"
  | "condition"
  | "given_up"
  | "waiting";

/** In the data of a notice whose trouble leaves no trace that could end, so that its concern stands until acknowledged. */
export const PAST = { isPast: true };

/** A backstop's call has landed. Whichever process learns of that says so, and the call's hash makes it one notice. */
export function interventionNotice(
  { windowId, workerId }: Pick<Window, "windowId" | "workerId">,
  subscriptionId: string,
  { hash, ledger }: { hash?: string; ledger?: number },
): Notice {
  return {
    id: `backstop.intervened:${hash ?? windowId}`,
    type: "backstop.intervened",
    workerId,
    message: `${windowId} was missed, and the backstop made its call in ledger ${ledger}`,
    data: { windowId, subscriptionId, txHash: hash ?? null, ledger: ledger ?? null },
  };
}

function namesOf(first: Window, all: readonly Window[]): string {
  return all.length > 1 ? `${first.windowId} and ${all.length - 1} more` : first.windowId;
}

/** Sends each notice about a worker once. One that could not be sent is tried when its cause is next met. */
export class Alerts {
  private readonly sent = new LRUCache<string, true>({ maxSize: REMEMBERED, sizeCalculation: () => 1 });
  /** The ledger of the last refusal, by worker and code. */
  private readonly refusals = new Map<string, number>();

  /** By type and worker, the trouble that only this process can tell is still there. */
  private readonly standing = new Map<string, Notice>();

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
    more: Args = {},
  ) {
    const { workerId, windowId = null } = about;
    const id = `worker.${type}:${key}`;
    if (this.sent.has(id)) return;
    this.logger.warn({ workerId, windowId }, message);
    try {
      await this.notify?.({
        id,
        type: `worker.${type}`,
        workerId,
        message,
        data: { windowId, ...more },
      });
      this.sent.set(id, true);
    } catch (error) {
      this.logger.error({ workerId, error: messageOf(error) }, "Could not store a notice");
    }
  }

  /** Notes that a worker has this trouble now, or with no message that it no longer does. Nothing is sent. */
  stand(type: AlertType, workerId: string, message: string | undefined): void {
    const id = `${type}:${workerId}`;
    if (message === undefined) this.standing.delete(id);
    else this.standing.set(id, { id, type: `worker.${type}`, workerId, message });
  }

  standWaiting(workerId: string, reason: string): void {
    this.stand("waiting", workerId, `Its windows are past their deadline. ${reason}`);
  }

  troubles(): Notice[] {
    return [...this.standing.values()];
  }

  /** A contract's refusal. Of many windows that are refused alike at one time, only the first is announced. */
  async rejected(window: Window, code: number, reason: string, ledger: number): Promise<void> {
    const key = `${window.windowId}:${code}`;
    if (this.sent.has(`worker.rejected:${key}`)) return;
    const burst = `${window.workerId}:${code}`;
    const isInBurst = ledger - (this.refusals.get(burst) ?? -Infinity) <= NEAR_LEDGERS;
    this.refusals.set(burst, ledger);
    if (isInBurst) this.sent.set(`worker.rejected:${key}`, true);
    else await this.send("rejected", window, `${window.windowId}: ${reason}`, key);
  }

  /** Windows that may have been settled, where no history tells. */
  async unknown(windows: readonly Window[]): Promise<void> {
    const advice = "`sidereal claims list` says what to look up. Then run `sidereal claims resolve`.";
    await this.sendFor("unknown", windows, (names) => `No history tells whether ${names} was settled. ${advice}`);
  }

  /** `revision` is the newest, since a window may be held again after another edit. */
  async held(windows: readonly Window[], reason: string, revision: string): Promise<void> {
    const advice = "See `sidereal claims list`, and decide with `sidereal claims resolve`.";
    const message = (names: string) => `Held, and not fired: ${names}. ${reason}. ${advice}`;
    await this.sendFor("held", windows, message, `:${hashOf([revision, reason]).slice(0, 16)}`);
  }

  /** `ledger` tells this time from an earlier one, after which the windows were given back. */
  async givenUp(windows: readonly OwedWindow[], reason: string, ledger: number): Promise<void> {
    const [first] = windows;
    if (!first) return;
    const { workerId, windowId, conditionTime } = first;
    // A condition that stays true opens a window after every cooldown, and each would be given up alike.
    const daily = `${workerId}:${queueOf(first)}:${Math.floor(conditionTime / 86_400)}`;
    const key = kindOf(first).poller ? daily : `${windowId}:${ledger}`;
    const message = `Given up: ${namesOf(first, windows)}. ${reason}. \`sidereal worker retry ${workerId}\` tries again.`;
    await this.send("given_up", first, message, key, { windows: windows.length });
  }

  /** Windows that have reached their deadline behind the worker that goes first. */
  async waiting(windows: readonly Window[], reason: string): Promise<void> {
    await this.sendFor("waiting", windows, (names) => `Past the deadline, and waiting: ${names}. ${reason}`);
  }

  async cleared(windows: readonly Window[]): Promise<void> {
    await this.sendFor(
      "cleared",
      windows,
      (names) => `No longer owed: ${names}. The contract has had its call, and says that no more is due`,
    );
  }

  private async sendFor(type: AlertType, windows: readonly Window[], message: (names: string) => string, suffix = "") {
    const [first] = windows;
    if (!first) return;
    await this.send(type, first, message(namesOf(first, windows)), `${first.windowId}${suffix}`, {
      windows: windows.length,
    });
  }
}
