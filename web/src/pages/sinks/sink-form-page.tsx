import { useState } from "preact/hooks";
import { getTagged, ifMatch, post, put, type Tagged } from "../../api/request.js";
import type { Sink, Status } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { OneOf } from "../../ui/choices.js";
import { Editable } from "../../ui/editable.js";
import { Field, Select, submitting } from "../../ui/field.js";
import { Page } from "../../ui/layout.js";
import { Failure } from "../../ui/states.js";
import { REDACTED, type Setting, SINK_TYPES, sinkBody, textOf } from "./sink-types.js";

const PARENT = { href: "#/sinks", name: "Sinks" };
const NOTE = "Its addresses and credentials are stored by the daemon, and never shown again.";
const TYPES = Object.fromEntries(
  Object.entries(SINK_TYPES).map(([type, { name, about }]) => [type, [name, about] as const]),
);

interface SettingProps {
  setting: Setting;
  isStored: boolean;
  value: string;
  onChange: (value: string) => void;
}

function SettingField({
  setting: { label, hint, placeholder, optional, hidden, choices },
  isStored,
  ...input
}: SettingProps) {
  if (choices) return <Select {...input} label={label} any="As the port suggests" options={choices} />;
  return (
    <Field
      {...input}
      label={optional ? `${label} (optional)` : label}
      kind={hidden ? "secret" : "code"}
      // Or a browser would fill in the dashboard's own token.
      autocomplete={hidden ? "new-password" : "off"}
      hint={hint}
      placeholder={isStored ? "Stored. Leave empty to keep it" : placeholder}
      required={!optional && !isStored}
    />
  );
}

interface FormProps {
  status: Status;
  stored?: Tagged<Sink>;
  onSaved: () => void;
}

/** What is typed here lives only in memory, since much of it is secret. */
function SinkForm({ status: { demoReceiver }, stored, onSaved }: FormProps) {
  const [id, setId] = useState(stored?.body.id ?? "");
  const [type, setType] = useState(stored?.body.type ?? "webhook");
  const [typed, setTyped] = useState<Record<string, string>>({});
  const saving = useAction<void>();

  async function save() {
    const body = sinkBody(type, typed, stored?.body);
    if (stored) await put(`sinks/${id}`, body, ifMatch(stored.tag));
    else await post("sinks", { ...body, id: id.trim() });
    onSaved();
    location.hash = "#/sinks";
  }

  return (
    <form class="card sink-form" onSubmit={submitting(() => saving.run(save))}>
      {!stored && <OneOf legend="Type" options={TYPES} value={type} onChange={setType} />}
      {demoReceiver && type === "webhook" && (
        <div class="panel">
          <p>The demo runs a receiver of its own, and prints what that gets in the terminal.</p>
          <div class="row">
            <button type="button" onClick={() => setTyped({ ...typed, url: demoReceiver })}>
              Use the demo's receiver
            </button>
          </div>
        </div>
      )}
      <div class="fields">
        {!stored && <Field label="Sink id" kind="code" required placeholder="ops" value={id} onChange={setId} />}
        {SINK_TYPES[type]?.settings.map((setting) => (
          <SettingField
            key={setting.key}
            setting={setting}
            isStored={stored?.body[setting.key] === REDACTED}
            value={typed[setting.key] ?? textOf(stored?.body[setting.key])}
            onChange={(value) => setTyped((last) => ({ ...last, [setting.key]: value }))}
          />
        ))}
      </div>
      <div class="row">
        <button type="submit" class="primary" aria-busy={saving.busy}>
          Save sink
        </button>
      </div>
      {saving.error && <Failure error={saving.error} />}
    </form>
  );
}

/** Adds a sink, or with an id edits one. */
export function SinkFormPage({ id, ...form }: Omit<FormProps, "stored"> & { id?: string }) {
  return (
    <Page title={id === undefined ? "Add a sink" : `Edit ${id}`} parent={PARENT} note={NOTE}>
      {id === undefined ? (
        <SinkForm {...form} />
      ) : (
        <Editable read={() => getTagged<Sink>(`sinks/${encodeURIComponent(id)}`)}>
          {(stored) => <SinkForm {...form} stored={stored} />}
        </Editable>
      )}
    </Page>
  );
}
