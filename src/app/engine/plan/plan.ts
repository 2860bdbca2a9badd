import type { Database } from "../../../store/database/database.js";
import type { DesiredState } from "../resources/desired-state.js";

/** One thing that a plan stores, such as a resource or the revisions of one network's workers. */
export interface Step {
  write(transaction: Database): Promise<unknown>;
  /** Called once the transaction has committed. */
  stored?(): void;
}

/** An edit that has passed every check. Making it has changed nothing. */
export interface Plan {
  readonly steps: readonly Step[];
  /** Given if the plan holds only while the store still has these resources. */
  readonly checkedAgainst?: Pick<DesiredState, "isCurrent">;
}

/** Writes all of a plan or nothing. False if the store no longer has the resources that it was checked against. */
export async function writePlan(database: Database, { steps, checkedAgainst }: Plan): Promise<boolean> {
  const written = await database.exclusively("resources", async (transaction) => {
    if (checkedAgainst && !(await checkedAgainst.isCurrent(transaction))) return false;
    for (const step of steps) await step.write(transaction);
    return true;
  });
  if (written) for (const step of steps) step.stored?.();
  return written;
}
