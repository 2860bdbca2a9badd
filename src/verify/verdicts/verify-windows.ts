import { InputError } from "../../base/errors.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { defers, type Revision } from "../../workers/definition/revision.js";
import { Timetable } from "../../workers/windows/timetable.js";
import { type AdvanceOptions, firstCheckpoint, type Gap, Verification, type WindowCheckpoint } from "./verification.js";
import { fingerprintVerdicts, mergeVerdicts, type WindowVerdict } from "./window-verdict.js";

export interface VerifyWindowsOptions extends Pick<AdvanceOptions, "events" | "onStep" | "signal"> {
  /** One worker's revisions, oldest first. */
  revisions: readonly Revision[] | Timetable;
  history: LedgerHistory;
  /** Default: the worker's `activeFrom`, or the history's oldest ledger if that is later. */
  from?: number;
  /** Inclusive. Default: the history's latest ledger. */
  to?: number;
  /** From an earlier piece of the range, in place of `from`. */
  checkpoint?: WindowCheckpoint;
}

export interface WindowReport {
  /** Each window that opened, was decided or was settled in this piece. */
  readonly verdicts: WindowVerdict[];
  readonly fingerprint: string;
  readonly through: LedgerStamp;
  readonly checkpoint: WindowCheckpoint;
  /** Ledgers that were needed and could not be read. */
  readonly gaps: Gap[];
  /** Why arguments or due times could not be rebuilt (the first 20), or cancellations matched, each reason once. */
  readonly problems: string[];
  /** Set if the worker has delays and verification began late: windows queued before this ledger are left out. */
  readonly unseenBefore?: number;
}

/** The last ledger to judge, and any that the history holds after it and cannot decode. */
async function endOf({ to, history, signal }: VerifyWindowsOptions): Promise<{ to: number; beyond: Gap[] }> {
  if (to !== undefined) return { to, beyond: [] };
  const { latest, held } = await history.bounds(signal);
  const rest = { from: latest.sequence + 1, to: held?.to ?? 0, reason: "The newest ledgers cannot be decoded" };
  return { to: latest.sequence, beyond: rest.from <= rest.to ? [rest] : [] };
}

/** Programs keep checkpoints, and the windows in those that version 0.1 gave do not state their kind. */
function withKinds(checkpoint: WindowCheckpoint, { revisions }: Timetable): WindowCheckpoint {
  const kinds = new Map(revisions.map(({ hash, trigger }) => [hash, trigger.kind]));
  const unsettled = checkpoint.book.unsettled.map((window) => ({
    ...window,
    kind: kinds.get(window.revision) ?? window.kind,
  }));
  return { ...checkpoint, book: { ...checkpoint.book, unsettled } };
}

/**
 * Judges each of a worker's windows in a range. The result depends on the revisions and the ledgers alone, and a range
 * verified in pieces, each from the checkpoint of the one before, gives the same verdicts as the range verified whole.
 *
 * @example
 * const report = await verifyWindows({ revisions: revisionsOf(worker), history: await openExport(["./ledgers"]) });
 * console.log(report.fingerprint, report.verdicts.filter(({ status }) => status === "missed"));
 */
export async function verifyWindows(options: VerifyWindowsOptions): Promise<WindowReport> {
  const { revisions } = options;
  const timetable = revisions instanceof Timetable ? revisions : await Timetable.of(revisions);
  const [first] = timetable.revisions;
  if (!first) throw new InputError("invalid_worker", "There is nothing to verify without a revision");
  const workerId = options.checkpoint?.workerId ?? first.workerId;
  const stranger = timetable.revisions.find((revision) => revision.workerId !== workerId);
  if (stranger) throw new InputError("invalid_worker", `A revision of ${stranger.workerId} was given for ${workerId}`);

  const { to, beyond } = await endOf(options);
  const history = SharedHistory.of(options.history);
  const from = Math.min(Math.max(options.from ?? 0, first.activeFrom), to + 1);
  const initial = options.checkpoint
    ? withKinds(options.checkpoint, timetable)
    : await firstCheckpoint(timetable, first, { ...options, from });
  const verification = new Verification(timetable, initial);
  const { paused, gaps, problems } = await verification.advance({ ...options, history, to });
  const verdicts = mergeVerdicts(verification.judge.takeChanges().revised.map(({ verdict }) => verdict));
  const { assumedFrom = 0 } = initial;
  const hasUnseen = timetable.revisions.some((revision) => defers(revision) && revision.activeFrom < assumedFrom);
  return {
    ...(hasUnseen && { unseenBefore: assumedFrom }),
    verdicts,
    fingerprint: fingerprintVerdicts(verdicts),
    through: verification.book.through,
    checkpoint: verification.checkpoint,
    gaps: paused ? gaps : [...gaps, ...beyond],
    problems,
  };
}
