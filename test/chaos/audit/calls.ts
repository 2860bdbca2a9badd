import { Lane } from "./lane.js";
import type { Evidence, Finding } from "./terms.js";
import { groupBy, laneOf, supersederOf, windowsOf } from "./windows.js";

/** Plays the chain and a person's decisions through each lane. */
function replay(evidence: Evidence) {
  const { chain, terms } = evidence;
  const windows = windowsOf(evidence);
  const byId = new Map(windows.map((window) => [window.id, window]));
  const lanes = new Map<string, Lane>();
  for (const [key, [{ edition }]] of groupBy(windows, laneOf)) {
    lanes.set(key, new Lane(terms, terms.editions.get(edition.id)));
  }
  for (const call of chain.calls) if (!lanes.has(laneOf(call))) lanes.set(laneOf(call), new Lane(terms, []));

  const decided = terms.decisions.filter(({ windowId }) => byId.has(windowId));
  // The sort is stable, so an event's window opens after the calls of the event's own transaction.
  const steps = [
    ...chain.calls.map((call) => ({ ...call, take: () => lanes.get(laneOf(call)).call(call) })),
    ...windows.map((window) => ({ ...window, take: () => lanes.get(laneOf(window)).open(window) })),
    ...decided.map((decision) => {
      const window = byId.get(decision.windowId);
      const take = () => lanes.get(laneOf(window)).decide(window, decision);
      return { ledger: decision.at, order: Number.MAX_SAFE_INTEGER, take };
    }),
  ];
  for (const { take } of steps.sort((a, b) => a.ledger - b.ledger || a.order - b.order)) take();
  return { byId, lanes: [...lanes.values()] };
}

/** The windows that have had no call, and that no person has dropped. */
export function owedWindows(evidence: Evidence) {
  return replay(evidence).lanes.flatMap(({ owed }) => owed.map(({ window }) => window));
}

/**
 * Every window up to `through` was called, and no call of the operator's or the backstop's was early, a repeat that
 * its signer could have avoided, or made with arguments that an edit had superseded.
 */
export function checkCalls(evidence: Evidence, through = Infinity) {
  const { chain, terms } = evidence;
  const { byId, lanes } = replay(evidence);
  const findings: Finding[] = lanes.flatMap((lane) => lane.findings);
  for (const { window } of lanes.flatMap(({ owed }) => owed)) {
    if (window.ledger <= through) findings.push({ kind: "window unfired", detail: window.id });
  }
  for (const { windowId } of terms.decisions) {
    const window = byId.get(windowId);
    if (!window || !supersederOf(window, evidence)) findings.push({ kind: "held without cause", detail: windowId });
  }

  const taken = lanes.flatMap((lane) => lane.taken);
  const chosen = (wanted: string) => terms.decisions.filter(({ choice }) => choice === wanted).length;
  return {
    findings,
    windows: byId.size,
    byBackstop: chain.calls.filter(({ by }) => by === terms.backstop).length,
    strangers: {
      settled: taken.length,
      inConditionLedger: taken.filter(({ call, window }) => call.ledger === window.ledger).length,
      routed: taken.filter(({ call }) => call.routed).length,
      afterRefusal: taken.filter(({ call }) => call.name === "draw").length,
      rolledBack: chain.rollbacks.length,
    },
    overtakenInFlight: lanes.reduce((sum, { overtaken }) => sum + overtaken, 0),
    edits: [...terms.editions.values()].reduce((sum, own) => sum + own.length - 1, 0),
    held: { present: chosen("present"), original: chosen("original"), drop: chosen("drop") },
  };
}
