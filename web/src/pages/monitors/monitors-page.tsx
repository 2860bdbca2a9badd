import type { Monitor } from "../../api/types.js";
import { formatCount, plural } from "../../format/amount.js";
import { abbreviate, clip } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { ConcernList } from "../../ui/concerns.js";
import { Icon } from "../../ui/icon.js";
import { Id } from "../../ui/id.js";
import { Facts } from "../../ui/layout.js";
import { Prose } from "../../ui/prose.js";
import { ResourcePage, type RowProps } from "../../ui/resource-page.js";
import { Time } from "../../ui/time.js";
import { NoMonitors } from "../feed/live-matches.js";
import { MonitorActions } from "./monitor-actions.js";

const MAX_ADDRESSES = 3;
const MAX_ALARMS = 3;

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

function readingOf(read: NonNullable<Monitor["read"]>) {
  if ("balance" in read) return <Prose text={`the ${assetCode(read.asset ?? "native")} balance of ${read.balance}`} />;
  if ("ttl" in read) return <Prose text={`the ledgers left to ${read.ttl}`} />;
  const what =
    "key" in read
      ? `the key ${JSON.stringify(read.key)}`
      : `${read.functionName}(${JSON.stringify(read.args ?? []).slice(1, -1)})`;
  return <Prose text={`${what} of ${read.contractId}`} />;
}

function conditionOf({ absentFor, rate, when }: Monitor): string | undefined {
  if (absentFor) return `nothing matches for ${absentFor}`;
  if (rate) return `${plural(rate.count, "time")} within ${rate.within}${rate.by ? `, by ${rate.by}` : ""}`;
  return when;
}

function MonitorRow({ item: monitor, concerns, onChange }: RowProps<Monitor>) {
  const { id, network, select, read, where, notify, readOnly, status } = monitor;
  const condition = conditionOf(monitor);
  const [replay] = status.replays;
  const facts = {
    Network: network,
    ...(read ? { Reads: readingOf(read) } : { Selects: selected(select), Addresses: addressesOf(select) }),
    ...(where && { Where: <code>{clip(where, 400)}</code> }),
    ...(condition && { "Alarms when": clip(condition, 400) }),
    ...(replay && { "Reading again": `at ledger ${formatCount(replay.nextLedger)}` }),
    // One that is set aside may lack what its type promises.
    Notifies: [notify].flat().join(", ") || "the feed only",
    // A replica that does not read the ledgers counts none, however many have matched.
    ...(status.matches > 0 && { "Matched by this process": formatCount(status.matches) }),
    Queued: formatCount(status.pending),
  };
  return (
    <li class="roomy" aria-label={id}>
      <div class="spread">
        <div class="row">
          <a class="title-link" href={`#/feed?monitor=${id}`}>
            {id}
          </a>
          {status.suspensions.length > 0 && <Badge tone="bad">Alerts held back</Badge>}
          {status.alarms.length > 0 && <Badge tone="bad">{plural(status.alarms.length, "alarm")}</Badge>}
          {status.paused && (
            <Badge tone="warn" icon="pause">
              Paused
            </Badge>
          )}
          {status.muted && (
            <Badge tone="warn" icon="dash">
              Muted
            </Badge>
          )}
        </div>
        {readOnly && <span class="tag">In the config file</span>}
      </div>
      <Facts of={facts} />
      {status.alarms.slice(0, MAX_ALARMS).map(({ key, since, message }) => (
        <div key={key} class="notice bad">
          <Icon name="alert" />
          <p>
            Alarm since <Time ms={Date.parse(since)} />: <Prose text={message} />
          </p>
        </div>
      ))}
      <ConcernList concerns={concerns} />
      <MonitorActions monitor={monitor} onChange={onChange} />
    </li>
  );
}

export function MonitorsPage() {
  const note = "What is picked out of each ledger, and who hears of it.";
  return <ResourcePage kind="monitor" title="Monitors" note={note} empty={<NoMonitors />} Row={MonitorRow} />;
}
