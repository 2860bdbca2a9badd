import { useEffect, useState } from "preact/hooks";
import { pathWith } from "../../api/request.js";
import type { Status, WorkerList } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount, plural } from "../../format/amount.js";
import { Field, Select } from "../../ui/field.js";
import { Page } from "../../ui/layout.js";
import { RankedPager } from "../../ui/pager.js";
import { Empty, Loaded } from "../../ui/states.js";
import { MAX_SEARCH, TROUBLE, useListView } from "./list-view.js";
import { POLL_MS, WorkerRows } from "./worker-list.js";

const SHOWN = 20;
const WINDOWS = 36;
const TYPING_MS = 250;

export function WorkersPage({ status }: { status: Status }) {
  const networks = status.networks.map(({ id }) => id);
  const { view, narrow, turnTo } = useListView(networks);
  const { search, trouble, network, trail } = view;
  const [typed, setTyped] = useState(search);
  useEffect(() => {
    const wanted = typed.trim().slice(0, MAX_SEARCH);
    if (wanted === search) return;
    const timer = setTimeout(() => narrow({ search: wanted }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, view]);

  const chosen = { search, network, trouble, before: trail.at(-1) };
  const path = pathWith("workers", { order: "trouble", limit: SHOWN, recent: WINDOWS, ...chosen });
  const query = useQuery<WorkerList>(path, POLL_MS);
  const isNarrowed = Object.values(chosen).some(Boolean);

  const filters = (
    <div class="row worker-filters">
      <Field label="Find" value={typed} onChange={setTyped} />
      <Select
        label="Show"
        any="All"
        options={Object.keys(TROUBLE)}
        names={TROUBLE}
        value={trouble}
        onChange={(trouble) => narrow({ trouble })}
      />
      {networks.length > 1 && (
        <Select
          label="Network"
          any="All"
          options={networks}
          value={network}
          onChange={(network) => narrow({ network })}
        />
      )}
    </div>
  );
  return (
    <Page
      title="Workers"
      note="Those in trouble come first. Each square is a window, and the newest is on the right."
      actions={(isNarrowed || typed !== "" || query.data?.total !== 0) && filters}
    >
      <Loaded query={query}>
        {({ items, next, total, troubled }) => (
          <>
            <div class="card">
              {isNarrowed && items.length === 0 ? (
                <Empty
                  icon="workers"
                  title={search && !trouble && !network ? "No worker has that in its id" : "No such workers"}
                />
              ) : (
                <WorkerRows status={status} workers={items} windows={WINDOWS} />
              )}
            </div>
            <div class="spread">
              <p class="muted">{total > 0 && `${plural(total, "worker")}, ${formatCount(troubled)} in trouble`}</p>
              <RankedPager
                label="workers"
                skipped={trail.length * SHOWN}
                shown={items.length}
                total={total}
                previous={trail.length > 0 ? () => turnTo(trail.slice(0, -1)) : undefined}
                next={next === undefined ? undefined : () => turnTo([...trail, next])}
              />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
