import type { Status } from "../../api/types.js";
import { Editable } from "../../ui/editable.js";
import { Page } from "../../ui/layout.js";
import { MonitorForm, readDefinition } from "./monitor-form.js";

const PARENT = { href: "#/monitors", name: "Monitors" };

/** Adds a monitor, or with an id edits one. */
export function MonitorFormPage({ id, ...form }: { id?: string; status: Status; onSaved: () => void }) {
  if (id === undefined) {
    return (
      <Page title="Add a monitor" parent={PARENT} note="It starts at the next ledger, with no restart.">
        <MonitorForm {...form} />
      </Page>
    );
  }
  return (
    <Page title={`Edit ${id}`} parent={PARENT} note="A change counts from the next ledger.">
      <Editable read={() => readDefinition(id)}>{(stored) => <MonitorForm {...form} stored={stored} />}</Editable>
    </Page>
  );
}
