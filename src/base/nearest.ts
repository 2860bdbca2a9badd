import { distance } from "fastest-levenshtein";

/** The known name that `name` differs from only by letter case or, unless it is short, by a slip or two. */
export function likelyMeant(name: string, known: readonly string[]): string | undefined {
  if (known.includes(name)) return undefined;
  const slips = Math.min(2, Math.floor((name.length - 1) / 3));
  return nearestNames(name, known).find((it) => distance(name.toLowerCase(), it.toLowerCase()) <= slips);
}

/** Up to three known names that `name` may have been meant as, the closest first. Letter case does not count. */
export function nearestNames(name: string, known: Iterable<string>): string[] {
  const typed = name.slice(0, 64).toLowerCase();
  const scored = [...new Set(known)]
    .map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  const close = scored.filter(({ candidate, edits }) => edits <= 2 || candidate.toLowerCase().includes(typed));
  return (close.length > 0 ? close : scored).slice(0, 3).map(({ candidate }) => candidate);
}

/** The question that follows a complaint about a name, or nothing when there is none to suggest. */
export function didYouMean(names: readonly string[]): string {
  return names.length > 0 ? `Did you mean ${names.join(" or ")}?` : "";
}
