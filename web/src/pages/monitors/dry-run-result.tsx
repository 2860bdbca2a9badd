import type { DryRun } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Icon } from "../../ui/icon.js";
import { MatchList } from "../feed/match-list.js";

const MAX_PROBLEMS = 3;

export function DryRunResult({ run: { from, to, matched, matches, problems, warnings } }: { run: DryRun }) {
  const cautions = [...warnings, ...problems.slice(0, MAX_PROBLEMS).map(({ id, reason }) => `${id}: ${reason}`)];
  return (
    <>
      <p role="status">
        <strong>{matched === 0 ? "Nothing" : formatCount(matched)} matched</strong> in ledgers {formatCount(from)} to{" "}
        {formatCount(to)}.{matched > matches.length && ` The newest ${matches.length} are shown.`}
      </p>
      {cautions.map((caution) => (
        <div key={caution} class="notice warn">
          <Icon name="alert" />
          <p>{clip(caution, 400)}</p>
        </div>
      ))}
      {matches.length > 0 && (
        <MatchList
          sightings={matches.map(({ amounts: _amounts, summary, ...occurrence }) => ({ occurrence, summary }))}
        />
      )}
    </>
  );
}
