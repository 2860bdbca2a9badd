import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Evidence, Finding } from "./terms.js";

const TIMELY_LEDGERS = 12;

/** Entries are flat, so listing their keys in order gives the JSON that is hashed. */
const hashOf = (entry: object) =>
  createHash("sha256")
    .update(JSON.stringify(entry, Object.keys(entry).sort()))
    .digest("hex");

/**
 * The operator's anchors on the chain are the manifest's, each written once, and the last stands for every edit. A
 * verdict is called anchored if its worker's revisions were anchored in time, and not if it opened ahead of a late anchor.
 */
export function checkAnchors({ chain, terms }: Evidence, manifest, verified) {
  const findings: Finding[] = [];
  const report = (kind: string, detail: string) => findings.push({ kind, detail });
  const { entries = [], anchors: listed = [] } =
    manifest.logs?.find(({ operator }) => operator === terms.operator) ?? {};
  const hashes = entries.map(hashOf);
  const written = chain.anchors.filter(({ by }) => by === terms.operator).map(({ by: _by, ...anchor }) => anchor);
  if (written.length < 2) report("never happened", "an anchor of an edit");
  if (written.length < chain.anchors.length) report("anchor unexpected", "of an account that runs no worker");
  if (!isDeepStrictEqual(listed, written)) report("anchors differ", JSON.stringify({ listed, written }));
  if (written.at(-1)?.hash !== hashes.at(-1)) report("edit not anchored", `the log ends in ${hashes.at(-1)}`);
  const places = written.map(({ hash }) => hashes.indexOf(hash));
  if (places.some((place, index) => place <= (places[index - 1] ?? -1))) report("anchor repeated", places.join());

  const late = entries.flatMap(({ type, worker, from }, index) => {
    const landed = written.find((_anchor, at) => places[at] >= index)?.ledger ?? Infinity;
    return type === "revision" && landed > from + TIMELY_LEDGERS ? [{ worker, from, landed }] : [];
  });
  for (const { windowId, workerId, conditionLedger, basis } of verified) {
    const own = late.filter(({ worker }) => worker === workerId);
    const isAhead = own.some(({ from, landed }) => from <= conditionLedger && conditionLedger < landed);
    const expected = isAhead ? "self-declared" : own.length === 0 ? "anchored-so-far" : basis;
    if (basis !== expected) report("basis wrong", `${windowId} is ${basis}`);
  }
  const revisions = entries.filter(({ type }) => type === "revision").length;
  return { findings, anchors: { written: written.length, revisions, late: late.length } };
}
