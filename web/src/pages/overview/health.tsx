import type { Page, Status, Verdict } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount, plural, total } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { formatInstant } from "../../format/time.js";
import { StarTrails } from "../../shell/brand.js";
import type { Tone } from "../../ui/badge.js";
import { Icon, type IconName } from "../../ui/icon.js";
import { Stat } from "../../ui/layout.js";
import { type Concern, concernsOf } from "./concerns.js";

import { formatLag, lagOf } from "./network-card.js";

const MAX_CONCERNS = 8;

function answerTo(concerns: readonly Concern[]): [Tone, IconName, string] {
  const { length } = concerns;
  if (concerns[0]?.tone === "bad")
    return ["bad", "alert", `${plural(length, "thing")} ${length === 1 ? "needs" : "need"} attention`];
  return length > 0
    ? ["warn", "alert", `Running, with ${plural(length, "warning")}`]
    : ["good", "check", "All is well"];
}

/** The answer to "is it well?". It says yes only on fresh and complete evidence. */
export function Health({ status, stale }: { status: Status; stale: boolean }) {
  const missed = useQuery<Page<Verdict>>("verdicts?status=missed&limit=200");
  const concerns = concernsOf(status, missed.data?.items ?? []);
  if (missed.error && !stale) concerns.push({ tone: "warn", text: `Verdicts cannot be read. ${missed.error.message}` });
  const [tone, icon, headline]: [Tone, IconName, string] = stale
    ? ["quiet", "question", "State unknown"]
    : missed.data || concerns.length > 0
      ? answerTo(concerns)
      : ["quiet", "dots", "Checking"];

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
      {concerns.length > 0 && (
        <ul class="concerns">
          {concerns.slice(0, MAX_CONCERNS).map((concern) => (
            <li key={concern.text} class={`notice ${concern.tone}`}>
              <Icon name={concern.tone === "bad" ? "cross" : "alert"} />
              <p>{clip(concern.text, 400)}</p>
              {concern.href && <a href={concern.href}>Review</a>}
            </li>
          ))}
          {concerns.length > MAX_CONCERNS && <li class="muted">and {concerns.length - MAX_CONCERNS} more</li>}
        </ul>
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
