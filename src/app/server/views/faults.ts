import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type { Kind } from "../../engine/resources/resources.js";
import type * as View from "../schemas/index.js";

export function faultsOf(daemon: Daemon, desired: DesiredState, kind: Kind): (id: string) => View.Fault | undefined {
  const ofKind = daemon.faults(desired).filter((fault) => fault.kind === kind);
  const faults = new Map(ofKind.map(({ id, setAside, reason }) => [id, { setAside, reason }]));
  return (id) => faults.get(id);
}
