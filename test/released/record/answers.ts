import type { Operation } from "./story.js";

const PAGED = [
  "windows",
  "submissions",
  "verdicts",
  "interventions",
  "workers/guarded/breaker/history",
  "matches",
  "notices",
  "deliveries",
  "dead-letters",
  "suspensions",
  "gaps",
  "scores",
];

const whole = (item: any) => item;

/** What is kept of each list's items. The rest is counted or worked out by the process, and is not in the store. */
const LISTS: Record<string, (item: any) => object> = {
  ...Object.fromEntries(PAGED.map((name) => [`${name}?limit=200`, whole])),
  specs: whole,
  sinks: whole,
  monitors: ({ status: { pending, dead, suspensions }, ...rest }) => ({
    ...rest,
    status: { pending, dead, suspensions },
  }),
  workers: (worker) => ({ ...worker, status: { ...worker.status, nextDueMs: undefined } }),
  backstops: ({ status: { cancelled }, ...rest }) => ({ ...rest, status: { cancelled } }),
  networks: ({ id, passphrase, cursor, gaps }) => ({ id, passphrase, cursor, gaps }),
};

/** Every item that the API lists, in its order. */
export async function askApi(daemon: Operation) {
  const answers: { path: string; item: object }[] = [];
  for (const [name, keep] of Object.entries(LISTS)) {
    const path = `/v1/${name}`;
    const { items, next } = await daemon.request("GET", path);
    if (items.length === 0 || next !== undefined) throw new Error(`${path} is empty, or has more than a page`);
    for (const item of items) answers.push({ path, item: keep(item) });
  }
  return answers;
}
