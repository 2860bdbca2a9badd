import type { Database } from "../../store/database.js";
import { OutboxHistory } from "../../store/outbox-history.js";
import { OutboxStore } from "../../store/outbox-store.js";
import { SuspensionStore } from "../../store/suspension-store.js";
import type { Match } from "../../watch/decode/subscription.js";
import { admit, type Suspension } from "../../watch/monitors/backlog.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import type { Notice } from "../../watch/notice.js";
import { matchMessage } from "../../watch/outbox/message.js";

function noticeOf({ monitor, sink, fromLedger, toLedger, state }: Suspension): Notice {
  const id = `${monitor}:${sink}:${fromLedger}`;
  if (state === "suspended") {
    const message = `${monitor} is suspended for ${sink} from ledger ${fromLedger}: its backlog is full`;
    return { id, type: "monitor.suspended", message, data: { monitor, sink, fromLedger } };
  }
  const message = `${monitor} sends to ${sink} again. Ledgers ${fromLedger} to ${toLedger} await a replay`;
  return { id, type: "monitor.resumed", message, data: { monitor, sink, fromLedger, toLedger } };
}

/** Puts monitors' matches into the outbox, within their backlog limits. Gives the notices that this calls for. */
export async function enqueue(
  transaction: Database,
  network: string,
  monitors: ReadonlyMap<string, Monitor>,
  matches: readonly Match[],
): Promise<Notice[]> {
  const suspensions = new SuspensionStore(transaction);
  const suspended = await suspensions.find({ network, state: "suspended" });
  if (matches.length === 0 && suspended.length === 0) return [];
  const backlogs = await new OutboxHistory(transaction).backlogs();
  const { accepted, changed } = admit(network, matches, (id) => monitors.get(id), backlogs, suspended);
  await new OutboxStore(transaction).append(
    accepted.map(({ match, sinks }) => ({
      message: matchMessage(network, match.subscriptionId, match.occurrence),
      sinks,
    })),
  );
  for (const suspension of changed) await suspensions.save(suspension);
  return changed.filter(({ id, state }) => id === undefined || state === "ended").map(noticeOf);
}
