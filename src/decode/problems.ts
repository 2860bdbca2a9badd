/** An event or a call that a supplied spec declares, and that does not have the layout declared. */
export interface Misfit {
  readonly subscriptionId: string;
  readonly contractId: string;
  /** Whether the selector lists the contract. If not, it may be anyone's look-alike. */
  readonly listed: boolean;
  /** The spec entry, and its parameters with their types. */
  readonly declared: string;
}

export type DecodeProblem =
  | {
      readonly kind: "undecodable";
      readonly id: string;
      readonly reason: string;
      readonly misfit?: Misfit;
      /** Set when fee events could not be derived: the subscriptions that might have matched them. */
      readonly feesUnseenBy?: readonly string[];
    }
  | { readonly kind: "where-error"; readonly id: string; readonly reason: string; readonly subscriptionId: string };

/** Misfits with one key are told of once. Unlisted contracts share a key, as anyone can deploy more. */
export function misfitKey({ subscriptionId, contractId, listed, declared }: Misfit): string {
  return `${subscriptionId} ${listed ? contractId : "*"} ${declared}`;
}

export function isUnknownFees(problem: DecodeProblem): problem is DecodeProblem & { feesUnseenBy: readonly string[] } {
  return problem.kind === "undecodable" && problem.feesUnseenBy !== undefined;
}
