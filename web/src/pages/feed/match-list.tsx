import { useState } from "preact/hooks";
import type { Match, MatchSummary, Occurrence } from "../../api/types.js";
import { clip, printableLines } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Time } from "../../ui/time.js";
import { KIND_NAMES, MAX_NAME, MatchFields } from "./match-fields.js";

export interface Sighting {
  readonly occurrence: Occurrence;
  readonly summary: MatchSummary;
  readonly monitor?: string;
}

export function sightingOf({ data, summary }: Match): Sighting {
  return { ...data, summary };
}

function MatchRow({ occurrence, summary, monitor }: Sighting) {
  const [open, setOpen] = useState(false);
  const { name, kind, block, tx } = occurrence;
  const failed = tx.status === "FAILED";
  return (
    <li class="match">
      <Time ms={block.timestamp * 1000} />
      <div class="match-name">
        <bdi class="strong">{clip(name, MAX_NAME) || "unnamed"}</bdi>
        <small class="muted">
          {[name !== KIND_NAMES[kind] && KIND_NAMES[kind], monitor].filter(Boolean).join(" · ")}
        </small>
      </div>
      <MatchFields occurrence={occurrence} summary={summary} />
      <div class="match-end">
        {failed && <Badge tone="bad">Failed</Badge>}
        {summary.amount && <span class="match-amount">{failed ? <s>{summary.amount}</s> : summary.amount}</span>}
        <button type="button" aria-label="Show as JSON" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
        </button>
      </div>
      {open && <pre tabIndex={0}>{printableLines(JSON.stringify(occurrence, null, 2))}</pre>}
    </li>
  );
}

export function MatchList({ sightings }: { sightings: readonly Sighting[] }) {
  return (
    <ol class="feed" aria-label="Matches">
      {sightings.map((sighting) => (
        <MatchRow key={`${sighting.monitor} ${sighting.occurrence.id}`} {...sighting} />
      ))}
    </ol>
  );
}
