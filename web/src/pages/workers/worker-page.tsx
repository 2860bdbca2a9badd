import { useState } from "preact/hooks";
import { pathWith } from "../../api/request.js";
import type { Page as PageOf, Status, Submission, Verdict, Window, Worker } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { plural } from "../../format/amount.js";
import { Id } from "../../ui/id.js";
import { Card, Page } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Failure, Loaded, Success } from "../../ui/states.js";
import { BreakerHistory, ReenableForm } from "./breaker.js";
import { Interventions } from "./interventions.js";
import { FeePlot, LatencyPlot } from "./plots.js";
import { Timeline } from "./timeline.js";
import { tally } from "./verdict-words.js";
import { WorkerState } from "./worker-state.js";
import { WorkerSummary } from "./worker-summary.js";

const WINDOWS = 47;
const PARENT = { href: "#/workers", name: "Workers" };

function TrackRecord({ worker }: { worker: Worker }) {
  const workerId = worker.id;
  const verdicts = usePaged<Verdict>("verdicts", { workerId, limit: WINDOWS });
  const submissions = useQuery<PageOf<Submission>>(pathWith("submissions", { workerId, limit: WINDOWS }));
  const oldestFirst = verdicts.data?.items.toReversed() ?? [];
  return (
    <>
      <Card title="Windows" note={tally(oldestFirst)} actions={<Pager of={verdicts} />}>
        <Loaded query={verdicts}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon="workers" title="No window has opened yet">
                The first appears here when the worker comes due.
              </Empty>
            ) : (
              <Timeline verdicts={oldestFirst} nextDueMs={verdicts.newer ? undefined : worker.status.nextDueMs} />
            )
          }
        </Loaded>
      </Card>
      <div class="columns">
        <Card title="Latency" note="Ledgers from coming due to being settled.">
          <Loaded query={verdicts}>{() => <LatencyPlot verdicts={oldestFirst} />}</Loaded>
        </Card>
        <Card title="Fees" note="Stroops paid for each transaction, after refunds.">
          <Loaded query={submissions}>{({ items }) => <FeePlot submissions={items.toReversed()} />}</Loaded>
        </Card>
      </div>
    </>
  );
}

/** Why the newest window that is owed has not been fired. A refusal leaves nothing on the chain to show it. */
function WhyOwed({ workerId }: { workerId: string }) {
  const owed = useQuery<PageOf<Window>>(pathWith("windows", { workerId, state: "owed", limit: 20 }));
  const [last] = owed.data?.items.flatMap(({ tries }) => Object.values(tries)) ?? [];
  return last ? (
    <Failure error={new Error(`An owed window was tried ${plural(last.count, "time")}: ${last.reason}`)} />
  ) : null;
}

export function WorkerPage({ id, status, onChange }: { id: string; status: Status; onChange: () => void }) {
  const query = useQuery<Worker>(`workers/${encodeURIComponent(id)}`);
  const [reenabled, setReenabled] = useState(false);
  const { data } = query;

  function afterReenable() {
    setReenabled(true);
    query.refresh();
    onChange();
  }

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
  return (
    <Page title={id} parent={PARENT} note={note} badge={data && <WorkerState state={data.status.state} />}>
      <Loaded query={query}>
        {(worker) => {
          const { breaker, error, unknown, held, owed, backstops } = worker.status;
          const undecided = `The fate of ${plural(unknown, "window")} is unknown. Decide it with "sidereal claims".`;
          const withheld = `${plural(held, "window")} from before an edit will not be fired until you decide with "sidereal claims".`;
          return (
            <>
              {error && <Failure error={new Error(error)} />}
              {unknown > 0 && <Failure error={new Error(undecided)} />}
              {held > 0 && <Failure error={new Error(withheld)} />}
              {owed > 0 && !breaker.open && <WhyOwed workerId={id} />}
              {breaker.open ? (
                <ReenableForm breaker={breaker} onDone={afterReenable} />
              ) : (
                reenabled && <Success>The breaker is closed again.</Success>
              )}
              <WorkerSummary worker={worker} status={status} />
              <TrackRecord worker={worker} />
              {backstops.length > 0 && <Interventions workerId={id} />}
              {worker.guards && <BreakerHistory workerId={id} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
