import type { Database } from "../../../store/database/database.js";
import type { Plan } from "../plan/plan.js";

/** Writes all of a plan or nothing. False if the store no longer has the resources that it was checked against. */
export async function writePlan(database: Database, { steps, checkedAgainst }: Plan): Promise<boolean> {
  const write = async (transaction: Database) => {
    if (checkedAgainst && !(await checkedAgainst.isCurrent(transaction))) return false;
    for (const step of steps) await step.write(transaction);
    return true;
  };
  const written = await database.insistently((transaction) => transaction.exclusively("resources", write));
  if (written) for (const step of steps) step.stored?.();
  return written;
}
