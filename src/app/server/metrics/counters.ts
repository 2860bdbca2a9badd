import { Counter, Histogram, type Registry } from "prom-client";
import { WINDOW_STATUSES } from "../../../verify/verdicts/window-verdict.js";
import type { Daemon } from "../../engine/daemon.js";
import { byId } from "../../engine/resources/resources.js";

const RESOURCE_LABELS = [
  ["monitor", "monitors"],
  ["sink", "sinks"],
  ["worker", "workers"],
  ["backstop", "backstops"],
] as const;

const OUTCOMES = ["submitted", "contract_rejected", "failed", "guarded", "over_budget", "unknown"];

/** Counts what this process does. Gives the function that brings the label sets into line with the resources. */
export function countEvents(daemon: Daemon, registry: Registry): () => Promise<void> {
  const { events } = daemon.context;
  const counters: Counter[] = [];
  const counter = (name: string, help: string, ...labelNames: string[]) => {
    const made = new Counter({ name: `sidereal_${name}_total`, help, labelNames, registers: [registry] });
    counters.push(made);
    return made;
  };
  const histogram = (name: string, help: string, labelNames: string[], buckets: number[]) =>
    new Histogram({ name: `sidereal_${name}`, help, labelNames, buckets, registers: [registry] });

  const calls = counter("rpc_calls", "Requests to an endpoint", "network", "endpoint", "method");
  const errors = counter("rpc_errors", "Requests to an endpoint that failed", "network", "endpoint", "code");
  const seconds = [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
  const durations = histogram(
    "rpc_duration_seconds",
    "Time taken by a request to an endpoint",
    ["network", "endpoint"],
    seconds,
  );
  events.on("rpcCall", (network, { endpoint, method, durationMs, error }) => {
    calls.inc({ network, endpoint, method });
    durations.observe({ network, endpoint }, durationMs / 1000);
    if (error) errors.inc({ network, endpoint, code: error });
  });

  const matches = counter("matches", "Occurrences that a monitor matched", "monitor");
  const whereErrors = counter("where_errors", "Occurrences on which a monitor's filter failed", "monitor");
  const undecodable = counter("undecodable", "Events and envelopes that were stepped over", "network");
  const deliveries = counter("deliveries", "Tries at delivering an alert: delivered, retry or dead", "sink", "outcome");
  events.on("matches", (_network, found) => {
    for (const { subscriptionId } of found) matches.inc({ monitor: subscriptionId });
  });
  events.on("problem", (network, problem) => {
    if (problem.kind === "undecodable") undecodable.inc({ network });
    else whereErrors.inc({ monitor: problem.subscriptionId });
  });
  events.on("delivery", (sink, outcome, count) => deliveries.inc({ sink, outcome }, count));

  const submissions = counter("submissions", `Tries at a window: ${OUTCOMES.join(", ")}`, "worker", "outcome");
  const fees = counter("fees_stroops", "Fees charged, after refunds", "worker");
  const ledgers = [1, 2, 3, 5, 8, 12, 24, 60, 720];
  const latency = histogram(
    "submission_latency_ledgers",
    "Ledgers from a window's condition ledger to its call",
    ["network"],
    ledgers,
  );
  events.on("submission", ({ network, workerId: worker, status, feeCharged = 0, latencyLedgers }) => {
    // It is reported again when its fate is known.
    if (status === "in_flight") return;
    submissions.inc({ worker, outcome: status });
    fees.inc({ worker }, feeCharged);
    if (status === "submitted" && latencyLedgers !== undefined) latency.observe({ network }, latencyLedgers);
  });

  const verdicts = counter("verdicts", "Windows, counted when they are decided", "worker", "status");
  const trips = counter("guard_trips", "Price checks that held a worker back", "worker");
  const interventions = counter("backstop_interventions", "Calls that a backstop tried", "backstop", "outcome");
  events.on("verdict", (_network, { workerId: worker, status }, decidedBefore) => {
    if (status !== "pending" && !decidedBefore) verdicts.inc({ worker, status });
  });
  events.on("trip", (_network, worker) => trips.inc({ worker }));
  events.on("intervention", (_network, { subscriptionId, result }) =>
    interventions.inc({ backstop: subscriptionId, outcome: result.status }),
  );

  return async () => {
    const { resources } = daemon.desired;
    const known = RESOURCE_LABELS.map(([label, kind]) => [label, byId(resources, kind)] as const);
    for (const metric of counters) {
      for (const { labels } of (await metric.get()).values) {
        if (known.some(([label, ids]) => label in labels && !ids.has(String(labels[label])))) metric.remove(labels);
      }
    }
    // Prometheus sees no increase in a series whose first sample is 1, and the first miss is the one to alert on.
    for (const network of daemon.networks.keys()) undecodable.inc({ network }, 0);
    for (const { id: monitor } of resources.monitors)
      for (const each of [matches, whereErrors]) each.inc({ monitor }, 0);
    for (const sink of Object.keys(resources.sinks)) {
      for (const outcome of ["delivered", "retry", "dead"]) deliveries.inc({ sink, outcome }, 0);
    }
    for (const { id: worker } of resources.workers) {
      for (const each of [fees, trips]) each.inc({ worker }, 0);
      for (const outcome of OUTCOMES) submissions.inc({ worker, outcome }, 0);
      for (const status of WINDOW_STATUSES) if (status !== "pending") verdicts.inc({ worker, status }, 0);
    }
    for (const { subscriptionId: backstop } of resources.backstops)
      interventions.inc({ backstop, outcome: "submitted" }, 0);
  };
}
