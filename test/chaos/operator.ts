import { setTimeout as delay } from "node:timers/promises";
import { Person, RESOLUTIONS } from "./cast/person.js";
import type { Installation } from "./installation.js";

const LOOK_EVERY_MS = 100;
/** Many ledgers close while a command starts. By this age no stranger is about to call a window that is looked up. */
const PATIENCE_LEDGERS = 35;

/** Follows edits and claims in the store, and resolves held windows by command. Gives the function that stops it. */
export function attend(installation: Installation): () => Promise<void> {
  const { stage, replicas } = installation;
  const resolve = async (windowIds: string[], choice: string, reason: string) => {
    const flags = Object.entries({ ...RESOLUTIONS[choice], reason, by: "script", config: replicas[0].configPath });
    const args = flags.flatMap(([name, value]) => [`--${name}`, String(value)]);
    // The store may be away, or a call under way. What is still held is tried again, and is unfired if that never works.
    await installation.sidereal("claims", "resolve", ...windowIds, ...args).catch(() => {});
  };
  const person = new Person(stage, resolve, PATIENCE_LEDGERS);

  let attending = true;
  const repeat = async (work: () => Promise<unknown>) => {
    for (; attending; await delay(LOOK_EVERY_MS)) await work();
  };
  const stopped = Promise.all([
    repeat(() => stage.jobs.observe()),
    repeat(() => installation.stranded.forgetEnded()),
    repeat(() => person.visit()),
  ]);
  return async () => {
    attending = false;
    await stopped;
  };
}
