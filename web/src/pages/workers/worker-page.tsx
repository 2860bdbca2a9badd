import type { Status, WorkerSummary as Summary, Worker } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { clip } from "../../format/text.js";
import { ConcernList } from "../../ui/concerns.js";
import { Id } from "../../ui/id.js";
import { Page } from "../../ui/layout.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Time } from "../../ui/time.js";
import { BreakerHistory, ReenableForm } from "./breaker.js";
import { Interventions } from "./interventions.js";
import { OpenWindows } from "./open-windows.js";
import { useOrders } from "./orders/use-orders.js";
import { TrackRecord } from "./track-record.js";
import { POLL_MS } from "./worker-list.js";
import { WorkerState } from "./worker-state.js";
import { WorkerSummary } from "./worker-summary.js";

const PARENT = { href: "#/workers", name: "Workers" };

function StandingOrder({ status: { paused, ended } }: Worker) {
  const order = ended ?? paused;
  if (!order) return null;
  return (
    <p class="muted">
      {ended ? "Ended" : "Paused"} on <Time ms={order.at} />
      {order.by && ` by ${clip(order.by, 100)}`}
      {order.reason && `: ${clip(order.reason, 1000)}`}
    </p>
  );
}

interface WorkerPageProps {
  id: string;
  /** The window that a link names. */
  windowId?: string;
  status: Status;
  onChange: () => void;
}

export function WorkerPage({ id, windowId, status, onChange }: WorkerPageProps) {
  const path = `workers/${encodeURIComponent(id)}`;
  const query = useQuery<Worker>(path, POLL_MS);
  const summary = useQuery<Summary>(`${path}/summary`, POLL_MS);
  const { data } = query;

  function refresh() {
    query.refresh();
    summary.refresh();
    onChange();
  }
  const orders = useOrders(data, refresh);

  if (query.error?.status === 404) {
    return (
      <Page title={id} parent={PARENT}>
        <div class="card">
          <Empty icon="question" title="There is no such worker">
            It may have been deleted, or left out of the config file.
          </Empty>
        </div>
      </Page>
    );
  }

  const note = data && (
    <>
      Calls <code>{data.functionName}</code> of <Id value={data.targetContractId} /> on {data.network}
    </>
  );
  const badge = data && summary.data && <WorkerState state={data.status.state} concern={summary.data.concerns[0]} />;
  return (
    <Page title={id} parent={PARENT} note={note} badge={badge} actions={orders.buttons}>
      {orders.panel}
      <Loaded query={query}>
        {(worker) => {
          const { breaker, backstops } = worker.status;
          return (
            <Loaded query={summary}>
              {(record) => (
                <>
                  <StandingOrder {...worker} />
                  <ConcernList concerns={record.concerns} />
                  {breaker.open && (
                    <ReenableForm
                      breaker={breaker}
                      isGuarded={worker.guards !== undefined}
                      onDone={() => orders.report("The breaker is closed again.")}
                    />
                  )}
                  <WorkerSummary worker={worker} summary={record} status={status} />
                  <TrackRecord worker={worker} linked={windowId} onChange={refresh}>
                    <OpenWindows worker={worker} unbuildable={record.unbuildable} onChange={refresh} />
                  </TrackRecord>
                  {backstops.length > 0 && <Interventions workerId={id} />}
                  {(worker.guards || breaker.lastTrip) && <BreakerHistory workerId={id} />}
                </>
              )}
            </Loaded>
          );
        }}
      </Loaded>
    </Page>
  );
}
