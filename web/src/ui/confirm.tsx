import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { remove } from "../api/request.js";
import { useAction } from "../api/use-action.js";
import { plural } from "../format/amount.js";
import { Check } from "./choices.js";
import { submitting } from "./field.js";
import { Failure } from "./states.js";

interface ConfirmProps {
  /** The button's words, which name what it acts on. */
  label: string;
  /** The form's name, where the button's words change. */
  name?: string;
  isFinal?: boolean;
  work: () => Promise<unknown>;
  onDone: () => void;
  onCancel: () => void;
  children: ComponentChildren;
}

/** The second half of a double click lands on whatever has appeared under the pointer. */
function ignoreRepeat(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

/** Says what an action will do, and takes its options. It opens below the button that asked for it. */
export function Confirm({ label, name = label, isFinal, work, onDone, onCancel, children }: ConfirmProps) {
  const action = useAction<void>();
  return (
    <form class="panel" aria-label={name} onSubmit={submitting(() => action.run(() => work().then(onDone)))}>
      {children}
      <div class="row">
        <button type="submit" class={isFinal ? "bad toned" : "primary"} aria-busy={action.busy} onClick={ignoreRepeat}>
          {label}
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
      {action.error && <Failure error={action.error} />}
    </form>
  );
}

interface DeleteProps extends Pick<ConfirmProps, "onDone" | "onCancel"> {
  kind: "monitors" | "sinks";
  id: string;
  queue: { pending: number; dead: number };
  /** What becomes of a queue that is not discarded. */
  otherwise: string;
}

export function ConfirmDelete({ kind, id, queue: { pending, dead }, otherwise, ...ends }: DeleteProps) {
  const [discard, setDiscard] = useState(false);
  const waiting = [pending > 0 && plural(pending, "queued alert"), dead > 0 && plural(dead, "dead letter")].filter(
    Boolean,
  );
  const work = () => remove(`${kind}/${id}?discard=${discard && waiting.length > 0}`);
  return (
    <Confirm {...ends} label={`Delete ${id}`} isFinal work={work}>
      <p>Deleting cannot be undone.{waiting.length === 0 && " Nothing is queued for it."}</p>
      {waiting.length > 0 && (
        <Check
          label={`Discard its ${waiting.join(" and ")}`}
          detail={otherwise}
          checked={discard}
          onChange={setDiscard}
        />
      )}
    </Confirm>
  );
}
