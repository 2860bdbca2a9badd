import { SiderealError } from "../../../base/errors.js";
import { type Finding, findingOf } from "../concerns/finding.js";
import { isCutOff, PASSING_MS } from "./network-findings.js";
import { type DaemonParts, firstNetwork } from "./parts.js";

/** Loops that have crashed or keep failing, unless the store or their network explains that. */
export function loopFindings(parts: DaemonParts): Finding[] {
  const { supervisor } = parts.context;
  const engines = [...parts.networks.values()];
  const failing = [...supervisor.failingChores];
  for (const { context, workers } of engines) {
    const errors = { runner: workers.runner.status().error, verifier: workers.verifier.status().error };
    for (const [name, error] of Object.entries(errors)) {
      if (error !== undefined) failing.push([`${context.network}: the ${name}`, error]);
    }
  }
  const cutOff = engines.filter(isCutOff).map(({ context }) => `${context.network}: `);
  const about = (loop: string) =>
    ({ type: "daemon.loop_failed", network: firstNetwork(parts), data: { loop } }) as const;
  const found: Finding[] = [
    ...failing.map(([loop, error]) => ({
      ...about(loop),
      message: `${loop} keeps failing: ${error}`,
      afterMs: PASSING_MS,
    })),
    ...supervisor.crashes().map(([loop, error]) => ({ ...about(loop), message: `${loop} has crashed: ${error}` })),
  ];
  return found.filter(({ message }) => !cutOff.some((prefix) => message.startsWith(prefix)));
}

/** Whoever sends SIGHUP gets no answer, and would take it that the edit is in force. */
export function reloadFindings(parts: DaemonParts): Finding[] {
  const refusal = parts.reloadRefusal();
  if (!refusal) return [];
  // Our own errors quote no secret, but a driver's names the store's host and user.
  const error = refusal.error instanceof SiderealError ? refusal.error : undefined;
  const reason = error?.message ?? "the daemon's log has the error";
  const message = `The edited config was refused, and the old one is still running: ${reason}`;
  const hint =
    error?.code === "restart_needed" ? "Restart the daemon, or undo the edit and send it SIGHUP." : undefined;
  return [{ type: "daemon.reload_refused", network: firstNetwork(parts), message, hint }];
}

/** Resources that are set aside, lack a sink, or clash with another daemon's. */
export function resourceFindings(parts: DaemonParts): Finding[] {
  const conflicts = parts.peers.troubles().map((notice) => ({ network: firstNetwork(parts), notice }));
  return [...parts.faults(), ...conflicts].flatMap(({ network, notice }) => findingOf(network, notice) ?? []);
}

export function* backstopFindings(parts: DaemonParts): Generator<Finding> {
  const { resources } = parts.desired();
  if (resources.backstops.length === 0) return;
  const networkOf = new Map(resources.workers.map(({ id, network }) => [id, network]));
  for (const { subscriptionId: id, workerId, manifestUrl } of resources.backstops) {
    const network = networkOf.get(workerId) ?? firstNetwork(parts);
    const about = { network, workerId, subject: { kind: "backstop", id }, data: { backstop: id } } as const;
    const problem = manifestUrl === undefined ? undefined : parts.manifests.problems.get(id);
    const lacksTerms = problem !== undefined && !networkOf.has(workerId);
    const objection = parts.networks.get(network)?.workers.anchors.standDown.objections.get(workerId);
    const reason = lacksTerms ? `it has no terms yet. ${problem}` : objection?.reason;
    if (reason !== undefined) {
      yield { ...about, type: "backstop.standing_down", message: `${id} makes no call for ${workerId}: ${reason}` };
    }
    if (problem !== undefined && !lacksTerms) {
      yield { ...about, type: "backstop.manifest_failed", message: `${id} cannot use its manifest: ${problem}` };
    }
  }
}
