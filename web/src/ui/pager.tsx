import { useEffect, useState } from "preact/hooks";
import { pathWith } from "../api/request.js";
import type { Page } from "../api/types.js";
import { type Query, useQuery } from "../api/use-query.js";
import { formatCount } from "../format/amount.js";

export interface Paged<Item> extends Query<Page<Item>> {
  readonly older?: () => void;
  readonly newer?: () => void;
}

/** One page of a list at a time, starting from the newest. */
export function usePaged<Item>(path: string, parameters: { limit: number; workerId?: string }): Paged<Item> {
  const [trail, setTrail] = useState<string[]>([]);
  const query = useQuery<Page<Item>>(pathWith(path, { ...parameters, before: trail.at(-1) }));
  const next = query.data?.next;
  // Replays can empty an older page while newer ones still have rows.
  const emptied = trail.length > 0 && query.data?.items.length === 0;
  useEffect(() => {
    if (emptied) setTrail(trail.slice(0, -1));
  }, [emptied, trail]);
  return {
    ...query,
    ...(emptied && { data: undefined }),
    older: next === undefined ? undefined : () => setTrail([...trail, next]),
    newer: trail.length === 0 ? undefined : () => setTrail(trail.slice(0, -1)),
  };
}

/** With nowhere to go it is only marked as disabled, so that it keeps the focus. */
function Turn({ to, children }: { to?: () => void; children: string }) {
  return (
    <button type="button" class="small" aria-disabled={!to} onClick={to}>
      {children}
    </button>
  );
}

/** Pages through a list that is in the order of time. */
export function Pager({ of: { older, newer } }: { of: Paged<unknown> }) {
  if (!older && !newer) return null;
  return (
    <>
      <Turn to={older}>Older</Turn>
      <Turn to={newer}>Newer</Turn>
    </>
  );
}

interface RankedPagerProps {
  /** What is being paged, for a screen reader. */
  label: string;
  /** How many rows come before this page, and how many it has. */
  skipped: number;
  shown: number;
  total: number;
  previous?: () => void;
  next?: () => void;
}

/** Pages through a list that is ranked. */
export function RankedPager({ label, skipped, shown, total, previous, next }: RankedPagerProps) {
  if (!previous && !next) return null;
  return (
    <nav class="row" aria-label={`Pages of ${label}`}>
      <span class="muted">
        {formatCount(Math.min(skipped + 1, total))}–{formatCount(Math.min(skipped + shown, total))} of{" "}
        {formatCount(total)}
      </span>
      <Turn to={previous}>Previous</Turn>
      <Turn to={next}>Next</Turn>
    </nav>
  );
}
