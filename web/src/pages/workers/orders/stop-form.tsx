import { useState } from "preact/hooks";
import { post } from "../../../api/request.js";
import type { Controlled, Worker } from "../../../api/types.js";
import { useAction } from "../../../api/use-action.js";
import { plural } from "../../../format/amount.js";
import { Field, submitting } from "../../../ui/field.js";
import { Card } from "../../../ui/layout.js";
import { Failure } from "../../../ui/states.js";
import { stopOutcome } from "./order-words.js";

const STOPS = {
  pause: {
    verb: "Pause",
    effect:
      "It sends nothing until you resume it. Its windows still come due and count as missed, and are fired when you resume. A backstop with another store will fire them meanwhile.",
    outcome: "It is paused.",
  },
  end: {
    verb: "End",
    effect:
      "Its promise ends at the newest ledger, and verifiers and backstops are told. No window opens after that, and nothing more is sent. You can start it again on new terms.",
    outcome: "It has ended.",
  },
};

export type Stop = keyof typeof STOPS;

interface StopProps {
  worker: Worker;
  stop: Stop;
  onDone: (outcome: string) => void;
  onCancel: () => void;
}

export function StopForm({ worker, stop, onDone, onCancel }: StopProps) {
  const [by, setBy] = useState("");
  const [reason, setReason] = useState("");
  const action = useAction<void>();
  const { verb, effect, outcome } = STOPS[stop];
  const left = stop === "end" ? worker.status.owed + worker.status.pending : 0;
  async function give() {
    const order = { by: by.trim() || undefined, reason: reason.trim() || undefined };
    onDone(stopOutcome(outcome, await post<Controlled>(`workers/${worker.id}/${stop}`, order)));
  }
  return (
    <Card title={`${verb} ${worker.id}?`}>
      <p>
        {effect} {left > 0 && <strong>It would leave {plural(left, "window")} unfired.</strong>}
      </p>
      <form class="inline-form" onSubmit={submitting(() => action.run(give))}>
        <Field label="Your name" value={by} onChange={setBy} placeholder="optional" />
        <Field label="Why" value={reason} onChange={setReason} placeholder="optional" />
        <button type="submit" class="primary" aria-busy={action.busy}>
          {verb} the worker
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </form>
      {action.error && <Failure error={action.error} />}
    </Card>
  );
}
