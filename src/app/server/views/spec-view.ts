import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { faultsOf } from "./faults.js";

export async function specViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "specs");
  return (spec: unknown, id: string) => ({ id, spec, status: faultOf(id) && { fault: faultOf(id) } });
}
