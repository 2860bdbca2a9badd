import { useState } from "preact/hooks";
import type { Status } from "../../api/types.js";
import { type LiveMatches, useMatches } from "../../api/use-matches.js";

import { Badge } from "../../ui/badge.js";
import { Select } from "../../ui/field.js";
import { Icon } from "../../ui/icon.js";
import { Page } from "../../ui/layout.js";
import { Matches } from "./live-matches.js";

const KEPT = 100;

function FeedState({ feed, held }: { feed: LiveMatches; held?: LiveMatches }) {
  const newest = held?.matches?.[0]?.seq ?? 0;
  const unseen = feed.matches?.filter(({ seq }) => seq > newest).length;
  if (held)
    return (
      <Badge tone="quiet" icon="pause">
        Paused, {unseen === KEPT ? `${KEPT}+` : (unseen ?? 0)} new
      </Badge>
    );
  if (feed.live)
    return (
      <Badge tone="good" icon="feed">
        Live
      </Badge>
    );
  return feed.error ? <Badge tone="warn">Reconnecting</Badge> : <Badge tone="info">Connecting</Badge>;
}

export function FeedPage({ status, monitor: first }: { status: Status; monitor: string }) {
  const [monitor, setMonitor] = useState(first);
  const [held, hold] = useState<LiveMatches>();
  const feed = useMatches(monitor, KEPT);

  function choose(id: string) {
    hold(undefined);
    setMonitor(id);
  }

  const actions = (
    <>
      <Select
        label="Monitor"
        any="All"
        value={monitor}
        onChange={choose}
        options={status.monitors.map(({ id }) => id)}
      />
      <button type="button" onClick={() => hold(held ? undefined : feed)}>
        <Icon name={held ? "play" : "pause"} />
        {held ? "Resume" : "Pause"}
      </button>
    </>
  );
  return (
    <Page
      title="Live feed"
      note={`The ${KEPT} newest matches, decoded as their ledgers close.`}
      badge={<FeedState feed={feed} held={held} />}
      actions={actions}
    >
      <div class="card">
        <Matches feed={held ?? feed} status={status} />
      </div>
    </Page>
  );
}
