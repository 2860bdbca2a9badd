import { type ContractEnv, defineContract } from "../../../src/sandbox/index.js";
import type { Terms } from "../../chaos/audit/terms.js";
import type { Strangers } from "../../chaos/cast/strangers.js";
import type { Script, World } from "../../chaos/cast/world.js";
import type { Random } from "../../chaos/random.js";
import { listingsOf } from "./audit.js";

/** The worker's id. */
export const ITEMS = "collect";

/** Few, so that each is listed again and again. */
const NUMBERS = Array.from({ length: 12 }, (_, number) => number);
/** Such an item stays listed after its claim, until it is dropped. Only the stored keys keep it from a second call. */
const lingers = (item: number) => item % 3 === 0;
const MOST_LINGERING = 6;
const COOLDOWN_LEDGERS = 20;

function mark(env: ContractEnv, event: string, item: number, isListed: boolean): void {
  env.set(item, isListed);
  env.publish(event, { item });
}

/** Its `claim` accepts a repeat, and an item that is not listed. */
export const itemList = defineContract({
  events: {
    Added: { prefix: ["added"], topics: { item: "u32" } },
    Claimed: { prefix: ["claimed"], topics: { item: "u32" } },
    Dropped: { prefix: ["dropped"], topics: { item: "u32" } },
  },
  functions: {
    add: { inputs: { item: "u32" }, run: (env, item) => mark(env, "Added", item, true) },
    drop: { inputs: { item: "u32" }, run: (env, item) => mark(env, "Dropped", item, false) },
    claim: {
      inputs: { item: "u32" },
      run: (env, item) => mark(env, "Claimed", item, env.get(item) === true && lingers(item)),
    },
    claimable: { output: { vec: "u32" }, run: (env) => NUMBERS.filter((item) => env.get(item)) },
  },
});

/** It has no end, since its list must be read until it is empty. */
export function itemsWorker({ operator, from }: Terms, list: string) {
  const view = { kind: "computation", contractId: list, functionName: "claimable" };
  return {
    id: ITEMS,
    network: "local",
    operator,
    targetContractId: list,
    functionName: "claim",
    args: [{ expr: "item" }],
    trigger: { ...view, forEach: "result", maxItems: 4, cooldownLedgers: COOLDOWN_LEDGERS },
    activeFrom: from,
    limits: { dailyFeeStroops: 1e12 },
  };
}

/**
 * Lists items, has strangers claim some, and drops those that linger well within their cooldown. Strangers leave the
 * lingering ones alone: if they came before its window, the worker would rightly call for such an item too.
 */
export async function* items(world: World, list: string, strangers: Strangers, random: Random): Script {
  const { sandbox, terms } = world;
  const claimAt = new Map<number, number>();
  for (; ; yield) {
    const next = sandbox.latest.sequence + 1;
    const listed: number[] = await sandbox.view(list, "claimable");
    const newest = new Map(listingsOf(world, list).map((listing) => [listing.item, listing]));
    for (const item of listed) {
      const since = next - newest.get(item).claims[0]?.ledger;
      if (since >= random.between(3, MOST_LINGERING)) await strangers.send(list, "drop", [item]);
      if (claimAt.get(item) === next) await strangers.send(list, "claim", [item]);
    }
    if (next > terms.until) continue;
    const unlisted = random.shuffled(NUMBERS.filter((item) => !listed.includes(item)));
    for (const item of unlisted.slice(0, random.pick([0, 0, 0, 1, 1, 3]))) {
      await strangers.send(list, "add", [item]);
      const isWanted = !lingers(item) && random.percent(50);
      claimAt.set(item, isWanted ? next + random.pick([1, 1, 2, random.between(3, 8)]) : 0);
    }
  }
}
