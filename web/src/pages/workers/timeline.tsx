import type { TimelineEntry } from "../../api/types.js";
import { formatDay, formatInstant } from "../../format/time.js";
import { Icon } from "../../ui/icon.js";
import { Time } from "../../ui/time.js";
import { dueMsOf, glanceAt, lookOf } from "./window-words.js";

const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);

/** The most letters that a square has room for. */
const LONG_LABEL = 9;

/** Its time of day, and its date unless the window before has the same. */
function Due({ ms, previousMs }: { ms: number; previousMs?: number }) {
  const isNewDay = previousMs === undefined || formatDay(previousMs) !== formatDay(ms);
  return (
    <>
      <Time ms={ms} show="clock" />
      {isNewDay && <Time ms={ms} show="day" />}
    </>
  );
}

interface TimelineProps {
  /** Oldest first. */
  entries: readonly TimelineEntry[];
  nextDueMs?: number;
  chosenId?: string;
  /** A press asks to see the window, where the arrow keys only pass over it. */
  onChoose: (windowId: string, isPressed: boolean) => void;
}

/** It is one stop for the Tab key, and the arrow keys move within it. */
export function Timeline({ entries, nextDueMs, chosenId, onChoose }: TimelineProps) {
  const chosen = entries.findIndex(({ windowId }) => windowId === chosenId);
  const stop = chosen < 0 ? entries.length - 1 : chosen;
  const dues = entries.map(dueMsOf);
  // The worker and its verdicts are read apart, so its "next" window may be among them already.
  const upcoming = nextDueMs !== undefined && nextDueMs > (dues.at(-1) ?? 0);

  function move(list: HTMLElement, key: string) {
    const target = stop + (STEPS.get(key) ?? Number.NaN);
    const entry = entries[target];
    if (!entry) return;
    list.querySelectorAll("button")[target]?.focus();
    onChoose(entry.windowId, false);
  }

  return (
    <ol class="timeline" aria-label="Windows" onKeyDown={(event) => move(event.currentTarget, event.key)}>
      {entries.map((entry, index) => {
        const { label, tone, icon } = lookOf(glanceAt(entry));
        return (
          <li key={entry.windowId}>
            <button
              type="button"
              class={`window ${tone} ${label.length > LONG_LABEL ? "long" : ""}`}
              aria-label={`${label}, due ${formatInstant(dueMsOf(entry))}`}
              aria-pressed={index === chosen}
              tabIndex={index === stop ? 0 : -1}
              onClick={() => onChoose(entry.windowId, true)}
            >
              <Icon name={icon} />
              {label}
            </button>
            <Due ms={dueMsOf(entry)} previousMs={dues[index - 1]} />
          </li>
        );
      })}
      {upcoming && (
        <li>
          <span class="window next accent">
            <Icon name="operators" />
            Next
          </span>
          <Due ms={nextDueMs} previousMs={dues.at(-1)} />
        </li>
      )}
    </ol>
  );
}
