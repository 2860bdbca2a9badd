import type { Status, WorkerSummary as Summary, Worker } from "../../api/types.js";
import { formatCount, formatLumens, inLumens, plural } from "../../format/amount.js";
import { formatDuration, formatInstant } from "../../format/time.js";
import { Id } from "../../ui/id.js";
import { Facts, Stat } from "../../ui/layout.js";
import { Prose } from "../../ui/prose.js";
import { Time } from "../../ui/time.js";
import { OUTCOMES, windowLink } from "./window-words.js";
import { dueIn } from "./worker-state.js";

function describe(trigger: Worker["trigger"]): string {
  if (trigger.kind === "event") return `On the event ${trigger.eventTopic}`;
  if (trigger.kind === "computation") {
    const { forEach, functionName, when } = trigger;
    return forEach ? `For each item of ${functionName}` : `When ${functionName} gives ${when ?? "true"}`;
  }
  const { schedule } = trigger;
  if (schedule.kind === "cron") return `${schedule.expression} in ${schedule.timezone}`;
  const period = formatDuration(schedule.everyMs);
  return schedule.kind === "interval" ? `Every ${period}` : `${period} after anyone's last call`;
}

const WAITS = {
  "in-flight": ["Sent", "waiting for it to land"],
  "out-of-attempts": ["None", "its paid attempts are used up: press Retry now"],
  paused: ["None", "until it is resumed"],
  ended: ["None", "until it is started"],
  "breaker-open": ["None", "until its breaker is re-enabled"],
  after: ["Waiting", "for the worker that goes first"],
} as const;

function nextTryOf({ nextTry }: Summary, tip: number | undefined): readonly [when: string, note: string] {
  if (!nextTry) return ["–", "it owes nothing"];
  if (nextTry.kind !== "at") return WAITS[nextTry.kind];
  const ahead = nextTry.ledger - (tip ?? nextTry.ledger);
  return ahead > 0
    ? [`in ${plural(ahead, "ledger")}`, `ledger ${formatCount(nextTry.ledger)}`]
    : ["Now", "or in the next ledger"];
}

/** What only the daemon that fires a worker can know. */
function Firing({ summary, tip }: { summary: Summary; tip: number | undefined }) {
  const { total, today, dailyBudgetStroops } = summary.cost;
  const [when, note] = nextTryOf(summary, tip);
  return (
    <>
      <Stat label="Next try" note={note}>
        {when}
      </Stat>
      <Stat label="Total cost" note={`today ${inLumens(today.stroops)} of ${inLumens(dailyBudgetStroops)}`}>
        {formatLumens(total.stroops)}
      </Stat>
    </>
  );
}

function LastTry({ windowId, ledger, count, outcome, reason }: NonNullable<Summary["lastTry"]>) {
  return (
    <p>
      <strong>Last try.</strong> {OUTCOMES[outcome]}
      {ledger !== undefined && ` in ledger ${formatCount(ledger)}`}, on attempt {formatCount(count)} for{" "}
      <a href={windowLink(windowId)}>this window</a>: <Prose text={reason} />
    </p>
  );
}

export function WorkerSummary({ worker, summary, status }: { worker: Worker; summary: Summary; status: Status }) {
  const { nextDueMs, owed, backstops, waitingFor } = worker.status;
  const { lastFired, lastTry } = summary;
  const isFiredHere = worker.role === "run" || backstops.length > 0;
  const terms = {
    Trigger: describe(worker.trigger),
    Operator: (
      <>
        {worker.role === "run" ? "This daemon" : "Someone else"}, <Id value={worker.operator} />
      </>
    ),
    Backstop: backstops.join(", ") || "None",
  };
  return (
    <div class="card worker-summary">
      <dl class="stats">
        <Stat
          label="Last fired"
          note={lastFired && <a href={windowLink(lastFired.windowId)}>ledger {formatCount(lastFired.ledger)}</a>}
        >
          {lastFired ? <Time ms={lastFired.at} /> : "Never"}
        </Stat>
        <Stat label="Next due, chain time" note={nextDueMs === undefined ? "no time is set" : formatInstant(nextDueMs)}>
          {dueIn(worker, status) ?? "–"}
        </Stat>
        {isFiredHere && (
          <>
            <Stat label="Windows owed" note={worker.catchUp && `catches up by ${worker.catchUp}`}>
              {formatCount(owed)}
            </Stat>
            <Firing summary={summary} tip={status.networks.find(({ id }) => id === worker.network)?.tip} />
          </>
        )}
      </dl>
      {lastTry && <LastTry {...lastTry} />}
      {waitingFor && (
        <p>
          <strong>Waiting.</strong> <Prose text={waitingFor} />
        </p>
      )}
      <Facts of={terms} />
    </div>
  );
}
