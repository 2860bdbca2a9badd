import { pathWith } from "../../api/request.js";
import type { Page, Status, Verdict } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { Icon } from "../../ui/icon.js";
import { Empty, Loaded } from "../../ui/states.js";
import { tally, VERDICTS } from "./verdict-words.js";
import { dueIn, WorkerState } from "./worker-state.js";

/** Each row makes a request of its own, so rows are read less often than the rest. */
const ROW_POLL_MS = 5000;

interface ListProps {
  status: Status;
  workers: Status["workers"];
  /** How many of each worker's newest windows to show. */
  windows: number;
}

function WorkerRow({ worker, status, windows }: Omit<ListProps, "workers"> & { worker: Status["workers"][number] }) {
  const verdicts = useQuery<Page<Verdict>>(pathWith("verdicts", { workerId: worker.id, limit: windows }), ROW_POLL_MS);
  const due = dueIn(worker, status);
  return (
    <li class="roomy">
      <div class="spread">
        <div class="row">
          <a class="title-link" href={`#/workers/${worker.id}`}>
            {worker.id}
          </a>
          <span class="muted">
            <code>{worker.functionName}</code> on {worker.network}
          </span>
        </div>
        <WorkerState state={worker.status.state} />
      </div>
      <Loaded query={verdicts}>
        {({ items }) => (
          <>
            {items.length > 0 && (
              <ol class="strip" aria-hidden="true">
                {Array.from({ length: windows - items.length }, (_, index) => (
                  <li key={index} class="vacant" />
                ))}
                {items.toReversed().map(({ windowId, status: verdict }) => (
                  <li key={windowId} class={VERDICTS[verdict].tone} title={VERDICTS[verdict].label}>
                    <Icon name={VERDICTS[verdict].icon} />
                  </li>
                ))}
              </ol>
            )}
            <div class="spread muted">
              <span>{tally(items) || "No windows yet"}</span>
              {due && <span>Next due {due}</span>}
            </div>
          </>
        )}
      </Loaded>
    </li>
  );
}

export function WorkerList({ workers, ...rest }: ListProps) {
  if (workers.length === 0) {
    return (
      <Empty icon="workers" title="No workers yet">
        A worker calls a contract when it comes due. Declare one under <code>workers</code> in the config file.
      </Empty>
    );
  }
  return (
    <ul class="entries">
      {workers.map((worker) => (
        <WorkerRow key={worker.id} worker={worker} {...rest} />
      ))}
    </ul>
  );
}
