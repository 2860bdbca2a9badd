import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Concern, List } from "../api/types.js";
import { useQuery } from "../api/use-query.js";
import { formatCount } from "../format/amount.js";
import { ConcernList, useConcerns } from "./concerns.js";
import { Field } from "./field.js";
import { Icon } from "./icon.js";
import { Page } from "./layout.js";
import { Loaded } from "./states.js";

const AT_ONCE = 25;

interface ListProps<Item> {
  items: readonly Item[];
  /** The daemon's, the gravest first. */
  concerns: readonly Concern[];
  children: (item: Item, concerns: readonly Concern[]) => ComponentChildren;
}

/** Entries in the order of the concerns about them. A long list can be searched, and is drawn a part at a time. */
function TroubleFirst<Item extends { id: string }>({ items, concerns, children }: ListProps<Item>) {
  const [search, setSearch] = useState("");
  const [most, setMost] = useState(AT_ONCE);
  const ranks = new Map([...new Set(concerns.map(({ subject }) => subject.id))].map((id, rank) => [id, rank]));
  const rankOf = ({ id }: Item) => ranks.get(id) ?? ranks.size;
  const found = items
    .filter(({ id }) => id.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const about = ({ id }: Item) => concerns.filter(({ subject }) => subject.id === id);
  return (
    <>
      {(items.length > AT_ONCE || search) && (
        <Field label="Find by id" kind="code" value={search} onChange={setSearch} />
      )}
      {found.length === 0 && <p class="muted">No id has that in it.</p>}
      <ul class="entries">{found.slice(0, most).map((item) => children(item, about(item)))}</ul>
      {found.length > most && (
        <button type="button" onClick={() => setMost(most + AT_ONCE)}>
          Show more of {formatCount(found.length)}
        </button>
      )}
    </>
  );
}

export interface RowProps<Item> {
  item: Item;
  /** Those that are about it. */
  concerns: readonly Concern[];
  onChange: () => void;
}

interface PageProps<Item> {
  kind: "monitor" | "sink";
  title: string;
  note: string;
  /** What shows while there are none. */
  empty: ComponentChildren;
  Row: (props: RowProps<Item>) => ComponentChildren;
}

/** Lists the monitors or the sinks, and offers to add one. */
export function ResourcePage<Item extends { id: string }>({ kind, title, note, empty, Row }: PageProps<Item>) {
  const query = useQuery<List<Item>>(`${kind}s`);
  const concerns = useConcerns(kind);
  // The rail counts these too, such as the one about the alerts of a sink that is gone.
  const unlisted = concerns.filter(({ subject }) => query.data?.items.every(({ id }) => id !== subject.id));
  const add = (
    <a class="button primary" href={`#/${kind}s/new`}>
      <Icon name="plus" />
      Add a {kind}
    </a>
  );
  return (
    <Page title={title} note={note} actions={add}>
      <ConcernList concerns={unlisted} />
      <div class="card">
        <Loaded query={query}>
          {({ items }) =>
            items.length === 0 ? (
              empty
            ) : (
              <TroubleFirst items={items} concerns={concerns}>
                {(item, own) => <Row key={item.id} item={item} concerns={own} onChange={query.refresh} />}
              </TroubleFirst>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
