import { type ConcernStore, REMEMBERED } from "../../../store/app/concern-store.js";
import { subjectOf } from "./finding.js";

/** Drops the past losses of a resource that is gone, so that one which is made under its id starts clean. */
export async function forgetConcerns(store: ConcernStore, kind: string, id: string): Promise<void> {
  const rows = (await store.rows()).filter(({ holder, body }) => {
    const subject = holder === REMEMBERED ? subjectOf(JSON.parse(body)) : undefined;
    return `${subject?.kind}s` === kind && subject?.id === id;
  });
  await store.remove(rows);
}
