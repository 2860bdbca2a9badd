import type { ComponentChildren } from "preact";
import { explainMiss } from "../../../../src/store/workers/record/miss-words.js";
import type { TimelineEntry, Window } from "../../api/types.js";
import { formatCount, formatLumens, plural } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { formatInstant } from "../../format/time.js";
import { Badge } from "../../ui/badge.js";
import { Id } from "../../ui/id.js";
import { Facts } from "../../ui/layout.js";
import { Prose } from "../../ui/prose.js";
import { dueMsOf, explain, glanceAt, lastTryOf, lookOf, OUTCOMES } from "./window-words.js";

/** Why a window is not settled, in the daemon's words. */
export function Obstacle({ window, except }: { window: Window; except?: string }) {
  const last = window.state === "settled" ? undefined : lastTryOf(window);
  const isSaid = (text: string) => except?.includes(text) === true;
  if (window.problem)
    return isSaid(window.problem) ? null : (
      <p>
        <Prose text={window.problem} />
      </p>
    );
  if (!last || isSaid(last.reason)) return null;
  return (
    <p>
      {OUTCOMES[last.outcome]}, after {plural(last.count, "attempt")}: <Prose text={last.reason} />
    </p>
  );
}

function factsOf(entry: TimelineEntry): Record<string, ComponentChildren> {
  const { windowId, verdict, window } = entry;
  const { conditionLedger, deadlineLedger, queuedLedger } = window ?? verdict ?? {};
  const { item, cost, resolution } = window ?? {};
  const settlement = verdict?.settlement ?? window?.settlement;
  const due = formatInstant(dueMsOf(entry));
  return {
    Window: <code>{windowId}</code>,
    ...(item && { Item: <code>{clip(item, 300)}</code> }),
    ...(queuedLedger !== undefined && { "Event in": formatCount(queuedLedger) }),
    // Until its time comes, a window has the ledger of its event in place of its own.
    ...(window?.state === "pending"
      ? { Due: due }
      : { Due: `${due}, ledger ${formatCount(conditionLedger)}`, Deadline: formatCount(deadlineLedger) }),
    ...(settlement && {
      "Settled in": formatCount(settlement.ledger),
      By: settlement.by === verdict?.operator ? "the operator" : <Id value={settlement.by} />,
      Transaction: <Id value={settlement.txHash} />,
    }),
    ...(window && {
      Cost: cost ? `${formatLumens(cost.stroops)} for ${plural(cost.transactions, "transaction")}` : "nothing",
    }),
    ...(verdict?.excused && { Excused: "left out of the adjusted score" }),
    ...(resolution && { Resolved: clip(`${resolution.by}: ${resolution.reason}`, 300) }),
  };
}

export function WindowDetail({ entry, children }: { entry: TimelineEntry; children: ComponentChildren }) {
  const { label, tone, icon } = lookOf(glanceAt(entry));
  const cause = entry.cause && explainMiss(entry.cause);
  return (
    <div class="window-detail" role="group" aria-label="Chosen window">
      <div class="row">
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
        {explain(entry)}
      </div>
      {cause && (
        <p>
          <strong>Why it was missed.</strong> <Prose text={cause} limit={700} />
        </p>
      )}
      {entry.window && <Obstacle window={entry.window} except={cause} />}
      <Facts of={factsOf(entry)} />
      {children}
    </div>
  );
}
