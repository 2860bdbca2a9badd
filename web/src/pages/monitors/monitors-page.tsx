import { useState } from "preact/hooks";
import { remove } from "../../api/request.js";
import type { List, Monitor } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount, plural } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Id } from "../../ui/id.js";
import { Facts, Page } from "../../ui/layout.js";
import { Failure, Loaded } from "../../ui/states.js";
import { NoMonitors } from "../feed/live-matches.js";

const MAX_ADDRESSES = 3;

/** Takes two presses, since it cannot be undone. */
function Delete({ onConfirm }: { onConfirm: () => void }) {
  const [armed, arm] = useState(false);
  return (
    <button
      type="button"
      class={armed ? "small bad toned" : "small"}
      onClick={armed ? onConfirm : () => arm(true)}
      onBlur={() => arm(false)}
    >
      {armed ? "Press again to delete" : "Delete"}
    </button>
  );
}

function MonitorRow({ monitor, onDeleted }: { monitor: Monitor; onDeleted: () => void }) {
  const { id, network, select = {}, where, notify, readOnly, status } = monitor;
  const { events = [], functions = [], operations = [], addresses = [] } = select;
  const deletion = useAction<void>();
  const facts = {
    Network: network,
    Selects: clip([...events, ...functions, ...operations].join(", "), 200) || "everything in its spec",
    Addresses:
      addresses.length > MAX_ADDRESSES
        ? formatCount(addresses.length)
        : addresses.length === 0
          ? "any"
          : addresses.map((address) => (
              <span key={address}>
                <Id value={address} />{" "}
              </span>
            )),
    ...(where && { Where: <code>{clip(where, 400)}</code> }),
    Notifies: notify.join(", ") || "the feed only",
    // A replica that does not read the ledgers counts none, however many have matched.
    ...(status.matches > 0 && { "Matched by this process": formatCount(status.matches) }),
    Queued: formatCount(status.pending),
  };
  return (
    <li class="roomy">
      <div class="spread">
        <div class="row">
          <a class="title-link" href={`#/feed?monitor=${id}`}>
            {id}
          </a>
          {status.suspensions.length > 0 && <Badge tone="bad">Alerts held back</Badge>}
        </div>
        {readOnly ? (
          <span class="tag">In the config file</span>
        ) : (
          <Delete onConfirm={() => deletion.run(() => remove(`monitors/${id}`).then(onDeleted))} />
        )}
      </div>
      <Facts of={facts} />
      {status.whereErrors > 0 && (
        <Failure
          error={new Error(`Its filter failed ${plural(status.whereErrors, "time")}. ${status.lastError ?? ""}`)}
        />
      )}
      {deletion.error && <Failure error={deletion.error} />}
    </li>
  );
}

export function MonitorsPage() {
  const monitors = useQuery<List<Monitor>>("monitors");
  const add = (
    <a class="button primary" href="#/monitors/new">
      <Icon name="plus" />
      Add a monitor
    </a>
  );
  return (
    <Page title="Monitors" note="What is picked out of each ledger, and who hears of it." actions={add}>
      <div class="card">
        <Loaded query={monitors}>
          {({ items }) =>
            items.length === 0 ? (
              <NoMonitors />
            ) : (
              <ul class="entries">
                {items.map((monitor) => (
                  <MonitorRow key={monitor.id} monitor={monitor} onDeleted={monitors.refresh} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
