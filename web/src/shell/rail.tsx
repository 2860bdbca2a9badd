import { token } from "../api/token.js";
import type { Status, SubjectKind } from "../api/types.js";
import { formatCount, total } from "../format/amount.js";
import { Icon, type IconName } from "../ui/icon.js";
import { Time } from "../ui/time.js";
import { Brand } from "./brand.js";
import { ThemeSwitch } from "./theme.js";

/** Counts the daemon's critical concerns about one kind of subject, or about any. */
const critical = (kind?: SubjectKind) => (status: Status) =>
  total(status.concernCounts, ({ severity, subject, count }) =>
    severity === "critical" && subject === (kind ?? subject) ? count : 0,
  );

const SECTIONS: { section: string; name: string; icon: IconName; urgent?: (status: Status) => number }[] = [
  { section: "", name: "Overview", icon: "overview", urgent: critical() },
  { section: "feed", name: "Live feed", icon: "feed" },
  { section: "monitors", name: "Monitors", icon: "monitors", urgent: critical("monitor") },
  { section: "sinks", name: "Sinks", icon: "sinks", urgent: critical("sink") },
  { section: "workers", name: "Workers", icon: "workers", urgent: critical("worker") },
  { section: "operators", name: "Operators", icon: "operators" },
  { section: "dead-letters", name: "Dead letters", icon: "letters", urgent: ({ deadLetters }) => deadLetters },
];

function lock() {
  token.forget();
  location.reload();
}

export function Rail({ current, status }: { current: string; status?: Status }) {
  const clock = status?.networks.find(({ tipCloseTime }) => tipCloseTime !== undefined);
  return (
    <header class="rail night">
      <div>
        <Brand />
        <nav aria-label="Sections">
          {SECTIONS.map(({ section, name, icon, urgent }) => {
            const count = (status && urgent?.(status)) ?? 0;
            return (
              <a key={section} href={`#/${section}`} aria-current={section === current ? "page" : undefined}>
                <Icon name={icon} />
                {name}
                {count > 0 && <span class="count">{count > 99 ? "99+" : formatCount(count)}</span>}
              </a>
            );
          })}
        </nav>
        <footer>
          {clock?.tipCloseTime !== undefined && (
            <div class="chain-clock">
              <Time ms={clock.tipCloseTime * 1000} show="clock" />
              <p class="muted">Chain time on {clock.id}, UTC</p>
            </div>
          )}
          <ThemeSwitch />
          {token.get() && (
            <button type="button" class="rail-button" onClick={lock}>
              <Icon name="lock" />
              <span>Forget token</span>
            </button>
          )}
        </footer>
      </div>
    </header>
  );
}
