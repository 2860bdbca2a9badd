import { isDeepStrictEqual } from "node:util";
import type { ChainRecord } from "./chain-record.js";
import type { Arrival } from "./inbox.js";

/** What the replicas were asked to do. */
export interface Terms {
  /** The first ledger that monitors and workers answer for. */
  from: number;
  /** The contracts that emit `ping`, and that the workers call. */
  source: string;
  target: string;
  operator: string;
  backstop: string;
  feeCap: number;
  leastPayment: bigint;
  /** Each monitor's sinks. */
  sinks: { pings: string[]; payments: string[] };
  /** Due whenever Unix time is a multiple of `seconds`. Those that call `bump` pass their window's id. */
  timers: { id: string; seconds: number; calls: "bump" | "tick" }[];
  /** The worker that calls `bump` for every ping whose number divides by `every`. */
  echo: { id: string; every: number };
}

export interface Finding {
  kind: string;
  detail: string;
}

function pingsOf(chain: ChainRecord, { from, source }: Terms) {
  return chain.events.filter(({ ledger, contract, name }) => ledger >= from && contract === source && name === "ping");
}

/** Every window that the chain has opened, with its condition ledger. */
export function windowsOf(chain: ChainRecord, terms: Terms) {
  const windows: { id: string; ledger: number; calls: string }[] = [];
  for (const { id, seconds, calls } of terms.timers) {
    for (const [index, { sequence, closeTime }] of chain.ledgers.entries()) {
      if (sequence < terms.from) continue;
      const first = (Math.floor(chain.ledgers[index - 1].closeTime / seconds) + 1) * seconds;
      for (let due = first; due <= closeTime; due += seconds) {
        windows.push({ id: `${id}:t:${due * 1000}`, ledger: sequence, calls });
      }
    }
  }
  for (const { id, ledger, data } of pingsOf(chain, terms)) {
    if (Number(data) % terms.echo.every === 0) windows.push({ id: `${terms.echo.id}:e:${id}`, ledger, calls: "bump" });
  }
  return windows;
}

/** A run in which nothing happened would pass every other check. */
export function checkCoverage(chain: ChainRecord, terms: Terms): Finding[] {
  const windows = windowsOf(chain, terms);
  const seen = {
    "a ping": pingsOf(chain, terms).length > 0,
    "a payment that matches": chain.payments.some(({ stroops }) => stroops >= terms.leastPayment),
    "an event window": windows.some(({ id }) => id.includes(":e:")),
    "a time window": windows.some(({ id }) => id.includes(":t:")),
    "a fee of the operator's": chain.transactions.some(({ by, fee }) => by === terms.operator && fee > 0),
  };
  return Object.keys(seen).flatMap((what) => (seen[what] ? [] : [{ kind: "never happened", detail: what }]));
}

