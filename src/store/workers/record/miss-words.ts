import type { MissCause } from "./miss-cause.js";

const CAUSES: Record<MissCause["kind"], string> = {
  contract_rejected: "The contract refused the call",
  failed: "The call failed",
  guarded: "The call was held back",
  over_budget: "The day's fee budget was used up",
  paused: "The worker was paused or ended",
  "set-aside": "It was set aside",
  "not-tried":
    "No try in its grace is on record. The daemon was stopped, could not reach its RPC, had no free account or waited for another worker",
  elsewhere: "Its operator runs it elsewhere, and the ledger does not show why no call came",
};

/** In the words that the notice, the concern and the dashboard share. */
export function explainMiss({ kind, reason, behind }: MissCause): string {
  const said = reason ? `${CAUSES[kind]}: ${reason}` : `${CAUSES[kind]}.`;
  // A refusal's own words already say who refused.
  const cause = kind === "contract_rejected" && reason ? reason : said;
  return behind ? `It waited behind ${behind}. ${cause}` : cause;
}
