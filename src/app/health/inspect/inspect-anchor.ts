import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import type { Database } from "../../../store/database/database.js";
import { formatOf } from "../../../store/database/migrate.js";
import { LOGS_FORMAT, SqlLogStore } from "../../../store/verify/log-store.js";
import { AccountReader } from "../../../submit/channels/accounts.js";
import { readAnchor } from "../../../verify/anchors/anchor.js";
import { anchorProblem } from "../../../verify/anchors/anchor-sender.js";
import { lengthsByHash } from "../../../verify/anchors/log.js";
import { hasForeignAnchor } from "../../../verify/anchors/log-store.js";
import type { Owner } from "../../../workers/channels/channel-store.js";
import { type Finding, ok, warning } from "./finding.js";

/** Says what anchoring will lock, or why it will not work. */
export async function inspectAnchor(owner: Owner, client: SorobanRpcClient, database?: Database): Promise<Finding> {
  const subject = `anchor of ${owner.network}`;
  const { anchor } = await readAnchor(client, owner.operator);
  const problem = anchorProblem(await new AccountReader(client).read(owner.operator), anchor !== undefined);
  if (problem) return warning(subject, problem);
  if (!anchor) return ok(subject, "`sidereal run` will write the first, which locks 0.5 XLM");
  const hasLogs = database && (await formatOf(database)) >= LOGS_FORMAT;
  const log = hasLogs ? await new SqlLogStore(database).get(owner, "") : undefined;
  const isOwn =
    log &&
    (lengthsByHash(log).has(anchor.hash) || !hasForeignAnchor({ ...log, trace: { ...log.trace, newer: [anchor] } }));
  if (isOwn) return ok(subject, `written in ledger ${anchor.ledger}`);
  const advice = "If the store is new or an old backup, run `sidereal anchors recover` before the daemon";
  return warning(subject, `The account's anchor, from ledger ${anchor.ledger}, is not in the store's log. ${advice}`);
}
