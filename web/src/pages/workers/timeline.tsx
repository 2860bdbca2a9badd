import { useState } from "preact/hooks";
import type { Verdict } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { formatInstant } from "../../format/time.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Id } from "../../ui/id.js";
import { Facts } from "../../ui/layout.js";
import { Time } from "../../ui/time.js";
import { explain, VERDICTS } from "./verdict-words.js";

const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);
const DAY_SECONDS = 86_400;

function WindowDetail({ verdict }: { verdict: Verdict }) {
  const { label, tone, icon } = VERDICTS[verdict.status];
  const { settlement, excused } = verdict;
  const facts = {
    Window: <code>{verdict.windowId}</code>,
    Due: `${formatInstant(verdict.conditionTime * 1000)}, ledger ${formatCount(verdict.conditionLedger)}`,
    Deadline: formatCount(verdict.deadlineLedger),
    ...(settlement && {
      "Settled in": formatCount(settlement.ledger),
      By: settlement.by === verdict.operator ? "the operator" : <Id value={settlement.by} />,
      Transaction: <Id value={settlement.txHash} />,
    }),
    ...(excused && { Excused: clip(excused.reason, 300) }),
  };
  return (
    <div class="window-detail" role="group" aria-label="Chosen window">
      <div class="row">
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
        {explain(verdict)}
      </div>
      <Facts of={facts} />
    </div>
  );
}

/** Windows, oldest first. It is one stop for the Tab key, and the arrow keys move within it. */
export function Timeline({ verdicts, nextDueMs }: { verdicts: readonly Verdict[]; nextDueMs?: number }) {
  const [chosenId, choose] = useState<string>();
  const chosen = verdicts.find(({ windowId }) => windowId === chosenId) ?? verdicts.at(-1);
  const span = (verdicts.at(-1)?.conditionTime ?? 0) - (verdicts[0]?.conditionTime ?? 0);
  const show = span > 2 * DAY_SECONDS ? "day" : "clock";

  // The worker and its verdicts are read apart, so its "next" window may be among them already.
  const upcoming = nextDueMs !== undefined && nextDueMs > (verdicts.at(-1)?.conditionTime ?? 0) * 1000;

  function move(list: HTMLElement, key: string) {
    const step = STEPS.get(key);
    if (step && chosen) list.querySelectorAll("button")[verdicts.indexOf(chosen) + step]?.focus();
  }

  return (
    <>
      <ol class="timeline" aria-label="Windows" onKeyDown={(event) => move(event.currentTarget, event.key)}>
        {verdicts.map((verdict) => {
          const { label, tone, icon } = VERDICTS[verdict.status];
          return (
            <li key={verdict.windowId}>
              <button
                type="button"
                class={`window ${tone} ${verdict.status}`}
                aria-label={`${label}, due ${formatInstant(verdict.conditionTime * 1000)}`}
                aria-pressed={verdict === chosen}
                tabIndex={verdict === chosen ? 0 : -1}
                onFocus={() => choose(verdict.windowId)}
                onClick={() => choose(verdict.windowId)}
              >
                <Icon name={icon} />
                {label}
              </button>
              <Time ms={verdict.conditionTime * 1000} show={show} />
            </li>
          );
        })}
        {upcoming && (
          <li>
            <span class="window next accent">
              <Icon name="operators" />
              Next
            </span>
            <Time ms={nextDueMs} show={show} />
          </li>
        )}
      </ol>
      {chosen && <WindowDetail verdict={chosen} />}
    </>
  );
}
