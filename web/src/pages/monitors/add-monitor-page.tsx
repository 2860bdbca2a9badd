import { useLayoutEffect, useState } from "preact/hooks";
import { get } from "../../api/request.js";
import type { Contract, Status } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { Field, Select, submitting } from "../../ui/field.js";
import { Card, Page } from "../../ui/layout.js";
import { Failure, Loading } from "../../ui/states.js";
import { MonitorForm } from "./monitor-form.js";

const CONTRACT_ID = /^C[A-Z2-7]{55}$/;

export function AddMonitorPage({ status, onSaved }: { status: Status; onSaved: () => void }) {
  const networks = status.networks.map(({ id }) => id);
  const [network, setNetwork] = useState(networks[0] ?? "");
  const [text, setText] = useState("");
  const contractId = text.trim().toUpperCase();
  const lookup = useAction<Contract>();
  const look = () => lookup.run(() => get(`networks/${network}/contracts/${encodeURIComponent(contractId)}`));

  useLayoutEffect(() => {
    lookup.reset();
    if (CONTRACT_ID.test(contractId)) look();
  }, [network, contractId]);

  // An asset emits events with no contract deployed, and a contract need not carry a spec: both can still be watched.
  const unread = lookup.error?.code === "not_found" || lookup.error?.code === "no_spec";
  return (
    <Page
      title="Add a monitor"
      parent={{ href: "#/monitors", name: "Monitors" }}
      note="It starts at the next ledger, with no restart."
    >
      <div class="stack steps">
        <Card title="Contract" note="Paste its id. What it declares is read from the chain.">
          <form class="inline-form" onSubmit={submitting(look)}>
            <Select label="Network" value={network} onChange={setNetwork} options={networks} />
            <Field label="Contract id" kind="code" required placeholder="C…" value={text} onChange={setText} />
            <button type="submit" aria-busy={lookup.busy}>
              Look up
            </button>
          </form>
          {lookup.busy && <Loading />}
          {lookup.error && <Failure error={lookup.error} />}
        </Card>
        {(lookup.result ?? unread) && (
          <MonitorForm
            network={network}
            contractId={contractId}
            declared={lookup.result?.events ?? []}
            sinks={status.sinks}
            onSaved={onSaved}
          />
        )}
      </div>
    </Page>
  );
}