/** Every match up to `through` has reached each of its sinks, in order, and nothing has come that the chain lacks. */
export function checkMatches(chain: ChainRecord, log: readonly Arrival[], terms: Terms, through: number) {
  const findings: Finding[] = [];
  const report = (kind: string, detail: string) => findings.push({ kind, detail });
  const expected = {
    pings: pingsOf(chain, terms),
    payments: chain.payments.filter(({ ledger, stroops }) => ledger >= terms.from && stroops >= terms.leastPayment),
  };
  const lanes = new Map<string, { due: { id: string; hash: string; ledger: number }[]; taken: Set<string> }>();
  const hashes = new Map<string, string>();
  for (const [monitor, due] of Object.entries(expected)) {
    for (const sink of terms.sinks[monitor]) lanes.set(`${monitor} to ${sink}`, { due, taken: new Set() });
    for (const { id, hash } of due) hashes.set(`${monitor} ${id}`, hash);
  }

  const firsts = new Map<string, Arrival>();
  const owners = new Map<string, string>();
  let repeats = 0;
  for (const arrival of log.filter(({ body }) => body.type === "monitor.match")) {
    const { monitor, occurrence } = arrival.body.data;
    const match = `${monitor} ${occurrence.id}`;
    const lane = lanes.get(`${monitor} to ${arrival.sink}`);
    if (!lane || hashes.get(match) !== occurrence.tx.hash) {
      report("match unexpected", `${match} at ${arrival.sink}`);
      continue;
    }
    const first = firsts.get(match) ?? arrival;
    firsts.set(match, first);
    if (first.id !== arrival.id || !isDeepStrictEqual(first.body, arrival.body)) report("repeat differs", match);
    if ((owners.get(arrival.id) ?? match) !== match) report("id shared", `${match} and ${owners.get(arrival.id)}`);
    owners.set(arrival.id, match);
    if (lane.taken.has(occurrence.id)) repeats++;
    lane.taken.add(occurrence.id);
  }

  let deliveries = 0;
  for (const [name, { due, taken }] of lanes) {
    deliveries += taken.size;
    for (const { id, ledger } of due) if (ledger <= through && !taken.has(id)) report("match lost", `${id} of ${name}`);
    const inOrder = due.filter(({ id }) => taken.has(id));
    const early = [...taken].find((id, place) => id !== inOrder[place].id);
    if (early) report("match out of order", `${early} of ${name}`);
  }
  return { findings, matches: firsts.size, deliveries, repeats };
}

/** Every window up to `through` was called, none twice or before its time, and no fee was over the cap. */
export function checkCalls(chain: ChainRecord, terms: Terms, through: number) {
  const findings: Finding[] = [];
  const report = (kind: string, detail: string) => findings.push({ kind, detail });
  const windows = windowsOf(chain, terms);
  const byId = new Map(windows.map((window) => [window.id, window]));
  // A tick does not say which window it is for, so the nth call belongs to the nth window.
  const ticks = windows.filter(({ calls }) => calls === "tick");
  const called = new Map<string, number>();
  const calls = chain.calls.filter(({ contract }) => contract === terms.target);
  let ticked = 0;
  for (const { ledger, name, args } of calls) {
    const window = name === "tick" ? ticks[ticked] : byId.get(String(args[0]));
    if (!window || window.ledger >= ledger) {
      if (name === "tick" && ticked > 0) report("window called twice", `${ticks[ticked - 1].id}, again in ${ledger}`);
      else report("call for no window", `${name}(${args.join()}) in ${ledger}`);
      continue;
    }
    if (name === "tick") ticked++;
    if (called.has(window.id)) report("window called twice", `${window.id}, in ${called.get(window.id)} and ${ledger}`);
    called.set(window.id, ledger);
  }
  for (const { id, ledger } of windows) if (ledger <= through && !called.has(id)) report("window unfired", id);

  const paid = chain.transactions.filter(({ by }) => by === terms.operator || by === terms.backstop);
  for (const { hash, fee } of paid) if (fee > terms.feeCap) report("fee over its cap", `${fee} stroops in ${hash}`);
  return {
    findings,
    windows: called.size,
    byBackstop: calls.filter(({ by }) => by === terms.backstop).length,
    highestFee: Math.max(0, ...paid.map(({ fee }) => fee)),
  };
}

/** The stored verdicts are those that `sidereal verify` printed, and they cover exactly the chain's windows. */
export function checkVerdicts(chain: ChainRecord, terms: Terms, stored: any[], verified: any[]): Finding[] {
  const [ours, theirs] = [stored, verified].map((all) => new Map(all.map((verdict) => [verdict.windowId, verdict])));
  const opened = new Map(windowsOf(chain, terms).map(({ id, ledger }) => [id, ledger]));
  return [...new Set([...opened.keys(), ...ours.keys(), ...theirs.keys()])]
    .filter(
      (id) => !isDeepStrictEqual(ours.get(id), theirs.get(id)) || ours.get(id)?.conditionLedger !== opened.get(id),
    )
    .map((id) => ({
      kind: "verdict differs",
      detail: `${id}, opened in ${opened.get(id)}: stored ${JSON.stringify(ours.get(id))}, verified ${JSON.stringify(theirs.get(id))}`,
    }));
}
