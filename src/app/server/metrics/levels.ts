import { Counter, Gauge, type Registry } from "prom-client";
import { version } from "../../../base/version.js";
import type { Api } from "../api.js";
import { networkView } from "../network-view.js";
import type { Concern } from "../schemas/concerns.js";
import { networkSchema } from "../schemas/networks.js";
import type { Status } from "../schemas/status.js";
import { countConcerns } from "../views/concern-counts.js";

type Sample = [labels: Record<string, string>, value: number | boolean | undefined];

/** Figures that are read afresh at each scrape. Gives the function that does so; `status` is absent without a store. */
export function readLevels(api: Omit<Api, "config">, registry: Registry) {
  const { daemon, calls, startedAt } = api;
  const updates: ((status: Status | undefined) => void)[] = [];
  let concerns: readonly Concern[] = [];
  const level = (name: string, help: string, labelNames: string[], read: (status?: Status) => Sample[] | undefined) => {
    const options = { name, help, labelNames, registers: [registry] };
    const metric: Pick<Counter, "reset" | "inc"> = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    updates.push((status) => {
      metric.reset();
      for (const [labels, value] of read(status) ?? []) if (value !== undefined) metric.inc(labels, Number(value));
    });
  };
  const single = (name: string, help: string, read: (status?: Status) => Sample[1]) =>
    level(name, help, [], (status) => [[{}, read(status)]]);
  const networks = () => [...daemon.networks.values()].map((network) => networkView(network, calls));

  level("sidereal_build_info", "Always 1, with the version as its label", ["version"], () => [[{ version }, 1]]);
  single("sidereal_ready", "1 when /ready says so", () => daemon.problems().length === 0);
  single("sidereal_store_up", "1 when the store answered this scrape", (status) => status !== undefined);
  level(
    "sidereal_concerns",
    "Ways in which it is not doing its job. All is well when every one is 0",
    ["severity", "subject"],
    () => countConcerns(concerns).map(({ count, ...labels }) => [labels, count]),
  );
  // The library's default collectors start observers that could not be stopped with the daemon.
  single("process_start_time_seconds", "When the daemon started", () => Math.floor(startedAt / 1000));
  single("process_resident_memory_bytes", "Resident memory", () => process.memoryUsage.rss());
  single("process_cpu_seconds_total", "User and system time", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });

  const ofNetworks = [
    ["sidereal_cursor_ledger", "The last ledger that is done", "cursor"],
    ["sidereal_tip_ledger", "The newest ledger seen", "tip"],
    [
      "sidereal_tip_close_time_seconds",
      "When the tip closed. Alert on its age, since lag stays 0 while no endpoint answers",
      "tipCloseTime",
    ],
    ["sidereal_lag_ledgers", "How far the cursor is behind the tip", "lag"],
    ["sidereal_gaps_total", "Ranges of ledgers that were never read. Every replica gives the store's count", "gaps"],
  ] as const;
  for (const [name, help, key] of ofNetworks) {
    level(name, help, ["network"], () => networks().map((view) => [{ network: view.id }, view[key]]));
  }
  level("sidereal_source_state", "1 for the state that a network is in", ["network", "state"], () =>
    networks().flatMap((view) =>
      networkSchema.shape.state.options.map((state): Sample => [{ network: view.id, state }, view.state === state]),
    ),
  );
  level("sidereal_endpoint_healthy", "1 for an endpoint that is answering and current", ["network", "endpoint"], () =>
    networks().flatMap(({ id, endpoints }) =>
      endpoints.map(({ name, state }): Sample => [{ network: id, endpoint: name }, state === "healthy"]),
    ),
  );
  level("sidereal_balance_stroops", "What an account that pays fees can spend", ["network", "account"], () =>
    networks().flatMap(({ id, balances }) =>
      balances.map(({ account, spendableStroops }): Sample => [{ network: id, account }, Number(spendableStroops)]),
    ),
  );

  level("sidereal_outbox_depth", "Deliveries that are pending or dead", ["sink", "state"], (all) =>
    all?.sinks.flatMap(({ id, status }) =>
      (["pending", "dead"] as const).map((state): Sample => [{ sink: id, state }, status[state]]),
    ),
  );
  level("sidereal_suspensions", "Ranges that a monitor's sinks missed and still lack", ["monitor"], (all) =>
    all?.monitors.map(({ id, status }) => [{ monitor: id }, status.suspensions.length]),
  );
  level(
    "sidereal_alarms",
    "A condition's alarms that have not ended. Absent while there are none",
    ["monitor"],
    (all) =>
      all?.monitors.flatMap(({ id, status }): Sample[] =>
        status.alarms.length > 0 ? [[{ monitor: id }, status.alarms.length]] : [],
      ),
  );
  level("sidereal_read_failing", "1 while a monitor's read fails, and otherwise absent", ["monitor"], (all) =>
    all?.monitors.flatMap(({ id, status }): Sample[] => (status.readError ? [[{ monitor: id }, 1]] : [])),
  );
  level("sidereal_windows_waiting", "Windows owed, held, or of unknown fate", ["worker", "state"], (all) =>
    all?.workers.flatMap(({ id, status }) =>
      (["owed", "unknown", "held"] as const).map((state): Sample => [{ worker: id, state }, status[state]]),
    ),
  );
  level("sidereal_windows_pending", "Windows whose due time has not come", ["worker"], (all) =>
    all?.workers.map(({ id, status }) => [{ worker: id }, status.pending]),
  );
  level("sidereal_windows_given_up", "Windows that are tried no more", ["worker"], (all) =>
    all?.workers.map(({ id, status }) => [{ worker: id }, status.givenUp]),
  );
  level("sidereal_worker_paused", "1 while a worker is paused", ["worker"], (all) =>
    all?.workers.map(({ id, status }) => [{ worker: id }, status.paused !== undefined]),
  );
  level("sidereal_worker_ended", "1 once a worker has ended", ["worker"], (all) =>
    all?.workers.map(({ id, status }) => [{ worker: id }, status.state === "ended"]),
  );
  level("sidereal_breaker_open", "1 while a breaker holds its worker back", ["worker"], (all) =>
    all?.workers.map(({ id, status }) => [{ worker: id }, status.breaker.open]),
  );
  level("sidereal_backstop_windows_watched_total", "A backstop's looks at a window", ["backstop"], (all) =>
    all?.backstops.map(({ subscriptionId, status }) => [{ backstop: subscriptionId }, status.windowsWatched]),
  );

  return (status: Status | undefined, present: readonly Concern[]) => {
    concerns = present;
    for (const update of updates) update(status);
  };
}
