import type { Score, Scorecard } from "../../api/types.js";
import { Dial } from "../../charts/dial.js";
import { formatCount, plural } from "../../format/amount.js";
import { abbreviate } from "../../format/text.js";
import { formatDuration } from "../../format/time.js";
import { Badge, type Tone } from "../../ui/badge.js";
import { Id } from "../../ui/id.js";
import { Card, Stat } from "../../ui/layout.js";
import { VERDICTS } from "../workers/window-words.js";
import { LostPoints } from "./lost-points.js";

type Scored = Extract<Score, { status: "scored" }>;

/** Rounded down, so that one miss among thousands never reads as 100%. */
function percent(fraction: number): string {
  return `${Math.floor(fraction * 1000 + 1e-9) / 10}%`;
}

function Figures({ score: { components }, card }: { score: Scored; card: Scorecard }) {
  const { availability, quality, p95LatencyMs, successes, misses } = components;
  return (
    <dl class="stats">
      <Stat label="Availability" note={`${formatCount(successes)} of ${plural(successes + misses, "window")}`}>
        {percent(availability)}
      </Stat>
      <Stat label="Latency, p95" note={`quality ${percent(quality)}`}>
        {p95LatencyMs === null ? "–" : formatDuration(p95LatencyMs)}
      </Stat>
      <Stat label="Adjusted score" note={`${plural(card.excused, "window")} excused`}>
        {card.adjustedScore.status === "scored" ? card.adjustedScore.score : "–"}
      </Stat>
      <Stat label="Guard trips" note={`on ${card.network}`}>
        {formatCount(card.trips)}
      </Stat>
    </dl>
  );
}

const BASES: Record<Scorecard["basis"], { label: string; tone: Tone }> = {
  anchored: { label: "Anchored", tone: "good" },
  "anchored-so-far": { label: "Anchored so far", tone: "info" },
  "self-declared": { label: "Self-declared", tone: "warn" },
};

function Basis({ basis, coverage, caveats }: Scorecard) {
  const { label, tone } = BASES[basis];
  return (
    <>
      <div class="row">
        <Badge tone={tone}>{label}</Badge>
        <span class="muted">
          {formatCount(coverage.anchored)} of {plural(coverage.ledgers, "ledger")} under terms that the chain has dated
        </span>
      </div>
      {caveats.length > 0 && <p class="muted">{caveats.join(" ")}</p>}
    </>
  );
}

export function OperatorCard({ card, own }: { card: Scorecard; own: boolean }) {
  const { score, operator, network, workers } = card;
  const counts = new Map(Object.entries(card.windows));
  const note = (
    <>
      <Id value={operator} /> runs {workers.length > 5 ? plural(workers.length, "worker") : workers.join(", ")} on{" "}
      {network}
    </>
  );
  return (
    <Card
      title={own ? "This daemon" : `Operator ${abbreviate(operator)}`}
      note={note}
      actions={<span class="tag">formula {score.formulaVersion}</span>}
    >
      <div class="scorecard">
        {score.status === "scored" ? (
          <Dial fraction={score.score / 1000} reading={String(score.score)} caption="of 1000" />
        ) : (
          <Dial fraction={0} reading="–" caption="no score yet" />
        )}
        <div class="stack">
          {score.status === "scored" ? (
            <Figures score={score} card={card} />
          ) : (
            <p>
              A score needs {score.minSamples} judged windows, and this operator has {score.samples}.
            </p>
          )}
          <div class="row">
            {Object.entries(VERDICTS).map(
              ([status, { label, tone, icon }]) =>
                Boolean(counts.get(status)) && (
                  <Badge key={status} tone={tone} icon={icon}>
                    {formatCount(counts.get(status))} {label.toLowerCase()}
                  </Badge>
                ),
            )}
          </div>
          <Basis {...card} />
        </div>
      </div>
      {score.status === "scored" && <LostPoints card={card} costliest={score.contributors} />}
    </Card>
  );
}
