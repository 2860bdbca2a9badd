import { CallFinder } from "../../src/chain/ledger/calls/call-finder.js";
import { contractRunOf } from "../../src/chain/ledger/calls/contract-run.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { workerTables } from "../../src/store/workers/worker-tables.js";
import { ItemLine } from "../../src/workers/items/item-line.js";
import { Turns } from "../../src/workers/runner/turns.js";
import { PresentTerms } from "../../src/workers/windows/present-terms.js";
import { Waiting } from "../../src/workers/windows/waiting.js";
import { WindowBook } from "../../src/workers/windows/window-book.js";

/** Each names a method, and gives what takes its place. */
const REMOVALS = {
  /** A call through another contract goes unseen. */
  routed: [
    CallFinder,
    "find",
    (find) =>
      function (slice) {
        const direct = new Set();
        for (const { hash, envelope } of slice.transactions) {
          if (contractRunOf(envelope)?.callee?.functionName !== "route") direct.add(hash);
        }
        const isDirect = ({ txHash }) => direct.has(txHash);
        const found = [...find.call(this, slice)];
        return new Map(found.map(([key, { calls }]) => [key, { calls: calls.filter(isDirect), unseen: [] }]));
      },
  ],
  /** A call counts only from the ledger after the condition ledger. */
  "same-ledger": [
    WindowBook,
    "settle",
    (settle) =>
      function (call) {
        return settle.call(this, { ...call, ledger: call.ledger - 1, order: Infinity });
      },
  ],
  /** A window that has rested is fired without a look at the ledgers since its last refusal. */
  "read-back": [
    SqlWorkerStore,
    "rewind",
    () =>
      async function (windows) {
        const ids = windows.map(({ windowId }) => windowId);
        const update = workerTables(this.database).updateTable("windows").set({ refused_ledger: null });
        await update.where("window_id", "in", ids).execute();
        await this.setAside(windows, "owed");
      },
  ],
  /** No window is held after an edit. */
  hold: [PresentTerms, "difference", () => () => undefined],
  /** The worker with the most windows gets the accounts first. */
  turns: [
    Turns,
    "ask",
    (ask) =>
      function (requests) {
        const byBacklog = (own) =>
          own.map((request) => ({ ...request, urgency: own.length > 8 ? "in-time" : "arrears" }));
        return ask.call(this, new Map([...requests].map(([workerId, own]) => [workerId, byBacklog(own)])));
      },
  ],
  /** A `late` verdict is not stored. */
  verdicts: [
    SqlVerdictStore,
    "save",
    (save) =>
      function (network, checkpoint, verdicts, options) {
        const kept = verdicts.filter(({ status }) => status !== "late");
        return save.call(this, network, checkpoint, kept, options);
      },
  ],
  /** An event of `cancelOn` cancels nothing. */
  cancellations: [WindowBook, "cancel", () => () => []],
  /** A delayed window opens three ledgers before its time. */
  delays: [
    Waiting,
    "due",
    (due) =>
      function (closeMs) {
        return due.call(this, closeMs + 15_000);
      },
  ],
  /** A key is armed as soon as its window has ended, though its item has never left the list. */
  arming: [
    ItemLine,
    "plan",
    (plan) =>
      function (look) {
        return plan.call(this, { ...look, listing: { ...look.listing, cooldownLedgers: 1 } });
      },
  ],
  /** A pause is not stored. */
  pause: [WorkerControls, "pause", () => async () => {}],
} as const;

/** `claims` gives each runner a store of its own. */
export type Safeguard = keyof typeof REMOVALS | "claims";
export const SAFEGUARDS = [...Object.keys(REMOVALS), "claims"];

/** Takes a safeguard out of the product, to show that the checker notices. Gives the function that puts it back. */
export function takeOut(safeguard: Safeguard): () => void {
  if (safeguard === "claims") return () => {};
  const [{ prototype }, method, replace] = REMOVALS[safeguard];
  const original = prototype[method];
  prototype[method] = replace(original);
  return () => (prototype[method] = original);
}
