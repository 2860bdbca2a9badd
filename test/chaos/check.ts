import { isDeepStrictEqual } from "node:util";
import type { ChainRecord } from "./audit/chain-record.js";
import type { Finding, Terms } from "./audit/terms.js";
import { windowsOf } from "./audit/windows.js";
import type { Arrival } from "./inbox.js";

/** What the replicas were asked to do, beside firing. */
export interface DaemonTerms extends Terms {
  feeCap: number;
  leastPayment: bigint;
  /** Each monitor's sinks. */
  sinks: { pings: string[]; payments: string[] };
}

function pingsOf(chain: ChainRecord, { from, source }: Terms) {
  return chain.events.filter(({ ledger, contract, name }) => ledger >= from && contract === source && name === "ping");
}

/** A run in which nothing happened would pass every other check. */
export function checkCoverage(chain: ChainRecord, terms: DaemonTerms): Finding[] {
  const windows = windowsOf({ chain, terms });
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
export function checkMatches(chain: ChainRecord, log: readonly Arrival[], terms: DaemonTerms, through: number) {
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

/** No fee of the operator's or the backstop's was over the cap. */
export function checkFees(chain: ChainRecord, { operator, backstop, feeCap }: DaemonTerms) {
  const paid = chain.transactions.filter(({ by }) => by === operator || by === backstop);
  const findings: Finding[] = paid
    .filter(({ fee }) => fee > feeCap)
    .map(({ hash, fee }) => ({ kind: "fee over its cap", detail: `${fee} stroops in ${hash}` }));
  return { findings, highestFee: Math.max(0, ...paid.map(({ fee }) => fee)) };
}
