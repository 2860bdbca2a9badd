import type { Notice, Page, Status } from "../../api/types.js";
import { useMatches } from "../../api/use-matches.js";
import { useQuery } from "../../api/use-query.js";
import { clip } from "../../format/text.js";
import { Card, useTitle } from "../../ui/layout.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Time } from "../../ui/time.js";
import { Matches } from "../feed/live-matches.js";
import { WorkerList } from "../workers/worker-list.js";
import { Health } from "./health.js";
import { NetworkCard } from "./network-card.js";

const SHOWN = 4;

function Notices() {
  const notices = useQuery<Page<Notice>>(`notices?limit=${SHOWN}`);
  return (
    <Card title="Notices">
      <Loaded query={notices}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon="letters" title="Nothing to report">
              Missed windows, gaps and open breakers are noted here.
            </Empty>
          ) : (
            <ol class="entries">
              {items.map(({ seq, type, timestamp, data }) => (
                <li key={seq}>
                  <div class="spread muted">
                    <code>{type}</code>
                    <Time ms={Date.parse(timestamp)} />
                  </div>
                  <p>{clip(data.message, 400)}</p>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}

export function OverviewPage({ status, stale }: { status: Status; stale: boolean }) {
  useTitle("Overview");
  const feed = useMatches("", SHOWN);
  return (
    <>
      <Health status={status} stale={stale} />
      <div class="columns">
        <div class="stack">
          {status.networks.length === 0 && (
            <Card title="Networks">
              <Empty icon="overview" title="No networks yet">
                Add one under <code>networks</code> in the config file, and start the daemon again.
              </Empty>
            </Card>
          )}
          {status.networks.map((network) => (
            <NetworkCard key={network.id} network={network} />
          ))}
          <Card title="Latest matches" actions={<a href="#/feed">Live feed →</a>}>
            <Matches feed={feed} status={status} />
          </Card>
        </div>
        <div class="stack">
          <Card title="Workers" actions={<a href="#/workers">All workers →</a>}>
            <WorkerList status={status} workers={status.workers.slice(0, SHOWN)} windows={24} />
          </Card>
          <Notices />
        </div>
      </div>
    </>
  );
}
