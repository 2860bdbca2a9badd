import { ArchiveNodes } from "../../../chain/feed/archive/archive-nodes.js";
import type { LedgerSources } from "../../../chain/feed/archive/older-ledgers.js";
import { assertSameNetwork } from "../../../chain/feed/archive/same-network.js";
import { heldBy, type LedgerHistory } from "../../../chain/ledger/history.js";
import type { LedgerBounds, SorobanRpcClient } from "../../../chain/rpc/client.js";
import { type Finding, failure, ok, warning } from "./finding.js";

/** Whether the source can read `next`, the ledger at which it would go on. */
export async function reachOf(
  network: string,
  { client, archive }: LedgerSources,
  { oldest, latest }: LedgerBounds,
  next: number,
): Promise<Finding> {
  const subject = `network ${network}`;
  const detail = `ledgers ${oldest.sequence} to ${latest.sequence}; reads from ${next}`;
  if (next >= oldest.sequence || archive) return ok(subject, detail);
  try {
    return (await ArchiveNodes.of(client).find(next))
      ? ok(subject, `${detail}, which an archive node serves`)
      : warning(subject, `${detail}, which the endpoints have dropped. Give an archive`);
  } catch (error) {
    return { ...failure(subject, error), status: "warning" };
  }
}

export async function inspectArchive(
  subject: string,
  client: SorobanRpcClient,
  archive: LedgerHistory,
): Promise<Finding> {
  try {
    const evidence = await assertSameNetwork(client, archive);
    const bounds = await archive.bounds();
    const { oldest, latest } = bounds;
    const { from, to } = heldBy(bounds);
    const warnings = [
      from < oldest.sequence && `ledgers ${from} to ${oldest.sequence - 1} cannot be decoded`,
      to > latest.sequence && `ledgers ${latest.sequence + 1} to ${to} cannot be decoded`,
      evidence === "pace" &&
        "it shares no ledger with the endpoints, so only close times say that it is of their chain",
    ].filter(Boolean);
    const detail = [`ledgers ${oldest.sequence} to ${latest.sequence}`, ...warnings].join("; ");
    return { status: warnings.length > 0 ? "warning" : "ok", subject, detail };
  } catch (error) {
    return failure(subject, error);
  }
}
