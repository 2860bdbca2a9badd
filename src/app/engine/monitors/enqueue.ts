import { breathe } from "../../../base/breathe.js";
import { inPieces } from "../../../base/in-pieces.js";
import type { Notice } from "../../../notify/notice.js";
import { matchMessage } from "../../../notify/outbox/message.js";
import type { Database } from "../../../store/database/database.js";
import { appendPieces, ROWS_PER_STATEMENT } from "../../../store/notify/outbox-append.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { Admission, type Suspension } from "../../../watch/monitors/backlog.js";
import type { MatchList } from "../../../watch/monitors/match-list.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";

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
  matches: MatchList,
  signal?: AbortSignal,
): Promise<Notice[]> {
  const suspensions = new SuspensionStore(transaction);
  const suspended = await suspensions.find({ network, state: "suspended" });
  if (matches.size === 0 && suspended.length === 0) return [];
  const backlogs = await new OutboxHistory(transaction).backlogs();
  const admission = new Admission(network, (id) => monitors.get(id), backlogs, suspended);
  function* pieces() {
    for (const piece of inPieces(matches, ROWS_PER_STATEMENT)) {
      yield admission.accept(piece).map(({ match, sinks }) => ({
        message: matchMessage(
          network,
          match.subscriptionId,
          match.occurrence,
          monitors.get(match.subscriptionId)?.severity,
        ),
        sinks,
      }));
    }
  }
  if (matches.size > 0) await appendPieces(transaction, pieces(), { signal });
  for (const suspension of admission.changed) {
    await suspensions.save(suspension);
    await breathe();
  }
  return [...admission.changed].filter(({ id, state }) => id === undefined || state === "ended").map(noticeOf);
}
