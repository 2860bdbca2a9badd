// The two ways to edit what a daemon runs. Each gives a plan or throws, and neither changes anything.
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../../base/errors.js";
import type { Logger } from "../../../base/logger.js";
import type { Config } from "../../config/config-schema.js";
import { refuseNewTemplateMistakes } from "../../config/template-mistakes.js";
import { declaredLists } from "../lists/list-steps.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import type { Fault } from "../resources/faults.js";
import type { RunIdentity } from "../supervise/config-runs.js";
import type { Peers } from "../supervise/peers.js";
import { type ChangeContext, changeSteps } from "./change-steps.js";
import { configRunStep, monitorReloadStep } from "./monitor-steps.js";
import type { Plan, Step } from "./plan.js";
import { planNetwork } from "./plan-network.js";
import { Proposal } from "./proposal.js";

const NEED_RESTART = ["store", "server", "networks", "leaseMs"] as const;

/** A config that is run again has new functions, so they are compared by their text. */
const textOf = (value: unknown) =>
  JSON.stringify(value, (_key, item) => (typeof item === "function" ? String(item) : item));

export interface EditContext extends ChangeContext {
  readonly peers: Peers;
  readonly identity: RunIdentity;
  readonly logger: Logger;
  /** What is wrong already, which an edit is not refused for. */
  readonly faults: (desired: DesiredState) => readonly Fault[];
}

async function networkSteps(proposal: Proposal, { networks }: EditContext): Promise<Step[]> {
  proposal.refuseFor(proposal.next.faults);
  const steps: Step[] = [];
  for (const network of networks.values()) steps.push(...(await planNetwork(proposal, network)));
  return steps;
}

/** A new config file. `next` is what the daemon is to run once the plan is written. */
export async function planReload(
  config: Config,
  running: DesiredState,
  context: EditContext,
): Promise<Plan & { next: DesiredState }> {
  const fixed: string[] = NEED_RESTART.filter((key) => !isDeepStrictEqual(config[key], running.config[key]));
  if (textOf(config.components) !== textOf(running.config.components)) fixed.push("components");
  if (fixed.length > 0) throw new InputError("restart_needed", `A change to ${fixed.join(" or ")} needs a restart`);
  const before = await running.refreshed(context.database);
  const next = await before.refreshed(context.database, config);
  const steps = await networkSteps(new Proposal(before, next, context.faults(before)), context);
  steps.push(configRunStep(context.identity, next, context.networks));
  steps.push(await context.peers.declare(next), monitorReloadStep(before, next, context.networks));
  return { next, steps: [...steps, declaredLists(config, context)] };
}

/** One resource, stored or removed through the API. */
export async function planChange(change: Change, before: DesiredState, context: EditContext): Promise<Plan> {
  const { kind, id, body } = change;
  if (before.declares(kind, id)) throw new InputError("read_only", `${kind}/${id} is declared in the config file`);
  const refuseTaken: Step = { write: (transaction) => context.peers.refuseTaken(transaction, change) };
  const own = await changeSteps(change, before, context);
  const next = await before.with(change);
  const onNetworks = await networkSteps(new Proposal(before, next, context.faults(before), change), context);
  // A removal is never held up by a template.
  if (body !== undefined) await refuseNewTemplateMistakes(before.resources, next.resources);
  return { steps: [refuseTaken, ...own, ...onNetworks], checkedAgainst: before };
}
