import { useEffect, useState } from "preact/hooks";
import type { Window, Worker } from "../../api/types.js";
import { formatCount, formatLumens } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Card } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Loaded, Success } from "../../ui/states.js";
import { Time } from "../../ui/time.js";
import { ResolveForm } from "./orders/resolve-form.js";
import { WindowOrders } from "./orders/window-orders.js";
import { Obstacle } from "./window-detail.js";
import { dueMsOf, STATES, windowLink } from "./window-words.js";

const SHOWN = 5;

/** Those that wait for a person come first. */
const MEANINGS = {
  unknown: "Their calls may have been made, and no history tells. They are not fired until you resolve them.",
  held: "Each says why it needs your decision. They are not fired until you resolve them.",
  unbuildable: "Their calls could not be built, so they are not fired. Mend the worker, then resolve them.",
  "given-up": "They are tried no more, after a refusal that the worker takes as final. Retry gives them back.",
  owed: "They are due, and are tried until their call lands.",
  pending: "Their events have come. Each is fired at its due time, unless it is cancelled first.",
};

type OpenState = keyof typeof MEANINGS;

interface ListProps {
  worker: Worker;
  state: OpenState;
  count: number;
  onDone: (outcome: string) => void;
}

function WindowList({ worker, state, count, onDone }: ListProps) {
  const filter = { workerId: worker.id, state, limit: SHOWN };
  const page = usePaged<Window>("windows", filter);
  const [batch, setBatch] = useState<string[]>();
  useEffect(() => {
    if (page.data) page.refresh();
  }, [count]);
  function afterOrder(outcome: string) {
    setBatch(undefined);
    page.refresh();
    onDone(outcome);
  }
  // One that was closed before must not be fired with the rest.
  const alike = page.data?.items.filter(({ resolution }) => resolution?.as !== "settled") ?? [];
  const windowIds = alike.map(({ windowId }) => windowId).toReversed();
  return (
    <>
      <div class="spread">
        <p class="muted">{MEANINGS[state]}</p>
        <div class="row">
          {(state === "held" || state === "unbuildable") && windowIds.length > 1 && !batch && (
            <button type="button" class="small" onClick={() => setBatch(windowIds)}>
              Resolve these {windowIds.length}
            </button>
          )}
          {!batch && <Pager of={page} />}
        </div>
      </div>
      {batch && (
        <ResolveForm
          workerId={worker.id}
          windowIds={batch}
          state={state}
          onDone={afterOrder}
          onCancel={() => setBatch(undefined)}
        />
      )}
      <Loaded query={page}>
        {({ items }) => (
          <ul class="entries open-windows">
            {items.map((window) => (
              <li key={window.windowId}>
                <div>
                  <p class="row">
                    <a class="mono" href={windowLink(window.windowId)}>
                      {window.windowId}
                    </a>
                    <span class="muted">
                      due <Time ms={dueMsOf({ windowId: window.windowId, window })} />
                      {window.cost && `, cost ${formatLumens(window.cost.stroops)}`}
                      {window.state === "in-flight" && ", being sent"}
                    </span>
                  </p>
                  {window.item && (
                    <p>
                      Item <code>{clip(window.item, 300)}</code>
                    </p>
                  )}
                  <Obstacle window={window} />
                </div>
                <WindowOrders worker={worker} window={window} onDone={afterOrder} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </>
  );
}

/** The windows that are not settled, one state at a time, so that many of one cannot hide a few of another. */
export function OpenWindows({
  worker,
  unbuildable,
  onChange,
}: {
  worker: Worker;
  unbuildable: number;
  onChange: () => void;
}) {
  const { unknown, held, givenUp, owed, pending } = worker.status;
  const counts: Record<OpenState, number> = { unknown, held, unbuildable, "given-up": givenUp, owed, pending };
  const present = (Object.keys(counts) as OpenState[]).filter((state) => counts[state] > 0);
  const [chosen, choose] = useState<OpenState>();
  const [outcome, setOutcome] = useState<string>();
  const state = present.find((one) => one === chosen) ?? present[0];
  if (!state && !outcome) return null;

  function afterOrder(message: string) {
    setOutcome(message);
    onChange();
  }
  const tabs = present.map((one) => (
    <button key={one} type="button" class="small tab" aria-pressed={one === state} onClick={() => choose(one)}>
      {formatCount(counts[one])} {STATES[one].label.toLowerCase()}
    </button>
  ));
  return (
    <Card title="Not settled" actions={tabs}>
      {outcome && <Success>{outcome}</Success>}
      {state && <WindowList key={state} worker={worker} state={state} count={counts[state]} onDone={afterOrder} />}
    </Card>
  );
}
