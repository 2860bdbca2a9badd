import { post } from "../../api/request.js";
import type { Delivery, Replayed, Status, Suspension } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { formatCount, plural, total } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Card, Page } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Failure, Loaded, Success } from "../../ui/states.js";
import { type Column, Table } from "../../ui/table.js";
import { Time } from "../../ui/time.js";

type Replay = (path: string, body?: object) => void;

function ReplayButton({ label = "Replay", onClick }: { label?: string; onClick: () => void }) {
  return (
    <button type="button" class="small" onClick={onClick}>
      <Icon name="replay" />
      {label}
    </button>
  );
}

function subjectOf({ body }: Delivery): string {
  if ("message" in body.data) return clip(body.data.message, 200);
  const { name, block } = body.data.occurrence;
  return `${clip(name, 40)} in ledger ${formatCount(block.number)}`;
}

const letterColumns = (replay: Replay): Column<Delivery>[] => [
  {
    header: "Alert",
    cell: (letter) => (
      <>
        <p class="strong">{subjectOf(letter)}</p>
        <p class="muted">
          {letter.stream} → {letter.sink}
        </p>
      </>
    ),
  },
  { header: "Last error", cell: ({ error }) => <p>{clip(error ?? "", 300)}</p> },
  { header: "Gave up", cell: ({ updatedAt }) => <Time ms={updatedAt} /> },
  { header: "Attempts", numeric: true, cell: ({ attempts }) => attempts },
  {
    header: "Action",
    numeric: true,
    cell: ({ id }) => <ReplayButton onClick={() => replay(`dead-letters/${id}/replay`)} />,
  },
];

const sinkColumns = (replay: Replay): Column<Status["sinks"][number]>[] => [
  { header: "Sink", cell: ({ id }) => <span class="strong">{id}</span> },
  { header: "Type", cell: ({ type }) => type },
  { header: "Queued", numeric: true, cell: ({ status }) => formatCount(status.pending) },
  { header: "Dead", numeric: true, cell: ({ status }) => formatCount(status.dead) },
  {
    header: "Action",
    numeric: true,
    cell: ({ id, status }) =>
      status.dead > 0 ? (
        <ReplayButton label="Replay all" onClick={() => replay("dead-letters/replay", { sink: id })} />
      ) : undefined,
  },
];

const suspensionColumns = (replay: Replay): Column<Suspension>[] => [
  { header: "Monitor", cell: ({ monitor, sink }) => `${monitor} → ${sink}` },
  { header: "Ledgers", cell: ({ fromLedger, toLedger }) => `${formatCount(fromLedger)} to ${formatCount(toLedger)}` },
  {
    header: "Action",
    numeric: true,
    cell: ({ id, state }) =>
      state === "ended" ? (
        <ReplayButton onClick={() => replay(`suspensions/${id}/replay`)} />
      ) : (
        <Badge tone="warn">Still held back</Badge>
      ),
  },
];

export function LettersPage({ status, onChange }: { status: Status; onChange: () => void }) {
  const letters = usePaged<Delivery>("dead-letters", { limit: 25 });
  const action = useAction<Replayed>();
  const replay: Replay = (path, body) =>
    action.run(() =>
      post<Replayed>(path, body).finally(() => {
        letters.refresh();
        onChange();
      }),
    );
  const suspensions = status.monitors.flatMap((monitor) => monitor.status.suspensions);
  const dead = total(status.sinks, (sink) => sink.status.dead);
  return (
    <Page title="Dead letters" note="Alerts that a sink would not take. A replay sends one again under the same id.">
      {action.error && <Failure error={action.error} />}
      {action.result && <Success>Queued {plural(action.result.replayed, "alert")} again.</Success>}
      {suspensions.length > 0 && (
        <Card
          title="Held back"
          note="A full backlog kept these ledgers' matches from a sink. A replay reads them again."
        >
          <Table label="Held back" columns={suspensionColumns(replay)} rows={suspensions} rowKey={({ id }) => id} />
        </Card>
      )}
      {status.sinks.length > 0 && (
        <Card title="Sinks">
          <Table label="Sinks" columns={sinkColumns(replay)} rows={status.sinks} rowKey={({ id }) => id} />
        </Card>
      )}
      <Card title="Undelivered" note={dead > 0 && plural(dead, "alert")} actions={<Pager of={letters} />}>
        <Loaded query={letters}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon="letters" title="No dead letters">
                An alert lands here only after its sink has used up every attempt.
              </Empty>
            ) : (
              <Table label="Dead letters" columns={letterColumns(replay)} rows={items} rowKey={({ id }) => id} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
