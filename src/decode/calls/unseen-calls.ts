import { getOrAdd } from "../../base/get-or-add.js";
import type { DecodeProblem, UnseenCalls } from "../problems.js";

type Cause = UnseenCalls["cause"];

const REASONS: Record<Cause, (where: string) => string> = {
  "not-recorded": (where) =>
    `The source has no diagnostic events for ${where}, so nested calls are left out, and a failed call's error is only "trapped". Use a node or an export that records them, or set nested to false (--no-nested)`,
  incomplete: (where) =>
    `The diagnostic events of ${where} are incomplete, so a selected call or error may be left out`,
};

interface Found {
  first: { readonly id: string; readonly hash: string };
  count: number;
  readonly selectedBy: Set<string>;
}

/** The transactions of one ledger in which something selected may have been missed, as one problem for each cause. */
export class UnseenTransactions {
  private readonly found = new Map<Cause, Found>();

  add(cause: Cause, transaction: Found["first"], subscriptionIds: Iterable<string>): void {
    const found = getOrAdd(this.found, cause, () => ({ first: transaction, count: 0, selectedBy: new Set<string>() }));
    // Sources list a ledger's envelopes in different orders.
    if (transaction.id < found.first.id) found.first = transaction;
    found.count++;
    for (const id of subscriptionIds) found.selectedBy.add(id);
  }

  problems(): DecodeProblem[] {
    return Array.from(this.found, ([cause, { first, count, selectedBy }]) => {
      const where = `transaction ${first.hash}${count > 1 ? ` and ${count - 1} more` : ""}`;
      const unseenCalls = { cause, selectedBy: [...selectedBy].sort() };
      return { kind: "undecodable", id: first.id, reason: REASONS[cause](where), unseenCalls };
    });
  }
}
