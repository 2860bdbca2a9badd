import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { pathWith } from "../../api/request.js";
import type { Match, Page as PageOf, Status } from "../../api/types.js";
import { type LiveMatches, useMatches } from "../../api/use-matches.js";
import { useQuery } from "../../api/use-query.js";
import { Badge } from "../../ui/badge.js";
import { Select } from "../../ui/field.js";
import { Icon } from "../../ui/icon.js";
import { Page } from "../../ui/layout.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Matches } from "./live-matches.js";
import { MatchList, sightingOf } from "./match-list.js";
import { isNarrow, linkTo, type Search, searchIn } from "./search.js";
import { SearchForm } from "./search-form.js";

const PER_PAGE = 100;
const SEARCH_AGAIN_MS = 15_000;

interface FeedProps {
  status: Status;
  search: Search;
  trail: readonly string[];
}

function FeedState({ feed, held }: { feed: LiveMatches; held?: LiveMatches }) {
  const newest = held?.matches?.[0]?.seq ?? 0;
  const unseen = feed.matches?.filter(({ seq }) => seq > newest).length;
  if (held)
    return (
      <Badge tone="quiet" icon="pause">
        Paused, {unseen === PER_PAGE ? `${PER_PAGE}+` : (unseen ?? 0)} new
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

function MonitorChoice({ status, search }: FeedProps) {
  const { monitor = "" } = search;
  // A link may name a monitor that has been deleted, whose matches are still there.
  const options = [...new Set([...status.monitors.map(({ id }) => id), monitor])].filter(Boolean);
  const choose = (id: string) => location.assign(linkTo({ ...search, monitor: id }));
  return <Select label="Monitor" any="All" value={monitor} onChange={choose} options={options} />;
}

function Results({ search, trail, next, children }: FeedProps & { next?: string; children: ComponentChildren }) {
  const links = [
    ["Newest", trail.length > 1 && []],
    ["Newer", trail.length > 0 && trail.slice(0, -1)],
    ["Older", next !== undefined && [...trail, next]],
  ] as const;
  const pages = (label: string) =>
    links.some(([, to]) => to) && (
      <nav class="row match-pages" aria-label={label}>
        <span class="muted">Page {trail.length + 1}</span>
        {links.map(
          ([name, to]) =>
            to && (
              <a key={name} class="button" href={linkTo(search, to)}>
                {name}
              </a>
            ),
        )}
      </nav>
    );
  return (
    <>
      <SearchForm search={search} />
      {pages("Pages")}
      <div class="card">{children}</div>
      {pages("Pages, below")}
    </>
  );
}

function LiveFeed(props: FeedProps) {
  const [held, hold] = useState<LiveMatches>();
  const feed = useMatches(props.search.monitor ?? "", PER_PAGE);
  const shown = held ?? feed;
  const actions = (
    <>
      <MonitorChoice {...props} />
      <button type="button" onClick={() => hold(held ? undefined : feed)}>
        <Icon name={held ? "play" : "pause"} />
        {held ? "Resume" : "Pause"}
      </button>
    </>
  );
  return (
    <Page
      title="Live feed"
      note="Matches, decoded as their ledgers close."
      badge={<FeedState feed={feed} held={held} />}
      actions={actions}
    >
      <Results {...props} next={shown.next}>
        <Matches feed={shown} status={props.status} />
      </Results>
    </Page>
  );
}

function StoredMatches(props: FeedProps) {
  const { search, trail } = props;
  const path = pathWith("matches", { ...search, limit: PER_PAGE, before: trail.at(-1) });
  const query = useQuery<PageOf<Match>>(path, SEARCH_AGAIN_MS);
  const actions = (
    <>
      <MonitorChoice {...props} />
      <a class="button" href={linkTo({ monitor: search.monitor })}>
        <Icon name="feed" />
        Back to live
      </a>
    </>
  );
  return (
    <Page title="Matches" note="What the monitors have stored, the latest first." actions={actions}>
      <Results {...props} next={query.data?.next}>
        <Loaded query={query}>
          {({ items }) =>
            items.length > 0 ? (
              <MatchList sightings={items.map(sightingOf)} />
            ) : (
              <Empty icon="question" title="No match found">
                Only what a monitor selected is stored, and old matches are pruned.
              </Empty>
            )
          }
        </Loaded>
      </Results>
    </Page>
  );
}

export function FeedPage({ status, query }: { status: Status; query: URLSearchParams }) {
  const search = searchIn(query);
  const trail = (query.get("before") ?? "").split(".").filter(Boolean);
  const props = { status, search, trail };
  return isNarrow(search) || trail.length > 0 ? <StoredMatches {...props} /> : <LiveFeed {...props} />;
}
