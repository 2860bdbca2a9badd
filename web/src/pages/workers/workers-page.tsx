import { useState } from "preact/hooks";
import type { Status } from "../../api/types.js";
import { Field } from "../../ui/field.js";
import { Page } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { WorkerList } from "./worker-list.js";
import { troubledFirst } from "./worker-state.js";

const SHOWN = 20;

export function WorkersPage({ status }: { status: Status }) {
  const [search, setSearch] = useState("");
  const found = troubledFirst(
    status.workers.filter(({ id }) => id.toLowerCase().includes(search.trim().toLowerCase())),
  );
  return (
    <Page
      title="Workers"
      note="Each square is a window, judged from the ledger alone. The newest is on the right."
      actions={status.workers.length > 1 && <Field label="Find" value={search} onChange={setSearch} />}
    >
      <div class="card">
        {search && found.length === 0 ? (
          <Empty icon="workers" title="No worker has that in its id" />
        ) : (
          <WorkerList status={status} workers={found.slice(0, SHOWN)} windows={36} />
        )}
      </div>
      {found.length > SHOWN && (
        <p class="muted">
          Showing {SHOWN} of {found.length}, those in trouble first. Type part of an id to find another.
        </p>
      )}
    </Page>
  );
}
