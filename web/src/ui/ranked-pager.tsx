import { formatCount } from "../format/amount.js";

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

/** Pages through a list that is ranked, where `Pager` is for one in the order of time. */
export function RankedPager({ label, skipped, shown, total, previous, next }: RankedPagerProps) {
  if (!previous && !next) return null;
  return (
    <nav class="row" aria-label={`Pages of ${label}`}>
      <span class="muted">
        {formatCount(Math.min(skipped + 1, total))}–{formatCount(Math.min(skipped + shown, total))} of{" "}
        {formatCount(total)}
      </span>
      <button type="button" class="small" aria-disabled={!previous} onClick={previous}>
        Previous
      </button>
      <button type="button" class="small" aria-disabled={!next} onClick={next}>
        Next
      </button>
    </nav>
  );
}
