import { useState } from "preact/hooks";
import { pathWith } from "../../api/request.js";
import type { Contributor, Page, Scorecard } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { formatDuration } from "../../format/time.js";
import { Badge } from "../../ui/badge.js";
import { RankedPager } from "../../ui/pager.js";
import { Loaded } from "../../ui/states.js";
import { type Column, Table } from "../../ui/table.js";
import { Time } from "../../ui/time.js";
import { windowLink } from "../workers/window-words.js";

const SHOWN = 10;
/** The daemon ranks no more than these. */
const MOST = 10_000;
const POLL_MS = 30_000;

const COLUMNS: Column<Contributor>[] = [
  {
    header: "Cause",
    cell: ({ reason, verdict }) =>
      reason === "miss" ? (
        <Badge tone="bad">Missed</Badge>
      ) : (
        <Badge tone="warn" icon="clock">
          Slow: {formatDuration(verdict.latencyMs)}
        </Badge>
      ),
  },
  { header: "Due", cell: ({ verdict }) => <Time ms={verdict.at} /> },
  {
    header: "Window",
    cell: ({ verdict }) => (
      <p>
        <a class="mono" href={windowLink(verdict.id)}>
          {verdict.id}
        </a>
      </p>
    ),
  },
  {
    header: "Points",
    numeric: true,
    cell: ({ impact }) => <span class="strong">{impact === 0 ? "0" : `−${(-impact).toFixed(1)}`}</span>,
  },
];

function Rows({ rows }: { rows: readonly Contributor[] }) {
  return <Table label="What cost points" columns={COLUMNS} rows={rows} rowKey={({ verdict }) => verdict.id} />;
}

function LaterRows({ card: { network, operator }, skipped }: { card: Scorecard; skipped: number }) {
  const path = pathWith("scores/lost-points", { network, operator, before: skipped, limit: SHOWN });
  return <Loaded query={useQuery<Page<Contributor>>(path, POLL_MS)}>{({ items }) => <Rows rows={items} />}</Loaded>;
}

/** The first page comes with the scorecard. */
export function LostPoints({ card, costliest }: { card: Scorecard; costliest: readonly Contributor[] }) {
  const [skipped, setSkipped] = useState(0);
  if (costliest.length === 0) return <p class="muted">Nothing has cost it points.</p>;
  const hasMore = skipped + SHOWN < Math.min(card.lostPoints, MOST);
  return (
    <>
      <div class="spread">
        <h3>What cost points</h3>
        <RankedPager
          label="lost points"
          skipped={skipped}
          shown={SHOWN}
          total={card.lostPoints}
          previous={skipped > 0 ? () => setSkipped(skipped - SHOWN) : undefined}
          next={hasMore ? () => setSkipped(skipped + SHOWN) : undefined}
        />
      </div>
      {skipped === 0 ? <Rows rows={costliest.slice(0, SHOWN)} /> : <LaterRows card={card} skipped={skipped} />}
    </>
  );
}
