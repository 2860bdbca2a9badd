import type { Status } from "../../api/types.js";
import type { LiveMatches } from "../../api/use-matches.js";
import { Empty, Failure, Loading } from "../../ui/states.js";
import { MatchList, sightingOf } from "./match-list.js";

export function Matches({ feed: { matches, error }, status }: { feed: LiveMatches; status: Status }) {
  if (!matches) return error ? <Failure error={error} /> : <Loading />;
  if (matches.length > 0) return <MatchList sightings={matches.map(sightingOf)} />;
  if (status.monitors.length === 0) return <NoMonitors />;
  return (
    <Empty icon="feed" title="Nothing has matched yet">
      Matches appear here as their ledgers close.
    </Empty>
  );
}

export function NoMonitors() {
  return (
    <Empty icon="monitors" title="No monitors yet">
      A monitor picks events out of each ledger. <a href="#/monitors/new">Add the first one</a> from a contract id.
    </Empty>
  );
}
