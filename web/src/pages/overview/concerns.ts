import type { Network, Status, Verdict } from "../../api/types.js";
import { formatBalance, formatCount, plural, total } from "../../format/amount.js";
import { abbreviate, clip } from "../../format/text.js";

export interface Concern {
  /** `bad` is work that is not being done; `warn` may become that. */
  readonly tone: "bad" | "warn";
  readonly text: string;
  readonly href?: string;
}

/** How long a miss stays a concern, in seconds of chain time. */
const RECENT_SECONDS = 86_400;

function* ofNetwork({ id, state, lag, endpoints, balances, protocolWarning }: Network): Generator<Concern> {
  if (protocolWarning) yield { tone: "warn", text: `${id}: ${protocolWarning}.` };
  if (state === "paused") yield { tone: "warn", text: `${id} is paused: its monitors see nothing new.` };
  if (state === "catching-up")
    yield { tone: "warn", text: `${id} is catching up, ${plural(lag ?? 0, "ledger")} behind.` };
  for (const endpoint of endpoints) {
    if (endpoint.state === "healthy" || endpoint.state === "unknown") continue;
    const what = endpoint.state === "wrong-network" ? "on another network" : endpoint.state;
    yield { tone: "warn", text: `Endpoint ${endpoint.name} of ${id} is ${what}.` };
  }
  for (const { account, spendableStroops, low } of balances) {
    if (low)
      yield {
        tone: "warn",
        text: `${abbreviate(account)} has only ${formatBalance(spendableStroops)} left for fees on ${id}.`,
      };
  }
}

function* ofWorker({ id, status }: Status["workers"][number]): Generator<Concern> {
  const href = `#/workers/${id}`;
  if (status.state === "paused") yield { tone: "warn", href, text: `${id} is paused: it fires nothing.` };
  if (status.breaker.open) yield { tone: "bad", href, text: `The breaker of ${id} is open: it fires nothing.` };
  else if (status.unknown > 0)
    yield { tone: "bad", href, text: `${id} has ${plural(status.unknown, "window")} of unknown fate.` };
  else if (status.held > 0)
    yield { tone: "bad", href, text: `${id} has ${plural(status.held, "window")} held since an edit.` };
  else if (status.error) yield { tone: "bad", href, text: `${id}: ${status.error}` };
  else if (status.state === "needs-attention") yield { tone: "bad", href, text: `${id} needs attention.` };
}

function* ofMisses({ workers, networks }: Status, missed: readonly Verdict[]): Generator<Concern> {
  for (const { id, network } of workers) {
    const since = (networks.find((one) => one.id === network)?.tipCloseTime ?? 0) - RECENT_SECONDS;
    const own = missed.filter(
      ({ workerId, conditionTime, excused }) => workerId === id && conditionTime >= since && !excused,
    );
    if (own.length === 0) continue;
    const open = own.filter(({ settlement }) => !settlement).length;
    const sequel = open > 0 ? `${formatCount(open)} still unsettled` : "since settled";
    const text = `${id} missed ${plural(own.length, "window")} in the last 24 hours, ${sequel}.`;
    yield { tone: open > 0 ? "bad" : "warn", href: `#/workers/${id}`, text };
  }
}

function* ofAlerts({ monitors, sinks }: Status): Generator<Concern> {
  const dead = total(sinks, ({ status }) => status.dead);
  if (dead > 0)
    yield { tone: "warn", href: "#/dead-letters", text: `${plural(dead, "alert")} could not be delivered.` };
  for (const { id, status } of monitors) {
    if (status.suspensions.length > 0)
      yield { tone: "bad", href: "#/dead-letters", text: `Alerts of ${id} were held back by a full backlog.` };
    const href = "#/monitors";
    const [alarm, ...more] = status.alarms;
    if (alarm) {
      const others = more.length > 0 ? ` It has ${plural(more.length, "more alarm")}.` : "";
      yield { tone: "bad", href, text: `${id} has raised an alarm: ${clip(alarm.message, 200)}.${others}` };
    }
    if (status.readError)
      yield { tone: "bad", href, text: `${id} cannot read its value: ${clip(status.readError, 200)}` };
    for (const { nextLedger, problem } of status.replays) {
      if (problem)
        yield { tone: "warn", href, text: `${id} stands at the old ledger ${nextLedger}: ${clip(problem, 200)}` };
    }
    if (status.whereErrors > 0)
      yield {
        tone: "warn",
        href: "#/monitors",
        text: `The filter of ${id} failed ${plural(status.whereErrors, "time")}.`,
      };
  }
}

function faultConcern({ kind, id, setAside, reason }: Status["faults"][number]): Concern {
  if (!setAside) return { tone: "warn", text: `${kind}/${id}: ${reason}` };
  return { tone: "bad", text: `${kind}/${id} is set aside: ${reason}` };
}

/** Everything that keeps the answer to "is it well?" from being yes, the gravest first. */
export function concernsOf(status: Status, missed: readonly Verdict[]): Concern[] {
  return [
    ...status.problems.map((text): Concern => ({ tone: "bad", text })),
    ...status.faults.map(faultConcern),
    ...status.workers.flatMap((worker) => [...ofWorker(worker)]),
    ...ofMisses(status, missed),
    ...status.networks.flatMap((network) => [...ofNetwork(network)]),
    ...ofAlerts(status),
  ].sort((a, b) => a.tone.localeCompare(b.tone));
}
