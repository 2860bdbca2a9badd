import { SiderealError } from "../../base/errors.js";
import { untilAborted } from "../../base/until-aborted.js";
import { followLedgers } from "../../chain/feed/follow-ledgers.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { DecodeProblem } from "../../decode/problems.js";
import { tryRead } from "../engine/conditions/try-read.js";
import type { PlanInput } from "../engine/monitors/monitor-plan.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import { rpcTooSlow } from "./refusal.js";
import type { DryRun } from "./schemas/alerts.js";

const PIECE = { first: 5, most: 100 };
const MAX_PROBLEMS = 20;

export interface DryRunBounds {
  readonly ledgers: number;
  readonly limit: number;
  /** When it aborts, what has been read so far is the answer. */
  readonly signal: AbortSignal;
}

/** Reads back from the tip in growing pieces, so that whichever bound ends it, the newest ledgers have been read. */
export async function dryRun(network: NetworkEngine, input: PlanInput, { ledgers, limit, signal }: DryRunBounds) {
  const { client, lists } = network.context;
  const tooSlow = (cause: unknown) => (signal.aborted ? rpcTooSlow : cause);
  const [plan, { oldest, latest }] = await Promise.all([
    untilAborted(network.monitors.compile(input), signal),
    client.bounds(signal),
  ]).catch((error: unknown) => Promise.reject(tooSlow(error)));
  const { decoder } = plan;
  await lists.refresh(plan.lists);
  const tried = await tryRead(plan, client, signal);

  const read = async (from: number, to: number) => {
    const piece = { matched: 0, matches: [] as Occurrence[], problems: [] as DecodeProblem[] };
    for await (const { slices } of followLedgers({ client, needs: decoder.needs, from, to, signal })) {
      for (const slice of slices) {
        const { matches, problems } = decoder.decode(slice);
        piece.matched += matches.length;
        piece.matches = [...piece.matches, ...matches.map(({ occurrence }) => occurrence)].slice(-limit);
        piece.problems = [...piece.problems, ...problems].slice(-MAX_PROBLEMS);
      }
    }
    return piece;
  };

  const to = latest.sequence;
  const first = Math.max(oldest.sequence, to - ledgers + 1);
  const found = { from: to + 1, to, matched: 0, matches: [] as Occurrence[], problems: [] as DecodeProblem[] };
  let stoppedBy: DryRun["stoppedBy"] = "ledgers";
  for (let size = PIECE.first; found.from > first; size = Math.min(size * 2, PIECE.most)) {
    if (found.matched >= limit) {
      stoppedBy = "matches";
      break;
    }
    const from = Math.max(first, found.from - size);
    try {
      const piece = await read(from, found.from - 1);
      found.from = from;
      found.matched += piece.matched;
      found.matches = [...found.matches, ...piece.matches.reverse()].slice(0, limit);
      found.problems = [...found.problems, ...piece.problems.reverse()].slice(0, MAX_PROBLEMS);
    } catch (error) {
      // The old edge of a node's history moves on while this reads.
      const dropped = error instanceof SiderealError && ["history_gap", "start_out_of_range"].includes(error.code);
      if (found.from > to || !(signal.aborted || dropped)) throw tooSlow(error);
      if (!dropped) stoppedBy = "time";
      break;
    }
  }
  return {
    ...found,
    stoppedBy,
    warnings: [...decoder.warnings.map(({ message }) => message), ...(tried ? [tried.text] : [])],
  };
}
