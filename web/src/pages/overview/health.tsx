import { useState } from "preact/hooks";
import type { Concern, Status } from "../../api/types.js";
import { formatCount, plural, total } from "../../format/amount.js";
import { formatInstant } from "../../format/time.js";
import { StarTrails } from "../../shell/brand.js";
import type { Tone } from "../../ui/badge.js";
import { Acknowledge, ConcernList } from "../../ui/concerns.js";
import { Icon, type IconName } from "../../ui/icon.js";
import { Stat } from "../../ui/layout.js";
import { formatLag, lagOf } from "./network-card.js";

const SHOWN_AT_FIRST = 5;

function answerTo({ concerns }: Status, count: number): [Tone, IconName, string] {
  if (count === 0) return ["good", "check", "All is well"];
  if (concerns[0]?.severity === "warning") return ["warn", "alert", `Running, with ${plural(count, "warning")}`];
  return ["bad", "alert", `${plural(count, "thing")} ${count === 1 ? "needs" : "need"} attention`];
}

function linkOf({ id: concernId, subject: { kind, id } }: Concern): string | undefined {
  if (kind === "worker") return `#/workers/${id}`;
  if (kind === "sink") return concernId.startsWith("sink.failing:") ? "#/sinks" : "#/dead-letters";
  return kind === "monitor" ? "#/monitors" : undefined;
}

/** The daemon's own answer to "is it well?". It says yes only while the daemon is answering. */
export function Health({ status, stale }: { status: Status; stale: boolean }) {
  const [showsAll, setShowsAll] = useState(false);
  const { concerns } = status;
  const count = total(status.concernCounts, (some) => some.count);
  const shown = showsAll ? concerns : concerns.slice(0, SHOWN_AT_FIRST);
  const losses = concerns.filter(({ acknowledgeable }) => acknowledgeable);
  const [tone, icon, headline]: [Tone, IconName, string] = stale
    ? ["quiet", "question", "State unknown"]
    : answerTo(status, count);

  const { networks, workers, monitors, sinks, backstops } = status;
  const lags = networks.map(lagOf);
  const known = lags.length > 0 && lags.every((lag) => lag !== undefined);
  const dead = total(sinks, (sink) => sink.status.dead);
  return (
    <section class="hero night sky" aria-label="Health">
      <StarTrails unixMs={(networks[0]?.tipCloseTime ?? 0) * 1000} />
      <div class={`hero-verdict ${tone}`}>
        <Icon name={icon} />
        <div>
          <h1 aria-live="polite">{headline}</h1>
          <p class="muted">
            Sidereal {status.version}, up since {formatInstant(status.startedAt)}
          </p>
        </div>
      </div>
      <ConcernList concerns={shown} linkOf={linkOf} />
      {count > SHOWN_AT_FIRST && (
        <div class="row">
          <button type="button" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show fewer" : `Show ${formatCount(concerns.length - shown.length)} more`}
          </button>
          {showsAll && losses.length > 1 && (
            <Acknowledge
              key={losses.length}
              label={`Acknowledge these ${losses.length} past losses`}
              ids={losses.map(({ id }) => id)}
            />
          )}
          {showsAll && count > concerns.length && (
            <span class="muted">
              These are the gravest {concerns.length} of {formatCount(count)}.
            </span>
          )}
        </div>
      )}
      <dl class="stats">
        <Stat label="Lag" note={`${networks.length > 1 ? "the worst of" : "on"} ${plural(networks.length, "network")}`}>
          {formatLag(known ? Math.max(...lags) : undefined)}
        </Stat>
        <Stat label="Monitors" note={`with ${plural(sinks.length, "sink")}`}>
          {formatCount(monitors.length)}
        </Stat>
        <Stat
          label="Workers"
          note={`with ${plural(backstops.filter((one) => !one.status.cancelled).length, "backstop")}`}
        >
          {formatCount(workers.length)}
        </Stat>
        <Stat label="Alerts queued" note={plural(dead, "dead letter")}>
          {formatCount(total(sinks, (sink) => sink.status.pending))}
        </Stat>
      </dl>
    </section>
  );
}
