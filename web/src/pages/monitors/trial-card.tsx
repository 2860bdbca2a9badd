import { useLayoutEffect } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Contract, DryRun } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { clip } from "../../format/text.js";
import { Field, submitting } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import { Failure, Loading } from "../../ui/states.js";
import type { Definition, Draft, Editing } from "./draft.js";
import { DryRunResult } from "./dry-run-result.js";
import { wordsIn } from "./pasted.js";

const OF_PAYMENTS = ["args.from", "args.to", "args.amount", "args.asset", "args.via", "args.muxed_id", "tx.memo"];

function usableIn({ watch, events }: Draft, contract: Contract | undefined): string {
  if (watch === "read") return "It can use result.";
  const declared = (contract?.events ?? [])
    .filter(({ name }) => wordsIn(events).includes(name))
    .flatMap(({ params }) => params.map(({ name, type }) => `args.${name} (${type})`));
  const names = watch === "payments" ? OF_PAYMENTS : [...new Set(declared)];
  return names.length > 0 ? `It can use ${clip(names.join(", "), 600)}.` : "";
}

interface TrialProps extends Editing {
  contract?: Contract;
  /** Throws if the form is not ready to be sent. */
  definition: () => Definition;
}

/** The expression that narrows the matches or tests the value, and a trial of the monitor as it stands. */
export function TrialCard({ draft, bind, contract, definition }: TrialProps) {
  const trial = useAction<DryRun>();
  const isRead = draft.watch === "read";
  // Before the next paint, or a trial started by a quick Enter would be the one forgotten.
  useLayoutEffect(trial.reset, [JSON.stringify({ ...draft, id: "", notify: "", severity: "" })]);

  async function tryIt() {
    // A condition only counts the matches, so one that is half filled in need not stand in the way.
    const untried = { id: undefined, startLedger: undefined, absentFor: undefined, rate: undefined };
    return post<DryRun>("dry-runs", {
      monitor: { ...definition(), ...untried },
      limit: 5,
      ledgers: isRead ? 1 : undefined,
    });
  }

  return (
    <Card
      title={isRead ? "Test" : "Filter"}
      note={`${isRead ? "Try it on the value as it is now" : "Optional. Try it on recent ledgers"}: nothing is stored or sent.`}
    >
      <form class="inline-form" onSubmit={submitting(() => trial.run(tryIt))}>
        {isRead ? (
          <Field label="Alarm when" kind="code" placeholder="result < 10000000" {...bind("when")} />
        ) : (
          <Field label="Where" kind="code" placeholder="args.amount >= 10000000" {...bind("where")} />
        )}
        <button type="submit" aria-busy={trial.busy}>
          Try it
        </button>
      </form>
      <p class="muted hint">A CEL expression; amounts are in the token's smallest unit. {usableIn(draft, contract)}</p>
      {trial.busy && <Loading />}
      {trial.error && <Failure error={trial.error} />}
      {trial.result && !isRead && <DryRunResult run={trial.result} />}
      {trial.result && isRead && <p role="status">{clip(trial.result.warnings.join(" "), 600)}</p>}
    </Card>
  );
}
