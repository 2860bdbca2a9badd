import { useEffect, useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Discarded, Replayed } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { formatCount } from "../../format/amount.js";
import { printableLines } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";

/** A question that nobody answers must not hold the page still for ever. */
const ASK_MS = 15_000;
const OUTCOME_MS = 8_000;

interface RowActionsProps {
  /** The API's path, to which `/replay` or `/discard` is added. */
  path: string;
  /** For all of a sink's dead letters. */
  bulk?: { sink: string; count: number };
  isGone?: boolean;
  canDiscard?: boolean;
  onDone: () => void;
}

function Outcome({ result, counted }: { result: Replayed | Discarded; counted: boolean }) {
  const [verb, count] = "replayed" in result ? ["Queued", result.replayed] : ["Discarded", result.discarded];
  return (
    <span role="status">
      <Badge tone={verb === "Queued" ? "good" : "quiet"}>{counted ? `${verb} ${formatCount(count)}` : verb}</Badge>
    </span>
  );
}

/** Each row has its own request and shows its own outcome, in place, so that nothing around it moves. */
export function RowActions({ path, bulk, isGone = false, canDiscard = true, onDone }: RowActionsProps) {
  const action = useAction<Replayed | Discarded>();
  const [asking, ask] = useState(false);
  useEffect(() => {
    const timer = asking ? setTimeout(() => ask(false), ASK_MS) : undefined;
    return () => clearTimeout(timer);
  }, [asking]);

  // A sink's row outlives its outcome: the replayed alerts may fail again, and others may come.
  useEffect(() => {
    const timer = bulk && action.result ? setTimeout(action.reset, OUTCOME_MS) : undefined;
    return () => clearTimeout(timer);
  }, [action.result]);

  function send(verb: "replay" | "discard") {
    ask(false);
    action.run(() => post<Replayed | Discarded>(`${path}/${verb}`, bulk && { sink: bulk.sink }).finally(onDone));
  }

  const button = (label: string, onClick: (event: MouseEvent) => void, icon?: "replay") => (
    <button type="button" class="small" aria-busy={action.busy} onClick={(event) => action.busy || onClick(event)}>
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
  // The second half of a double click is no answer to the question that the first half raised.
  const once = (act: () => void) => (event: MouseEvent) => event.detail > 1 || act();
  const all = bulk ? " all" : "";
  const replay = isGone ? (
    <Badge tone="warn">Sink is gone</Badge>
  ) : (
    button(
      `Replay${all}`,
      once(() => send("replay")),
      "replay",
    )
  );
  const confirm = button(
    bulk ? `Drop ${formatCount(bulk.count)} for good` : "Drop for good",
    once(() => send("discard")),
  );
  return (
    <div class="row-actions" data-waiting={String(action.busy || asking)}>
      {action.result ? (
        <Outcome result={action.result} counted={bulk !== undefined || !canDiscard} />
      ) : (
        <div class={canDiscard ? "choice-of-two" : "row"}>
          {asking ? confirm : replay}
          {canDiscard &&
            button(
              asking ? "Keep" : `Discard${all}`,
              once(() => ask(!asking)),
            )}
        </div>
      )}
      {action.error && (
        <p class="refused" role="alert">
          {printableLines(action.error.message)}
        </p>
      )}
    </div>
  );
}
