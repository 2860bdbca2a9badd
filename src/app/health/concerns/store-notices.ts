import { toJson } from "../../../chain/xdr/json.js";
import { CONCERN_KINDS } from "../../../notify/concern-kinds.js";
import type { Notice } from "../../../notify/notice.js";
import { incidentOf } from "../../../notify/outbox/incidents.js";
import type { Body } from "../../../notify/outbox/message.js";
import { type ConcernRow, ConcernStore, REMEMBERED } from "../../../store/app/concern-store.js";
import type { Database } from "../../../store/database/database.js";
import type { Entry } from "../../../store/notify/outbox-append.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { type Finding, findingOf, idOf, isRemembered } from "./finding.js";

export type NoticeEntry = Entry & { readonly notice: Notice };

/**
 * Queues notices, and notes which concern each one tells of, so that its incident is resolved when that ends. Gives the
 * ids of the messages that are new.
 *
 * @param basisOf Stands for the present definition of a finding's monitor or worker.
 */
export async function queueNotices(
  database: Database,
  entries: readonly NoticeEntry[],
  basisOf?: (finding: Finding) => string | undefined,
): Promise<Set<string>> {
  if (entries.length === 0) return new Set();
  return database.transaction(async (transaction) => {
    const added = await new OutboxStore(transaction).append(entries);
    const store = new ConcernStore(transaction);
    const remembered = new Map<string, ConcernRow>();
    for (const { notice, message, sinks } of entries) {
      const { type, network, stream } = message;
      const isNew = added.has(message.id);
      const { key, action } = incidentOf(message);
      if (isNew && action === "resolve") await store.closeIncidents([key]);
      const finding = findingOf(network, notice);
      if (!finding) continue;
      const id = idOf(finding);
      const at = Date.parse((JSON.parse(message.body) as Body).timestamp);
      if (isNew) await store.openIncident({ concernId: id, key, type, network, stream, sinks, openedAt: at });
      const kind = CONCERN_KINDS[finding.type];
      if (!isRemembered(finding) || !(isNew || kind.remembered === "recurring")) continue;
      const body = toJson({ ...finding, basis: kind.endsOnEdit && basisOf?.(finding), happenedAt: at });
      remembered.set(id, { id, holder: REMEMBERED, foundAt: at, body });
    }
    await store.save([...remembered.values()]);
    return added;
  });
}
