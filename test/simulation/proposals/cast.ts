import type { Terms } from "../../chaos/audit/terms.js";
import type { Strangers } from "../../chaos/cast/strangers.js";
import type { Script, World } from "../../chaos/cast/world.js";
import type { Random } from "../../chaos/random.js";
import { executing } from "../../delays/timelock.js";

/** One crash can outlast these terms, so the backstop often races the runners. */
export const PROPOSALS = { id: "execute", bound: 3, grace: 2 };

const LEDGER_SECONDS = 5;

export function proposalsWorker({ operator, from, until }: Terms, timelock: string, role: string) {
  return {
    ...executing(timelock),
    id: PROPOSALS.id,
    network: "local",
    role,
    operator,
    latencyBoundLedgers: PROPOSALS.bound,
    graceLedgers: PROPOSALS.grace,
    activeFrom: from,
    activeUntil: until,
    limits: { dailyFeeStroops: 1e12 },
  };
}

/** Has the database itself note each envelope that is journalled, with the state that its window has at that instant. */
export async function logJournal({ rows }: World): Promise<void> {
  const note = "insert into journal_log select window_id, state from windows where window_id = new.window_id";
  await rows("create table journal_log (window_id text, state text)");
  await rows(`create trigger log_first after insert on submissions begin ${note}; end`);
  await rows(`create trigger log_higher after update of attempts on submissions begin ${note}; end`);
}

/** Queues proposals, a few of them overdue, and cancels half: before their due ledger, in it, or after it. */
export async function* proposals(world: World, timelock: string, strangers: Strangers, random: Random): Script {
  const { sandbox, terms } = world;
  const cancellations = new Map<number, number>();
  for (let id = 0; sandbox.latest.sequence < terms.until || cancellations.size > 0; yield) {
    const next = sandbox.latest.sequence + 1;
    if (next <= terms.until && random.percent(65)) {
      const seconds = random.between(-5, 45);
      const eta = BigInt(sandbox.latest.closeTime + LEDGER_SECONDS + seconds);
      await strangers.send(timelock, "queue", [++id, eta]);
      const due = next + Math.max(0, Math.ceil(seconds / LEDGER_SECONDS));
      // Ours lands in the ledger after the due one, unless something holds it up.
      const ledger = random.pick([random.between(next, due), due, due + 1, due + random.between(2, 7)]);
      if (random.percent(55)) cancellations.set(id, ledger);
    }
    for (const [cancelled, ledger] of cancellations) {
      if (ledger > next) continue;
      await strangers.send(timelock, "cancel", [cancelled]);
      cancellations.delete(cancelled);
    }
  }
}
