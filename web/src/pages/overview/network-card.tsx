import type { Endpoint, Network } from "../../api/types.js";
import { formatBalance, formatCount, plural } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { formatDuration } from "../../format/time.js";
import { StateBadge, type Tone } from "../../ui/badge.js";
import { Id } from "../../ui/id.js";
import { Card, Stat } from "../../ui/layout.js";
import { Failure } from "../../ui/states.js";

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

function EndpointRow({ name, state, error, latestLedger, latencyMs, errors, calls }: Endpoint) {
  const figures = [
    latestLedger !== undefined && `ledger ${formatCount(latestLedger)}`,
    latencyMs !== undefined && formatDuration(latencyMs),
    `${formatCount(errors)} of ${plural(calls, "call")} failed`,
  ];
  return (
    <li>
      <div class="spread">
        <div class="row">
          <span class="strong">{name}</span>
          <StateBadge state={state} tones={TONES} />
        </div>
        <span class="muted">{figures.filter(Boolean).join(" · ")}</span>
      </div>
      {error && <p class="muted">{clip(error, 300)}</p>}
    </li>
  );
}

/** With no endpoint to ask, the tip is an old one, and a lag of zero would be false comfort. */
export function lagOf({ lag, endpoints }: Network): number | undefined {
  return endpoints.every(({ state }) => TONES[state] === "bad") ? undefined : lag;
}

export function formatLag(lag: number | undefined): string {
  return lag === undefined ? "Unknown" : plural(lag, "ledger");
}

export function NetworkCard({ network }: { network: Network }) {
  const { id, passphrase, state, cursor, tip, gaps, problem, endpoints, balances } = network;
  return (
    <Card title={id} note={passphrase} actions={<StateBadge state={state} tones={TONES} />}>
      {problem && <Failure error={new Error(problem.message)} />}
      <dl class="stats fitted">
        <Stat label="Tip" note={`read up to ${formatCount(cursor)}`}>
          {formatCount(tip)}
        </Stat>
        <Stat label="Lag" note={`${plural(gaps, "gap")} in history`}>
          {formatLag(lagOf(network))}
        </Stat>
        {balances.map(({ account, spendableStroops, low }) => (
          <Stat key={account} label={low ? "Low balance" : "For fees"} note={<Id value={account} />}>
            <span class={low ? "warn toned" : undefined}>{formatBalance(spendableStroops)}</span>
          </Stat>
        ))}
      </dl>
      <ul class="entries" aria-label={`Endpoints of ${id}`}>
        {endpoints.map((endpoint) => (
          <EndpointRow key={endpoint.name} {...endpoint} />
        ))}
      </ul>
    </Card>
  );
}
