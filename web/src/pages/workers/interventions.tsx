import type { Intervention } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Id } from "../../ui/id.js";
import { Card } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Loaded } from "../../ui/states.js";
import { type Column, Table } from "../../ui/table.js";
import { windowLink } from "./window-words.js";

function Outcome({ status, reason }: Intervention["result"]) {
  if (status === "submitted")
    return (
      <Badge tone="info" icon="shield">
        Stepped in
      </Badge>
    );
  if (status === "in_flight") return <Badge tone="info">Sending</Badge>;
  return (
    <>
      <Badge tone="bad">{status === "unknown" ? "Fate unknown" : "Did not settle it"}</Badge>
      {reason && <p class="muted">{clip(reason, 300)}</p>}
    </>
  );
}

const COLUMNS: Column<Intervention>[] = [
  {
    header: "Window",
    cell: ({ windowId }) => (
      <p>
        <a class="mono" href={windowLink(windowId)}>
          {windowId}
        </a>
      </p>
    ),
  },
  { header: "Backstop", cell: ({ subscriptionId }) => subscriptionId },
  { header: "Outcome", cell: ({ result }) => <Outcome {...result} /> },
  { header: "Transaction", cell: ({ result }) => result.hash && <Id value={result.hash} /> },
  { header: "Deadline", numeric: true, cell: ({ primaryDeadlineLedger }) => formatCount(primaryDeadlineLedger) },
  { header: "Landed in", numeric: true, cell: ({ result }) => formatCount(result.ledger) },
];

export function Interventions({ workerId }: { workerId: string }) {
  const page = usePaged<Intervention>("interventions", { workerId, limit: 10 });
  return (
    <Card
      title="Backstop"
      note="Calls made in the operator's place, once its grace had ended."
      actions={<Pager of={page} />}
    >
      <Loaded query={page}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon="shield" title="It has not had to step in" />
          ) : (
            <Table
              label="Interventions"
              columns={COLUMNS}
              rows={items}
              rowKey={(row) => `${row.subscriptionId} ${row.windowId}`}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
