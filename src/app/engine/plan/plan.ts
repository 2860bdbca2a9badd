import type { Database } from "../../../store/database/database.js";
import type { DesiredState } from "../resources/desired-state.js";

/** One thing that a plan stores, such as a resource or the revisions of one network's workers. */
export interface Step {
  /** May run again after a rollback. */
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
