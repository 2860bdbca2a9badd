/** An event or a call that a supplied spec declares, and that does not have the layout declared. */
export interface Misfit {
  readonly subscriptionId: string;
  readonly contractId: string;
  /** Whether the selector lists the contract. If not, it may be anyone's look-alike. */
  readonly listed: boolean;
  /** The spec entry, and its parameters with their types. */
  readonly declared: string;
}

/** Nested calls, or errors, that a source's diagnostic events do not show. */
export interface UnseenCalls {
  /** The node records no diagnostic events, or those of one transaction have a hole, which its sender can bring about. */
  readonly cause: "not-recorded" | "incomplete";
  /** The subscriptions that might have matched. */
  readonly selectedBy: readonly string[];
}

export type DecodeProblem =
  | {
      readonly kind: "undecodable";
      readonly id: string;
      readonly reason: string;
      readonly misfit?: Misfit;
      /** Set when fee events could not be derived: the subscriptions that might have matched them. */
      readonly feesUnseenBy?: readonly string[];
      readonly unseenCalls?: UnseenCalls;
    }
  | { readonly kind: "where-error"; readonly id: string; readonly reason: string; readonly subscriptionId: string };

/** Misfits with one key are told of once. Unlisted contracts share a key, as anyone can deploy more. */
export function misfitKey({ subscriptionId, contractId, listed, declared }: Misfit): string {
  return `${subscriptionId} ${listed ? contractId : "*"} ${declared}`;
}

/** Given for a problem that comes up again and again with nothing new to say. One of each key is worth telling. */
export function repeatKey(problem: DecodeProblem): string | undefined {
  if (problem.kind !== "undecodable") return undefined;
  if (problem.unseenCalls?.cause === "not-recorded") return "no diagnostics";
  return problem.misfit && misfitKey(problem.misfit);
}

export function isUnknownFees(problem: DecodeProblem): problem is DecodeProblem & { feesUnseenBy: readonly string[] } {
  return problem.kind === "undecodable" && problem.feesUnseenBy !== undefined;
}

/** Nothing failed to decode then: the source did not record it. */
export function isUnseenCalls(problem: DecodeProblem): boolean {
  return problem.kind === "undecodable" && problem.unseenCalls !== undefined;
}
