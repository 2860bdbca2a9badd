import { useState } from "preact/hooks";
import { post } from "../../../api/request.js";
import type { Controlled, Window, Worker } from "../../../api/types.js";
import { useAction } from "../../../api/use-action.js";
import { Failure } from "../../../ui/states.js";
import { lastTryOf } from "../window-words.js";
import { retryOutcome } from "./order-words.js";
import { CHOICES, ResolveForm } from "./resolve-form.js";

interface OrdersProps {
  worker: Worker;
  window: Window;
  onDone: (outcome: string) => void;
}

/** The orders that one window takes in its state. */
export function WindowOrders({ worker, window, onDone }: OrdersProps) {
  const { windowId, state } = window;
  // An owed window that has had no try waits for another one's, which retrying this one would not hasten.
  const isRetryable = state === "given-up" || (state === "owed" && lastTryOf(window) !== undefined);
  const [resolving, setResolving] = useState<Window["state"]>();
  const action = useAction<void>();
  async function retry() {
    const answer = await post<Controlled>(`workers/${worker.id}/retry`, { windows: [windowId] });
    onDone(retryOutcome(answer, worker.status.breaker.open));
  }
  function afterResolve(outcome: string) {
    setResolving(undefined);
    onDone(outcome);
  }

  if (resolving) {
    const form = { workerId: worker.id, windowIds: [windowId], state: resolving };
    return <ResolveForm {...form} onDone={afterResolve} onCancel={() => setResolving(undefined)} />;
  }
  if (!CHOICES[state]) return null;
  return (
    <>
      <div class="row">
        {isRetryable && !worker.status.ended && (
          <button type="button" class="small" aria-busy={action.busy} onClick={() => action.run(retry)}>
            Retry
          </button>
        )}
        <button type="button" class="small" onClick={() => setResolving(state)}>
          Resolve
        </button>
      </div>
      {action.error && <Failure error={action.error} />}
    </>
  );
}
