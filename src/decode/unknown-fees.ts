import type { LedgerSlice } from "../chain/ledger/views.js";
import { partiesOfEvent } from "./parties.js";
import type { Routes } from "./routes.js";
import type { DecodeProblem } from "./subscription.js";

const CAUSE =
  "the node records no classic events and declines getLedgers, and its transactions do not show what was charged and refunded";
const ADVICE =
  "Every other event is reported. Add an endpoint that has classic events or allows getLedgers, or select events by name without fee";

export function isUnknownFees(problem: DecodeProblem): problem is DecodeProblem & { feesUnseenBy: readonly string[] } {
  return problem.kind === "undecodable" && problem.feesUnseenBy !== undefined;
}

/** One problem for the fee events of a ledger that cannot be derived, if any subscription might have matched one. */
export function unknownFeesProblem({ sequence, unknownFees = [] }: LedgerSlice, routes: Routes): DecodeProblem[] {
  const subscriptionIds = new Set<string>();
  const selected = unknownFees.filter((charge) => {
    let groups = routes.forContract(charge.bytes, charge.contractAt);
    if (routes.hasAccounts) {
      groups = routes.withParties(groups, charge.bytes, partiesOfEvent(charge, routes.hasMuxedAccounts));
    }
    const subscribers = groups.flatMap((group) => (group.selection.events.accepts("fee") ? group.subscribers : []));
    for (const { id } of subscribers) subscriptionIds.add(id);
    return subscribers.length > 0;
  });
  const [first] = selected;
  if (!first) return [];
  const others = selected.length > 1 ? ` and ${selected.length - 1} more` : "";
  const reason = `Fee events of Soroban transaction ${first.txHash}${others} in ledger ${sequence} are left out: ${CAUSE}. ${ADVICE}`;
  return [{ kind: "undecodable", id: first.id, reason, feesUnseenBy: [...subscriptionIds] }];
}
