import { useState } from "preact/hooks";
import { post } from "../../../api/request.js";
import type { Controlled, Worker } from "../../../api/types.js";
import { useAction } from "../../../api/use-action.js";
import { Icon } from "../../../ui/icon.js";
import { Failure, Success } from "../../../ui/states.js";
import { retryOutcome } from "./order-words.js";
import { type Stop, StopForm } from "./stop-form.js";

/** The orders that a whole worker takes: buttons for the page's head, and what they bring up below it. */
export function useOrders(worker: Worker | undefined, onChange: () => void) {
  const [asking, setAsking] = useState<Stop>();
  const [outcome, setOutcome] = useState<string>();
  const action = useAction<void>();

  function report(message: string) {
    setAsking(undefined);
    setOutcome(message);
    onChange();
  }
  if (!worker) return { report };

  const { paused, ended, owed, givenUp, backstops, breaker, state } = worker.status;
  const ask = (stop?: Stop) => {
    action.reset();
    setOutcome(undefined);
    setAsking(stop);
  };
  const give = (order: string, say: (answer: Controlled) => string) => () => {
    setOutcome(undefined);
    action.run(async () => report(say(await post<Controlled>(`workers/${worker.id}/${order}`))));
  };
  const isFiredHere = worker.role === "run" || backstops.length > 0;

  const buttons = ended ? (
    <button
      type="button"
      aria-busy={action.busy}
      onClick={give("start", () => "It starts again from the next ledger.")}
    >
      <Icon name="play" />
      Start
    </button>
  ) : (
    <>
      {isFiredHere && owed + givenUp > 0 && (
        <button type="button" onClick={give("retry", (answer) => retryOutcome(answer, breaker.open))}>
          <Icon name="replay" />
          Retry now
        </button>
      )}
      {(paused || isFiredHere) && (
        <button type="button" onClick={paused ? give("resume", () => "It is resumed.") : () => ask("pause")}>
          <Icon name={paused ? "play" : "pause"} />
          {paused ? "Resume" : "Pause"}
        </button>
      )}
      {worker.role === "run" && state !== "ended" && (
        <button type="button" onClick={() => ask("end")}>
          End
        </button>
      )}
    </>
  );
  const panel = (
    <>
      {action.error && <Failure error={action.error} />}
      {outcome && <Success>{outcome}</Success>}
      {asking && <StopForm key={asking} worker={worker} stop={asking} onDone={report} onCancel={() => ask()} />}
    </>
  );
  return { buttons, panel, report };
}
