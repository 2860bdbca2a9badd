import { useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Breaker, BreakerEvent } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { formatCount, plural } from "../../format/amount.js";
import { Badge } from "../../ui/badge.js";
import { Field, submitting } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Prose } from "../../ui/prose.js";
import { Empty, Failure, Loaded } from "../../ui/states.js";
import { Time } from "../../ui/time.js";

interface ReenableProps {
  breaker: Breaker;
  isGuarded: boolean;
  onDone: () => void;
}

export function ReenableForm({ breaker, isGuarded, onDone }: ReenableProps) {
  const [reenabledBy, setWho] = useState("");
  const [rationale, setWhy] = useState("");
  const action = useAction<void>();
  const reenable = () => post(`workers/${breaker.workerId}/breaker/reenable`, { reenabledBy, rationale }).then(onDone);
  return (
    <Card
      title="The breaker is open"
      note={`This worker fires nothing until a person re-enables it${isGuarded ? "" : ", though its guards have been removed"}.`}
    >
      <p>
        It opened at ledger {formatCount(breaker.openedAtLedger ?? undefined)}, after{" "}
        {plural(breaker.consecutiveTrips, "trip")} in a row.{" "}
        {breaker.lastTrip && <Prose text={`The last: ${breaker.lastTrip.message}`} />}
      </p>
      <form class="inline-form" onSubmit={submitting(() => action.run(reenable))}>
        <Field label="Your name" required value={reenabledBy} onChange={setWho} />
        <Field label="Why it is safe to resume" required value={rationale} onChange={setWhy} />
        <button type="submit" class="primary" aria-busy={action.busy}>
          Re-enable
        </button>
      </form>
      {action.error && <Failure error={action.error} />}
    </Card>
  );
}

function Entry({ event }: { event: BreakerEvent }) {
  const trip = event.kind === "trip";
  return (
    <li>
      <div class="spread muted">
        {trip ? (
          <Badge tone={event.opened ? "bad" : "warn"}>{event.opened ? "Opened" : "Tripped"}</Badge>
        ) : (
          <Badge tone="good">Re-enabled</Badge>
        )}
        <Time ms={(trip ? event.occurredAtUnix : event.reenabledAtUnix) * 1000} />
      </div>
      <p>
        <Prose text={trip ? event.message : `${event.reenabledBy}: ${event.rationale}`} limit={2002} />
      </p>
    </li>
  );
}

export function BreakerHistory({ workerId }: { workerId: string }) {
  const history = usePaged<BreakerEvent>(`workers/${workerId}/breaker/history`, { limit: 10 });
  return (
    <Card title="Breaker history" actions={<Pager of={history} />}>
      <Loaded query={history}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon="shield" title="Its guards have never tripped" />
          ) : (
            <ol class="entries">
              {items.map((event, index) => (
                <Entry key={index} event={event} />
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
