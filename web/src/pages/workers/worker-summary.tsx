import type { Status, Worker } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { formatDuration, formatInstant } from "../../format/time.js";
import { Id } from "../../ui/id.js";
import { Stat } from "../../ui/layout.js";
import { dueIn } from "./worker-state.js";

function describe(trigger: Worker["trigger"]): [what: string, detail: string] {
  if (trigger.kind === "event") return ["On an event", trigger.eventTopic];
  if (trigger.kind === "computation") {
    return trigger.forEach ? ["For each item", `of ${trigger.functionName}`] : ["On a condition", trigger.when ?? ""];
  }
  const { schedule } = trigger;
  if (schedule.kind === "cron") return [schedule.expression, `cron, in ${schedule.timezone}`];
  const period = formatDuration(schedule.everyMs);
  return schedule.kind === "interval"
    ? [`Every ${period}`, "by ledger close time"]
    : [period, "after anyone's last call"];
}

export function WorkerSummary({ worker, status }: { worker: Worker; status: Status }) {
  const { nextDueMs, owed, backstops } = worker.status;
  const [trigger, detail] = describe(worker.trigger);
  return (
    <div class="card">
      <dl class="stats">
        <Stat label="Next due, chain time" note={nextDueMs === undefined ? "no time is set" : formatInstant(nextDueMs)}>
          {dueIn(worker, status) ?? "–"}
        </Stat>
        <Stat label="Trigger" note={detail}>
          {trigger}
        </Stat>
        <Stat label="Windows owed" note={`catches up by ${worker.catchUp ?? "fire-once"}`}>
          {formatCount(owed)}
        </Stat>
        <Stat label="Operator" note={<Id value={worker.operator} />}>
          {worker.role === "run" ? "This daemon" : "Someone else"}
        </Stat>
        <Stat label="Backstop" note={backstops.join(", ")}>
          {backstops.length > 0 ? "Covered" : "None"}
        </Stat>
      </dl>
    </div>
  );
}
