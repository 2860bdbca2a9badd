import type { Endpoint, Network } from "../../api/types.js";
import { formatBalance, formatCount, plural } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { formatDuration } from "../../format/time.js";
import { StateBadge, type Tone } from "../../ui/badge.js";
import { Id } from "../../ui/id.js";
import { Card, Stat } from "../../ui/layout.js";
import { Failure } from "../../ui/states.js";
import { type Column, Table } from "../../ui/table.js";

const TONES: Record<Network["state"] | Endpoint["state"], Tone> = {
  starting: "info",
  live: "good",
  "catching-up": "warn",
  degraded: "warn",
  halted: "bad",
  paused: "quiet",
  stopped: "bad",
  unknown: "quiet",
  healthy: "good",
  behind: "warn",
  "rate-limited": "warn",
  failing: "bad",
  "wrong-network": "bad",
};

const COLUMNS: Column<Endpoint>[] = [
  {
    header: "Endpoint",
    cell: ({ name, error }) => (
      <>
        <span class="strong">{name}</span>
        {error && <p class="muted">{clip(error, 300)}</p>}
      </>
    ),
  },
  { header: "State", cell: ({ state }) => <StateBadge state={state} tones={TONES} /> },
  { header: "Ledger", numeric: true, cell: ({ latestLedger }) => formatCount(latestLedger) },
  {
    header: "Latency",
    numeric: true,
    cell: ({ latencyMs }) => (latencyMs === undefined ? undefined : formatDuration(latencyMs)),
  },
  { header: "Errors", numeric: true, cell: ({ errors, calls }) => `${formatCount(errors)} of ${formatCount(calls)}` },
];

export function NetworkCard({ network }: { network: Network }) {
  const { id, passphrase, state, cursor, tip, lag, gaps, problem, endpoints, balances } = network;
  return (
    <Card title={id} note={passphrase} actions={<StateBadge state={state} tones={TONES} />}>
      {problem && <Failure error={new Error(problem.message)} />}
      <dl class="stats fitted">
        <Stat label="Tip" note={`read up to ${formatCount(cursor)}`}>
          {formatCount(tip)}
        </Stat>
        <Stat label="Lag" note={`${plural(gaps, "gap")} in history`}>
          {lag === undefined ? "–" : plural(lag, "ledger")}
        </Stat>
        {balances.map(({ account, spendableStroops, low }) => (
          <Stat key={account} label={low ? "Low balance" : "For fees"} note={<Id value={account} />}>
            <span class={low ? "warn toned" : undefined}>{formatBalance(spendableStroops)}</span>
          </Stat>
        ))}
      </dl>
      <Table label={`Endpoints of ${id}`} columns={COLUMNS} rows={endpoints} rowKey={({ name }) => name} />
    </Card>
  );
}
