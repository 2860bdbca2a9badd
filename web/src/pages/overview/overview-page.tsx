import type { Status } from "../../api/types.js";
import { useMatches } from "../../api/use-matches.js";
import { Card, useTitle } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { Matches } from "../feed/live-matches.js";
import { WorkerList } from "../workers/worker-list.js";
import { Alarms } from "./alarms.js";
import { Health } from "./health.js";
import { NetworkCard } from "./network-card.js";
import { Notices } from "./notices.js";

const SHOWN = 4;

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
          <Alarms status={status} limit={SHOWN} />
          <Card title="Workers" actions={<a href="#/workers">All workers →</a>}>
            <WorkerList status={status} limit={SHOWN} windows={24} />
          </Card>
          <Notices limit={SHOWN} />
        </div>
      </div>
    </>
  );
}
