import { useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Concern, List, Sink, SinkTest } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { useQuery } from "../../api/use-query.js";
import { formatCount } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { ConcernList, useConcerns } from "../../ui/concerns.js";
import { ConfirmDelete } from "../../ui/confirm.js";
import { WHY_READ_ONLY } from "../../ui/editable.js";
import { Icon } from "../../ui/icon.js";
import { Facts, Page } from "../../ui/layout.js";
import { Empty, Failure, Loaded, Success } from "../../ui/states.js";
import { TroubleFirst } from "../../ui/trouble-first.js";
import { SINK_TYPES, textOf } from "./sink-types.js";

const OTHERWISE = "Otherwise they are kept, and go to the next sink that has this id.";

function TestResult({ test: { delivered, error }, type }: { test: SinkTest; type: string }) {
  if (!delivered) return <Failure error={new Error(`The test was not delivered: ${error}`)} />;
  return <Success>The test was delivered.{type === "pagerduty" && " Resolve its incident in PagerDuty."}</Success>;
}

function SinkRow({ sink, concerns, onChange }: { sink: Sink; concerns: readonly Concern[]; onChange: () => void }) {
  const { id, type, readOnly, status } = sink;
  const test = useAction<SinkTest>();
  const [isDeleting, setDeleting] = useState(false);
  const recipient = clip(textOf(sink.to ?? sink.chatId), 200);
  const facts = {
    Type: SINK_TYPES[type]?.name ?? type,
    ...(recipient && { To: recipient }),
    Queued: formatCount(status.pending),
    "Dead letters": status.dead > 0 ? <a href="#/dead-letters">{formatCount(status.dead)}</a> : "0",
  };
  return (
    <li class="roomy" aria-label={id}>
      <div class="spread">
        <h2 class="title-link">{id}</h2>
        {readOnly && <span class="tag">In the config file</span>}
      </div>
      <Facts of={facts} />
      <ConcernList concerns={concerns} />
      <div class="row">
        <button
          type="button"
          class="small"
          aria-busy={test.busy}
          onClick={() => test.run(() => post(`sinks/${id}/test`))}
        >
          Send a test
        </button>
        {readOnly ? (
          <small class="muted aside">{WHY_READ_ONLY}</small>
        ) : (
          <>
            <a class="button small" href={`#/sinks/edit?id=${id}`}>
              Edit
            </a>
            <button type="button" class="small" aria-expanded={isDeleting} onClick={() => setDeleting(true)}>
              Delete
            </button>
          </>
        )}
      </div>
      {test.error && <Failure error={test.error} />}
      {test.result && <TestResult test={test.result} type={type} />}
      {isDeleting && (
        <ConfirmDelete
          kind="sinks"
          id={id}
          queue={status}
          otherwise={OTHERWISE}
          onDone={onChange}
          onCancel={() => setDeleting(false)}
        />
      )}
    </li>
  );
}

export function SinksPage() {
  const sinks = useQuery<List<Sink>>("sinks");
  const concerns = useConcerns("sink");
  const add = (
    <a class="button primary" href="#/sinks/new">
      <Icon name="plus" />
      Add a sink
    </a>
  );
  return (
    <Page title="Sinks" note="Where alerts are sent." actions={add}>
      <div class="card">
        <Loaded query={sinks}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon="sinks" title="No sinks yet">
                Alerts show only here until you <a href="#/sinks/new">add a webhook, a chat, a mailbox or a pager</a>.
              </Empty>
            ) : (
              <TroubleFirst items={items} concerns={concerns}>
                {(sink, own) => <SinkRow key={sink.id} sink={sink} concerns={own} onChange={sinks.refresh} />}
              </TroubleFirst>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
