import { breathe } from "../../../base/breathe.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { inPieces } from "../../../base/in-pieces.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import type { Notice } from "../../../notify/notice.js";
import { matchMessages } from "../../../notify/outbox/message.js";
import type { Database } from "../../../store/database/database.js";
import { appendPieces, ROWS_PER_STATEMENT } from "../../../store/notify/outbox-append.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { Admission, type Routing, type Suspension } from "../../../watch/monitors/backlog.js";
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

interface EnqueueOptions {
  readonly network: string;
  /** Gives any monitor of the network, since the suspensions of all of them are looked at. */
  readonly routingOf: (monitor: string) => (Routing & Pick<Monitor, "severity">) | undefined;
  /** Also queues what has been delivered before. */
  readonly again?: boolean;
  readonly signal?: AbortSignal;
}

/** Puts monitors' matches into the outbox, within their backlog limits. Gives the notices that this calls for. */
export async function enqueue(transaction: Database, matches: MatchList, options: EnqueueOptions): Promise<Notice[]> {
  const { network } = options;
  const isIdle = matches.size === 0 && (await suspendedOn(network, transaction)).length === 0;
  // The source and a replay may both extend one suspension.
  return isIdle
    ? []
    : transaction.exclusively(`suspensions:${network}`, (locked) => admitAll(locked, matches, options));
}

function suspendedOn(network: string, transaction: Database) {
  return new SuspensionStore(transaction).find({ network, state: "suspended" });
}

async function admitAll(transaction: Database, matches: MatchList, options: EnqueueOptions): Promise<Notice[]> {
  const { network, routingOf, again, signal } = options;
  const suspensions = new SuspensionStore(transaction);
  const backlogs = await new OutboxHistory(transaction).backlogs();
  const admission = new Admission(network, routingOf, backlogs, await suspendedOn(network, transaction));
  function* pieces() {
    for (const piece of inPieces(matches, ROWS_PER_STATEMENT)) {
      const written = new Map<Occurrence, ReturnType<typeof matchMessages>>();
      yield admission.accept(piece).map(({ match: { subscriptionId: monitor, occurrence }, sinks }) => {
        const messageFor = getOrAdd(written, occurrence, () => matchMessages(network, occurrence));
        return { message: messageFor(monitor, routingOf(monitor)?.severity), sinks };
      });
    }
  }
  if (matches.size > 0) await appendPieces(transaction, pieces(), { again, signal });
  for (const suspension of admission.changed) {
    await suspensions.save(suspension);
    await breathe();
  }
  return [...admission.changed].filter(({ id, state }) => id === undefined || state === "ended").map(noticeOf);
}
