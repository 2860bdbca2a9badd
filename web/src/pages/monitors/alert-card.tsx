import { OneOf } from "../../ui/choices.js";
import { Field } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import type { Editing } from "./draft.js";

const ALERTS = {
  match: ["Every match", "One alert for each"],
  absentFor: ["Silence", "An alarm while nothing matches"],
  rate: ["A burst", "An alarm while too many match"],
} as const;

const DURATION = "Such as 45s, 10m, 12h or 7d.";
const ALARM = "An alarm is sent once when it begins, and once when it ends.";

export function AlertCard({ draft: { watch, alert }, bind }: Editing) {
  if (watch === "read") {
    return (
      <Card title="When to alert" note={ALARM}>
        <div class="fields">
          <Field
            label="Ledgers between reads"
            kind="code"
            placeholder="12"
            hint="A ledger takes about 5 s."
            {...bind("everyLedgers")}
          />
        </div>
      </Card>
    );
  }
  return (
    <Card title="When to alert" note={ALARM}>
      <OneOf legend="Alert on" options={ALERTS} {...bind("alert")} />
      <div class="fields">
        {alert === "match" && (
          <Field
            label="Look back from ledger"
            kind="code"
            hint="Optional. Older matches are sent first."
            {...bind("startLedger")}
          />
        )}
        {alert === "absentFor" && (
          <Field label="Nothing matches for" kind="code" hint={DURATION} {...bind("absentFor")} />
        )}
        {alert === "rate" && (
          <>
            <Field label="At least" kind="code" hint="Matches, from 1 to 10,000." {...bind("count")} />
            <Field label="Within" kind="code" hint={DURATION} {...bind("within")} />
            <Field
              label="Counted apart by"
              kind="code"
              hint="Optional. An expression, such as args.from."
              {...bind("by")}
            />
          </>
        )}
      </div>
    </Card>
  );
}
