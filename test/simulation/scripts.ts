import { WorkerHistory } from "../../src/store/workers/record/worker-history.js";
import { Person, RESOLUTIONS } from "../chaos/cast/person.js";
import { refusal } from "../chaos/cast/refusal.js";
import { Strangers } from "../chaos/cast/strangers.js";
import { ledgersPass, type Script } from "../chaos/cast/world.js";
import { Random } from "../chaos/random.js";
import { sc } from "../support/ledgers.js";
import { ITEMS, items } from "./items/cast.js";
import type { Mishaps } from "./mishaps.js";
import { PROPOSALS, proposals } from "./proposals/cast.js";
import type { Setting } from "./setting.js";

const OUTAGE = { first: 20, every: 150, ledgers: 14 };
/** The great one takes the runners' accounts for longer than any window's grace. */
const FLOODS = { usual: 30, great: 300 };

const isActive = ({ world }: Setting, margin = 0) => world.sandbox.latest.sequence + margin < world.terms.until;

async function* traffic(setting: Setting, strangers: Strangers): Script {
  const { sandbox, terms } = setting.world;
  for (let ledger = 0; isActive(setting); ledger++) {
    if (ledger % 2 === 0) await sandbox.emit(terms.source, [sc.symbol("ping")], sc.u32(ledger));
    yield await strangers.act();
  }
}

async function* floods(setting: Setting, strangers: Strangers, random: Random): Script {
  yield* ledgersPass(random.between(40, 60));
  for (let count = 0; isActive(setting); count++) {
    await strangers.flood(count % 20 === 2 ? FLOODS.great : FLOODS.usual);
    yield* ledgersPass(random.between(60, 140));
  }
}

async function* refusals(setting: Setting, strangers: Strangers, random: Random): Script {
  while (isActive(setting, 30)) {
    yield* refusal(setting.world, strangers, random);
    yield* ledgersPass(random.between(1, 40));
  }
}

/** Edits the config. Each host reloads it at a time of its own, and one that starts reads it anyway. */
function edit({ jobs, hosts, world }: Setting, kind: "arguments" | "timing", random: Random): void {
  if (kind === "arguments") jobs.editArguments();
  else jobs.editTiming(random);
  for (const host of hosts) host.reloadAt = world.sandbox.latest.sequence + random.between(0, 12);
}

async function* edits(setting: Setting, random: Random): Script {
  yield* ledgersPass(4);
  for (let count = 0; isActive(setting, 15); count++) {
    edit(setting, count % 2 === 0 ? "timing" : "arguments", random);
    yield* ledgersPass(random.between(35, 65));
  }
}

/** All three runners are down at once, and come back to an edit with windows owed. */
async function* outages(setting: Setting, mishaps: Mishaps, random: Random): Script {
  yield* ledgersPass(OUTAGE.first);
  while (isActive(setting, OUTAGE.ledgers)) {
    for (const runner of setting.runners) runner.crash(OUTAGE.ledgers);
    edit(setting, mishaps.counts.outages++ % 2 === 0 ? "arguments" : "timing", random);
    yield* ledgersPass(OUTAGE.every);
  }
}

async function* resolutions({ world, database }: Setting, random: Random): Script {
  const history = new WorkerHistory(database);
  const person = new Person(world, async (windowIds, choice, reason) => {
    for (const windowId of windowIds) {
      await history.resolve(windowId, { ...RESOLUTIONS[choice], by: "script", reason }).catch((error) => {
        // A window whose queue has a call under way is left for the next visit, and one may have been settled since.
        if (error.code !== "window_claimed" && error.code !== "not_resolvable") throw error;
      });
    }
  });
  for (;;) {
    await person.visit();
    yield* ledgersPass(random.between(1, 15));
  }
}

/** A worker of each kind is paused in turn. */
async function* pausing(setting: Setting, mishaps: Mishaps, random: Random): Script {
  // One crash can strand a time worker's claim for a whole pause. Each of relay's events has a queue of its own.
  const turns = [["b", "relay"], [PROPOSALS.id], [ITEMS]];
  yield* ledgersPass(random.between(3, 6));
  while (isActive(setting)) {
    yield* setting.pauses.pause(turns[mishaps.counts.pauses++ % turns.length], random.between(6, 10));
    yield* ledgersPass(random.between(5, 18));
  }
}

/** All that happens to the runners from outside, but for the mishaps of single steps. Each takes a step a ledger. */
export function scriptsOf(setting: Setting, mishaps: Mishaps, seed: number): Script[] {
  const random = (stream: string) => new Random(seed, stream);
  const strangers = new Strangers(setting.world, random("strangers"), { windows: 25, rushes: 15 });
  return [
    traffic(setting, strangers),
    floods(setting, strangers, random("floods")),
    refusals(setting, strangers, random("refusals")),
    edits(setting, random("edits")),
    outages(setting, mishaps, random("outages")),
    resolutions(setting, random("person")),
    proposals(setting.world, setting.timelock, strangers, random("proposals")),
    items(setting.world, setting.list, strangers, random("items")),
    pausing(setting, mishaps, random("pauses")),
  ];
}
