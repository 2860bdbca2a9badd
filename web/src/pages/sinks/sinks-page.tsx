import { useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Sink, SinkTest } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { formatCount } from "../../format/amount.js";
import { clip } from "../../format/text.js";
import { ConcernList } from "../../ui/concerns.js";
import { ConfirmDelete } from "../../ui/confirm.js";
import { WHY_READ_ONLY } from "../../ui/editable.js";
import { Facts } from "../../ui/layout.js";
import { ResourcePage, type RowProps } from "../../ui/resource-page.js";
import { Empty, Failure, Success } from "../../ui/states.js";
import { SINK_TYPES, textOf } from "./sink-types.js";

const OTHERWISE = "Otherwise they are kept, and go to the next sink that has this id.";

function TestResult({ test: { delivered, error }, type }: { test: SinkTest; type: string }) {
  if (!delivered) return <Failure error={new Error(`The test was not delivered: ${error}`)} />;
  return <Success>The test was delivered.{type === "pagerduty" && " Resolve its incident in PagerDuty."}</Success>;
}

function SinkRow({ item: sink, concerns, onChange }: RowProps<Sink>) {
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
  const empty = (
    <Empty icon="sinks" title="No sinks yet">
      Alerts show only here until you <a href="#/sinks/new">add a webhook, a chat, a mailbox or a pager</a>.
    </Empty>
  );
  return <ResourcePage kind="sink" title="Sinks" note="Where alerts are sent." empty={empty} Row={SinkRow} />;
}
