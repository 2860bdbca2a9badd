import { CONCERN_KINDS } from "../../../notify/concern-kinds.js";
import type { Notice } from "../../../notify/notice.js";
import type { DesiredState } from "../resources/desired-state.js";

/** These say that alerts or calls are not coming, which a reader would otherwise take for a quiet chain. */
export const MUST_BE_HEARD = new Set([
  "backstop.standing_down",
  "daemon.store_away",
  "operator.foreign_anchor",
  "operator.signer_down",
  "operator.signer_recovered",
  "network.config_pending",
  "network.rpc_down",
  "network.rpc_recovered",
  "network.tip_stale",
  "source.gap",
  "source.halted",
  "source.fees_unknown",
  "source.calls_unseen",
  "monitor.spec_outdated",
  "monitor.cannot_match",
  "monitor.read_failed",
  "monitor.read_recovered",
  "monitor.rate_overflow",
  "monitor.replay_failed",
]);

const TROUBLE_AND_ENDS = new Set(
  Object.entries(CONCERN_KINDS).flatMap(([type, { endedBy }]) => [type, endedBy ?? type]),
);

const READ_BY_PEOPLE = new Set(["slack", "discord", "telegram", "email", "pagerduty"]);

interface Listeners {
  readonly sinks: readonly string[];
  /** Whether all of them are the operator's, and so may read what the failing service said. */
  readonly mayKnowReason: boolean;
}

/**
 * Who hears of trouble at a sink, or with no `subject`, of trouble that concerns them all. Three groups are added in
 * turn, until one has a sink that is not failing itself: the networks' `notify`; the config file's sinks that serve no
 * worker or backstop; and sinks that may be a customer's.
 */
export function listenersFor(
  subject: string | undefined,
  { config, resources }: Pick<DesiredState, "config" | "resources">,
  isFailing: (sink: string) => boolean,
): Listeners {
  const { monitors, workers, backstops } = resources;
  const notifiedBy = (owners: readonly { notify: readonly string[] }[]) => owners.flatMap(({ notify }) => notify);
  const declared = Object.keys(config.sinks);
  const ofSubscribers = new Set(notifiedBy(backstops));
  const ofWorkers = new Set(notifiedBy(workers));
  const inFile = declared.filter((sink) => !ofSubscribers.has(sink));
  const besideSubject = notifiedBy(
    [...monitors, ...workers, ...backstops].filter(({ notify }) => notify.some((sink) => sink === subject)),
  );
  const groups = [
    { sinks: notifiedBy(Object.values(config.networks)), mayKnowReason: true },
    { sinks: inFile.filter((sink) => !ofWorkers.has(sink)), mayKnowReason: true },
    { sinks: [...inFile.filter((sink) => ofWorkers.has(sink)), ...besideSubject], mayKnowReason: false },
  ];

  const chosen = new Set<string>();
  let mayKnowReason = true;
  for (const group of groups) {
    const added = group.sinks.filter((sink) => sink !== subject && !chosen.has(sink));
    for (const sink of added) chosen.add(sink);
    if (added.length > 0) mayKnowReason &&= group.mayKnowReason;
    if (!added.every(isFailing)) break;
  }
  return { sinks: [...chosen], mayKnowReason };
}

/**
 * A worker's notices go to its sinks and its backstops'; the operator's to every worker's; all to the network's. Trouble
 * that would so reach nobody goes to its monitor's sinks, or else to the config file's.
 */
export function listenersOf(
  { type, workerId, data }: Notice,
  network: string,
  desired: Pick<DesiredState, "config" | "resources">,
): string[] {
  const { workers, backstops, monitors } = desired.resources;
  const concerns = (id: string) => id === workerId || type.startsWith("operator.");
  const concerned = workers.filter((worker) => worker.network === network && concerns(worker.id));
  const ids = new Set(concerned.map(({ id }) => id));
  const covering = backstops.filter((backstop) => ids.has(backstop.workerId) || backstop.workerId === workerId);
  const ofNetwork = desired.config.networks[network]?.notify ?? [];
  const named = new Set([...ofNetwork, ...[...concerned, ...covering].flatMap(({ notify }) => notify)]);
  if (named.size > 0 || !TROUBLE_AND_ENDS.has(type)) return [...named];

  const ofMonitor = monitors.find(({ id }) => id === data?.monitor)?.notify ?? [];
  const ofFile = listenersFor(undefined, desired, () => false);
  if (MUST_BE_HEARD.has(type)) return [...(ofMonitor.length > 0 ? ofMonitor : ofFile.sinks)];

  // Other trouble is not sent to a program that takes a monitor's matches, nor to another customer's sink.
  const takesMatches = new Set(monitors.flatMap(({ notify }) => notify));
  const isForPeople = (sink: string) =>
    !takesMatches.has(sink) || READ_BY_PEOPLE.has(desired.resources.sinks[sink]?.type ?? "");
  const own = ofMonitor.filter(isForPeople);
  const mayHear = ofFile.mayKnowReason || (workerId === undefined && !type.startsWith("resource."));
  return own.length > 0 ? own : ofFile.sinks.filter((sink) => mayHear && isForPeople(sink));
}
