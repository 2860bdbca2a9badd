import type { Controlled } from "../../../api/types.js";
import { formatCount, plural } from "../../../format/amount.js";

export function retryOutcome({ retried, paused }: Controlled, isBreakerOpen: boolean): string {
  const { owed = 0, superseded = 0, underWay = 0 } = retried ?? {};
  const when = paused ? "once the worker is resumed" : isBreakerOpen ? "once its breaker is re-enabled" : "now";
  const sentences = [
    owed > 0 ? `${plural(owed, "window")} will be tried ${when}.` : "Nothing was retried.",
    underWay > 0 && `A call is already under way for ${plural(underWay, "window")}.`,
    superseded > 0 && `A later window has taken over the work of ${formatCount(superseded)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function stopOutcome(said: string, { inFlight }: Controlled): string {
  if (inFlight.length === 0) return said;
  const before = formatCount(Math.max(...inFlight.map(({ maxLedger }) => maxLedger)));
  return `${said} ${plural(inFlight.length, "transaction")} sent earlier may still land, before ledger ${before}.`;
}
