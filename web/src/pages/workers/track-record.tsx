import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { pathWith } from "../../api/request.js";
import type { List, TimelineEntry, Worker } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { clip } from "../../format/text.js";
import { Card } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Loaded, Success } from "../../ui/states.js";
import { WindowOrders } from "./orders/window-orders.js";
import { CostPlot, LatencyPlot } from "./plots.js";
import { Timeline } from "./timeline.js";
import { WindowDetail } from "./window-detail.js";
import { glanceAt, tally } from "./window-words.js";

const WINDOWS = 47;
/** A window is read again at once when the timeline shows that it has changed. */
const DETAIL_MS = 15_000;

interface ChosenProps {
  worker: Worker;
  windowId: string;
  /** Absent if it is not on this page of the timeline. */
  listed?: TimelineEntry;
  /** Rises each time that a person asks to see it. */
  asked: number;
  onChange: () => void;
}

function ChosenWindow({ worker, windowId, listed, asked, onChange }: ChosenProps) {
  const query = useQuery<List<TimelineEntry>>(pathWith(`workers/${worker.id}/timeline`, { windowId }), DETAIL_MS);
  const [outcome, setOutcome] = useState<string>();
  const [read] = query.data?.items ?? [];
  const entry = listed ? { ...listed, cause: read?.cause } : read;
  const lacksCause = listed?.verdict?.status === "missed" && read !== undefined && !read.cause;
  useEffect(() => {
    if (lacksCause) query.refresh();
  }, [lacksCause]);

  // On a phone it lies a screen or more below its square.
  const frame = useRef<HTMLDivElement>(null);
  const isRead = query.data !== undefined;
  useEffect(() => {
    if (asked > 0) frame.current?.scrollIntoView({ block: "nearest" });
  }, [asked, isRead]);

  function afterOrder(message: string) {
    setOutcome(message);
    query.refresh();
    onChange();
  }

  return (
    <div ref={frame} class="chosen-window">
      {entry ? (
        <WindowDetail entry={entry}>
          {outcome && <Success>{outcome}</Success>}
          {entry.window && <WindowOrders worker={worker} window={entry.window} onDone={afterOrder} />}
        </WindowDetail>
      ) : (
        <Loaded query={query}>
          {() => <Empty icon="question" title={`It has no window ${clip(windowId, 200)}`} />}
        </Loaded>
      )}
    </div>
  );
}

interface TrackRecordProps {
  worker: Worker;
  /** The window that a link names. */
  linked?: string;
  onChange: () => void;
  /** Stands between the timeline and the plots. */
  children: ComponentChildren;
}

export function TrackRecord({ worker, linked, onChange, children }: TrackRecordProps) {
  const timeline = usePaged<TimelineEntry>(`workers/${worker.id}/timeline`, { limit: WINDOWS });
  const [choice, setChoice] = useState({ windowId: linked, asked: linked ? 1 : 0 });
  const entries = timeline.data?.items.toReversed() ?? [];
  const chosenId = choice.windowId ?? entries.at(-1)?.windowId;
  const choose = (windowId: string, isPressed: boolean) =>
    setChoice({ windowId, asked: isPressed ? choice.asked + 1 : 0 });
  const turning = (turn?: () => void) =>
    turn &&
    (() => {
      setChoice({ windowId: undefined, asked: 0 });
      turn();
    });
  const pager = <Pager of={{ ...timeline, older: turning(timeline.older), newer: turning(timeline.newer) }} />;
  // A newer window must not take the place of the one that a person is giving an order for.
  const keepChoice = () => choice.windowId === undefined && setChoice({ windowId: chosenId, asked: 0 });

  return (
    <>
      <Card title="Windows" note={tally(entries.map(glanceAt))} actions={pager}>
        <Loaded query={timeline}>
          {() => (
            <>
              {entries.length === 0 ? (
                <Empty icon="workers" title="No window has opened yet">
                  The first appears here when the worker comes due.
                </Empty>
              ) : (
                <Timeline
                  entries={entries}
                  nextDueMs={timeline.newer ? undefined : worker.status.nextDueMs}
                  chosenId={chosenId}
                  onChoose={choose}
                />
              )}
              {chosenId && (
                <div onFocusIn={keepChoice} onPointerDown={keepChoice}>
                  <ChosenWindow
                    key={chosenId}
                    worker={worker}
                    windowId={chosenId}
                    listed={entries.find(({ windowId }) => windowId === chosenId)}
                    asked={choice.asked}
                    onChange={() => {
                      timeline.refresh();
                      onChange();
                    }}
                  />
                </div>
              )}
            </>
          )}
        </Loaded>
      </Card>
      {children}
      <div class="columns">
        <Card title="Latency" note="Ledgers from coming due to being settled.">
          <Loaded query={timeline}>{() => <LatencyPlot entries={entries} />}</Loaded>
        </Card>
        <Card title="Cost" note="XLM paid for each window, after refunds.">
          <Loaded query={timeline}>{() => <CostPlot entries={entries} />}</Loaded>
        </Card>
      </div>
    </>
  );
}
