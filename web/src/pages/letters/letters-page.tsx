import { useReducer } from "preact/hooks";
import type { Delivery, List, SinkBacklog, Status, Suspension } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount, plural, total } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { ConcernList, useConcerns } from "../../ui/concerns.js";
import { Card, Page } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Loaded } from "../../ui/states.js";
import { type Column, Table } from "../../ui/table.js";
import { Time } from "../../ui/time.js";
import { MAX_NAME, MatchFields } from "../feed/match-fields.js";
import { RowActions } from "./row-actions.js";
import { useSteadiness, useSteady } from "./use-steady.js";

const MAX_TEXT = 300;

function Alert({ letter: { body, summary, stream, sink } }: { letter: Delivery }) {
  const { type, timestamp, data } = body;
  const match = summary && !("message" in data) && { occurrence: data.occurrence, summary };
  const amount = summary?.amount ? ` of ${summary.amount}` : "";
  return (
    <>
      <p>
        <bdi class="strong">{match ? clip(match.occurrence.name, MAX_NAME) + amount : type}</bdi>{" "}
        {match && match.occurrence.tx.status === "FAILED" && <Badge tone="bad">Failed</Badge>}
      </p>
      {match ? <MatchFields {...match} /> : "message" in data && <p>{clip(data.message, MAX_TEXT)}</p>}
      <p class="muted">
        {stream} → {sink}, <Time ms={Date.parse(timestamp)} />
      </p>
    </>
  );
}

const letterColumns = (gone: readonly string[], onDone: () => void): Column<Delivery>[] => [
  { header: "Alert", cell: (letter) => <Alert letter={letter} /> },
  {
    header: "Last error",
    cell: ({ id, error, attempts, updatedAt }) => (
      <>
        <p>{clip(error ?? "", MAX_TEXT)}</p>
        <p class="muted">
          Delivery {id} gave up <Time ms={updatedAt} />, after {plural(attempts, "attempt")}
        </p>
      </>
    ),
  },
  {
    header: "Action",
    numeric: true,
    cell: ({ id, sink }) => <RowActions path={`dead-letters/${id}`} isGone={gone.includes(sink)} onDone={onDone} />,
  },
];

const sinkColumns = (onDone: () => void): Column<SinkBacklog>[] => [
  { header: "Sink", cell: ({ sink }) => <p class="strong">{sink}</p> },
  { header: "Last error", cell: ({ lastError }) => lastError && <p>{clip(lastError, MAX_TEXT)}</p> },
  { header: "Waiting", numeric: true, cell: ({ pending }) => formatCount(pending) },
  { header: "Dead", numeric: true, cell: ({ dead }) => formatCount(dead) },
  {
    header: "Action",
    numeric: true,
    cell: ({ sink, dead, gone }) => {
      if (dead === 0) return gone ? <Badge tone="warn">Sink is gone</Badge> : undefined;
      return <RowActions path="dead-letters" bulk={{ sink, count: dead }} isGone={gone} onDone={onDone} />;
    },
  },
];

const suspensionColumns = (onDone: () => void): Column<Suspension>[] => [
  { header: "Monitor", cell: ({ monitor, sink }) => `${monitor} → ${sink}` },
  { header: "Ledgers", cell: ({ fromLedger, toLedger }) => `${formatCount(fromLedger)} to ${formatCount(toLedger)}` },
  {
    header: "Action",
    numeric: true,
    cell: ({ id, state }) =>
      state === "ended" ? (
        <RowActions path={`suspensions/${id}`} canDiscard={false} onDone={onDone} />
      ) : (
        <Badge tone="warn">Still held back</Badge>
      ),
  },
];

export function LettersPage({ status, onChange }: { status: Status; onChange: () => void }) {
  const letters = usePaged<Delivery>("dead-letters", { limit: 25 });
  const backlogs = useQuery<List<SinkBacklog>>("backlogs");
  const { isHeld, props } = useSteadiness();
  const [turns, turn] = useReducer((count: number) => count + 1, 0);
  const page = useSteady(letters.data, isHeld, turns);
  const sinks = useSteady(backlogs.data, isHeld);
  const unreplayed = status.monitors.flatMap((monitor) => monitor.status.suspensions);
  const suspensions = useSteady(unreplayed, isHeld) ?? [];
  const concerns = useSteady(useConcerns("sink"), isHeld) ?? [];

  function onDone() {
    letters.refresh();
    backlogs.refresh();
    onChange();
  }

  const turning = (go?: () => void) =>
    go &&
    (() => {
      go();
      turn(undefined);
    });
  const pager = <Pager of={{ ...letters, older: turning(letters.older), newer: turning(letters.newer) }} />;
  const known = backlogs.data?.items ?? [];
  const gone = known.filter((backlog) => backlog.gone).map(({ sink }) => sink);
  const dead = total(sinks?.items ?? [], (backlog) => backlog.dead);
  return (
    <Page title="Dead letters" note="Alerts that a sink would not take. A replay sends one again under the same id.">
      <div class="stack letters" {...props}>
        <ConcernList concerns={concerns} />
        {suspensions.length > 0 && (
          <Card
            title="Held back"
            note="A full backlog kept these ledgers' matches from a sink. A replay reads them again."
          >
            <Table
              label="Held back"
              columns={suspensionColumns(onDone)}
              rows={suspensions}
              rowKey={({ id, fromLedger }) => `${id} ${fromLedger}`}
            />
          </Card>
        )}
        {sinks?.items.length !== 0 && (
          <Card title="Sinks">
            <Loaded query={{ ...backlogs, data: sinks }}>
              {({ items }) => (
                <Table label="Sinks" columns={sinkColumns(onDone)} rows={items} rowKey={({ sink }) => sink} />
              )}
            </Loaded>
          </Card>
        )}
        <Card title="Undelivered" note={dead > 0 && plural(dead, "alert")} actions={pager}>
          <Loaded query={{ ...letters, data: (sinks || backlogs.error) && page }}>
            {({ items }) =>
              items.length === 0 ? (
                <Empty icon="letters" title="No dead letters">
                  An alert lands here only after its sink has used up every attempt.
                </Empty>
              ) : (
                <Table
                  label="Dead letters"
                  columns={letterColumns(gone, onDone)}
                  rows={items}
                  rowKey={({ id, updatedAt }) => `${id} ${updatedAt}`}
                />
              )
            }
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
