import { useState } from "preact/hooks";
import { remove } from "../../api/request.js";
import type { List, Monitor } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount, plural } from "../../format/amount.js";
import { abbreviate, clip } from "../../format/text.js";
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

function selected({
  events = [],
  functions = [],
  operations = [],
  payments,
  direction,
  assets,
}: Monitor["select"] = {}) {
  const ofPayments = [
    "payments",
    direction !== "both" && direction,
    assets && `of ${assets.map(assetCode).join(" or ")}`,
  ];
  const names = [...events, ...functions, ...operations, ...(payments ? [ofPayments.filter(Boolean).join(" ")] : [])];
  return clip(names.join(", "), 200) || "everything in its spec";
}

const assetCode = (asset: string) => asset.replace(/[GC][A-Z2-7]{55}/, abbreviate);

function addressesOf({ addresses = [] }: Monitor["select"] = {}) {
  if ("list" in addresses) return `the list ${addresses.list}`;
  if (addresses.length > MAX_ADDRESSES) return formatCount(addresses.length);
  if (addresses.length === 0) return "any";
  return addresses.map((address) => (
    <span key={address}>
      <Id value={address} />{" "}
    </span>
  ));
}

function conditionOf({ absentFor, rate, when }: Monitor): string | undefined {
  if (absentFor) return `nothing matches for ${absentFor}`;
  if (rate) return `${plural(rate.count, "time")} within ${rate.within}${rate.by ? `, by ${rate.by}` : ""}`;
  return when;
}

function MonitorRow({ monitor, onDeleted }: { monitor: Monitor; onDeleted: () => void }) {
  const { id, network, select, read, where, notify, paused, mutedUntil, readOnly, status } = monitor;
  const deletion = useAction<void>();
  const condition = conditionOf(monitor);
  const [replay] = status.replays;
  const facts = {
    Network: network,
    ...(read
      ? { Reads: <code>{clip(JSON.stringify(read), 400)}</code> }
      : { Selects: selected(select), Addresses: addressesOf(select) }),
    ...(where && { Where: <code>{clip(where, 400)}</code> }),
    ...(condition && { "Alarms when": clip(condition, 400) }),
    ...(replay && { "Reading again": `at ledger ${formatCount(replay.nextLedger)}` }),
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
          {status.alarms.length > 0 && <Badge tone="bad">{plural(status.alarms.length, "alarm")}</Badge>}
          {paused && <Badge tone="quiet">Paused</Badge>}
          {mutedUntil && Date.parse(mutedUntil) > Date.now() && <Badge tone="quiet">Muted until {mutedUntil}</Badge>}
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
      {status.readError && <Failure error={new Error(`Its read fails. ${status.readError}`)} />}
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
