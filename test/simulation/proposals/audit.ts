// What should have become of a timelock's proposals, from its own events and the words of docs/fire/delays.md.
import { isDeepStrictEqual } from "node:util";
import type { ChainEvent } from "../../chaos/audit/chain-record.js";
import type { Evidence, Finding } from "../../chaos/audit/terms.js";
import { agree, type Verdict } from "../../chaos/audit/verdicts.js";
import { follows, groupBy } from "../../chaos/audit/windows.js";
import { PROPOSALS } from "./cast.js";

interface Proposal {
  windowId: string;
  queued: ChainEvent;
  /** The first ledger from its own on that closed at or after its time. */
  due: number;
  cancel?: ChainEvent;
  runs: ChainEvent[];
}

export interface ProposalRecords {
  stored: Verdict[];
  verified: Verdict[];
  /** Each journalled envelope's window, and the state in which that was stored at the time. */
  journal: { windowId: string; state: string }[];
}

/** No id is queued twice. */
function proposalsOf({ chain }: Evidence, timelock: string): Proposal[] {
  const events = chain.events.filter(({ contract }) => contract === timelock);
  return [...groupBy(events, ({ subject }) => String(subject)).values()].flatMap((own) => {
    const queued = own.find(({ name }) => name === "queued");
    if (!queued) return [];
    const eta = Number((queued.data as { eta: bigint }).eta);
    const due = chain.ledgers.find(({ sequence, closeTime }) => sequence >= queued.ledger && closeTime >= eta);
    return {
      windowId: `${PROPOSALS.id}:e:${queued.id}`,
      queued,
      due: due?.sequence ?? Infinity,
      cancel: own.find((event) => event.name === "canceled" && follows(event, queued)),
      runs: own.filter(({ name }) => name === "executed"),
    };
  });
}

function rulingOn({ due, cancel, runs: [run] }: Proposal, operator: string) {
  const end = cancel && (!run || follows(run, cancel)) ? cancel : run;
  const deadline = due + PROPOSALS.bound;
  if (!end || end.ledger > deadline + PROPOSALS.grace) return { status: "missed", reason: "grace-ended" };
  const isOnTime = end.ledger <= deadline;
  if (end === run && run.by === operator) return { status: isOnTime ? "fired" : "late" };
  const status = isOnTime ? "not-due" : "missed";
  if (end === run) return { status, reason: "settled-by-other" };
  return { status, reason: "cancelled", cancellation: { ledger: end.ledger, txHash: end.hash } };
}

const gist = ({ status, reason, cancellation, conditionLedger, queuedLedger }: Partial<Verdict> = {}) => ({
  status,
  reason,
  cancellation,
  conditionLedger,
  queuedLedger,
});

function verdictOn(proposal: Proposal, operator: string) {
  const { due, cancel, queued } = proposal;
  const conditionLedger = Math.min(due, cancel?.ledger ?? Infinity);
  return gist({ ...rulingOn(proposal, operator), conditionLedger, queuedLedger: queued.ledger });
}

/**
 * A proposal is executed once and not before its time, unless it is cancelled. Then only a call that was journalled
 * before the cancellation was stored may land, and none if it came by the due ledger. Its verdicts are the checker's.
 */
export function checkProposals(evidence: Evidence, timelock: string, { stored, verified, journal }: ProposalRecords) {
  const { operator, backstop } = evidence.terms;
  const findings: Finding[] = [];
  const report = (kind: string, detail: string) => findings.push({ kind, detail });
  const proposals = proposalsOf(evidence, timelock);
  const journalled = groupBy(journal, ({ windowId }) => windowId);
  for (const { windowId, due, cancel, runs } of proposals) {
    const what = `${windowId}, due in ${due}, cancelled in ${cancel?.ledger}, executed in [${runs.map(({ ledger }) => ledger).join()}]`;
    const states = (journalled.get(windowId) ?? []).map(({ state }) => state);
    if (runs.length > 1) report("proposal executed twice", what);
    if (runs.length === 0 && !cancel) report("proposal not executed", what);
    if (runs.some(({ ledger }) => ledger < due)) report("proposal executed early", what);
    if (runs.length > 0 && cancel?.ledger <= due) report("cancelled proposal executed", what);
    if (runs.length > states.length) report("execution not journalled", what);
    if (states.includes("cancelled")) report("journalled after its cancellation", what);
  }

  const [ours, theirs] = [stored, verified].map((all) => new Map(all.map((verdict) => [verdict.windowId, verdict])));
  const expected = new Map(proposals.map((proposal) => [proposal.windowId, verdictOn(proposal, operator)]));
  for (const id of new Set([...expected.keys(), ...ours.keys(), ...theirs.keys()])) {
    const given = `verified ${JSON.stringify(theirs.get(id))}`;
    if (!agree(ours.get(id), theirs.get(id))) {
      report("proposal's verdict differs", `${id}: stored ${JSON.stringify(ours.get(id))}, ${given}`);
    }
    if (!isDeepStrictEqual(gist(theirs.get(id)), expected.get(id))) {
      report("proposal's verdict wrong", `${id} is ${JSON.stringify(expected.get(id))}: ${given}`);
    }
  }

  const count = (test: (proposal: Proposal) => unknown) => proposals.filter(test).length;
  return {
    findings,
    queued: proposals.length,
    executed: count(({ runs }) => runs.length),
    executedByBackstop: count(({ runs }) => runs[0]?.by === backstop),
    cancelledBeforeDue: count(({ cancel, due }) => cancel?.ledger < due),
    cancelledAtDue: count(({ cancel, due }) => cancel?.ledger === due),
    cancelledWhileOwed: count(({ cancel, due, runs: [run] }) => cancel?.ledger > due && (!run || follows(run, cancel))),
  };
}
