import { pathWith } from "../../api/request.js";
import type { ListedWorker, WorkerList as Listing, Status } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { toneOf } from "../../ui/concerns.js";
import { Icon } from "../../ui/icon.js";
import { Prose } from "../../ui/prose.js";
import { Empty, Loaded } from "../../ui/states.js";
import { lookOf, tally } from "./window-words.js";
import { dueIn, WorkerState } from "./worker-state.js";

export const POLL_MS = 5000;

interface ListProps {
  status: Status;
  /** How many of each worker's newest windows to show. */
  windows: number;
}

function WorkerRow({ worker, status, windows }: ListProps & { worker: ListedWorker }) {
  const { state, concern, recent = [] } = worker.status;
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
        <WorkerState state={state} concern={concern} />
      </div>
      {concern && (
        <p class={`worker-concern ${toneOf(concern)}`}>
          <Prose text={concern.message} limit={240} />
        </p>
      )}
      {recent.length > 0 && (
        <ol class="strip" aria-hidden="true">
          {Array.from({ length: windows - recent.length }, (_, index) => (
            <li key={index} class="vacant" />
          ))}
          {recent.toReversed().map((window) => {
            const { tone, label, icon } = lookOf(window);
            return (
              <li key={window.windowId} class={tone} title={label}>
                <Icon name={icon} />
              </li>
            );
          })}
        </ol>
      )}
      <div class="spread muted">
        <span>{tally(recent) || "No windows yet"}</span>
        {due && <span>Next due {due}</span>}
      </div>
    </li>
  );
}

export function WorkerRows({ workers, ...rest }: ListProps & { workers: readonly ListedWorker[] }) {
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

/** The first few workers, those in trouble first. */
export function WorkerList({ limit, ...rest }: ListProps & { limit: number }) {
  const query = useQuery<Listing>(pathWith("workers", { order: "trouble", limit, recent: rest.windows }), POLL_MS);
  return <Loaded query={query}>{({ items }) => <WorkerRows workers={items} {...rest} />}</Loaded>;
}
