import { getTagged, ifMatch, post, put, RequestError, type Tagged } from "../../api/request.js";
import type { Status } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { Choices } from "../../ui/choices.js";
import { Field, Select, submitting } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import { Failure, Success } from "../../ui/states.js";
import { AlertCard } from "./alert-card.js";
import { changedKeys, type Definition, definitionOf, unshownKeys } from "./draft.js";
import { NEW_LIST } from "./list-fields.js";
import { addressesIn, wordsIn } from "./pasted.js";
import { SubjectCard } from "./subject-card.js";
import { TrialCard } from "./trial-card.js";
import { useDraft } from "./use-draft.js";
import { useLookup } from "./use-lookup.js";

const SEVERITIES = ["info", "warning", "error", "critical"];

/** Without what an answer adds to the definition. */
export async function readDefinition(id: string): Promise<Tagged<Definition>> {
  const { tag, body } = await getTagged<Definition>(`monitors/${encodeURIComponent(id)}`);
  return { tag, body: { ...body, status: undefined, readOnly: undefined } };
}

interface FormProps {
  status: Status;
  /** The monitor to edit. */
  stored?: Tagged<Definition>;
  onSaved: () => void;
}

export function MonitorForm({ status: { networks, sinks }, stored, onSaved }: FormProps) {
  const editing = useDraft(networks[0]?.id ?? "", stored);
  const { draft, base, bind, change } = editing;
  const namesContract = draft.watch === "read" ? draft.read !== "balance" : draft.watch === "contract" && !draft.list;
  const lookup = useLookup(draft.network, (namesContract && addressesIn(draft.contract)[0]) || "");
  const saving = useAction<void>();
  const merging = useAction<string[]>();

  function definition(): Definition {
    if (draft.watch !== "read" && draft.list === NEW_LIST)
      throw new RequestError("incomplete", "Create the new list first.");
    const { contract, list, events, functions } = draft;
    // The daemon would take it, and match all that happens on the network.
    if (!base && draft.watch === "contract" && wordsIn([contract, list, events, functions].join(" ")).length === 0)
      throw new RequestError("incomplete", "Name a contract, a list, an event or a function to watch.");
    return definitionOf(draft, base?.body);
  }

  async function save() {
    merging.reset();
    if (base) await put(`monitors/${draft.id}`, definition(), ifMatch(base.tag));
    else await post("monitors", definition());
    editing.drop();
    onSaved();
    location.hash = "#/monitors";
  }

  async function merge() {
    const newer = await readDefinition(draft.id);
    editing.rebase(newer);
    saving.reset();
    return changedKeys(base?.body ?? {}, newer.body);
  }

  const notify = wordsIn(draft.notify);
  const choices = new Map(sinks.map(({ id, type }) => [id, type]));
  for (const id of notify) if (!choices.has(id)) choices.set(id, "There is no such sink");
  const unshown = base ? unshownKeys(draft, base.body) : [];
  const isOutdated = saving.error?.code === "changed_meanwhile";
  return (
    <div class="stack steps">
      <SubjectCard {...editing} networks={networks} lookup={lookup} />
      <TrialCard {...editing} contract={lookup.contract} definition={definition} />
      <AlertCard {...editing} />
      <Card title="Save" note="Its alerts always reach the dashboard.">
        <form class="stack" onSubmit={submitting(() => saving.run(save))}>
          {choices.size > 0 ? (
            <Choices
              legend="Also notify"
              options={choices}
              chosen={notify}
              onChange={(ids) => change({ notify: ids.join(", ") })}
            />
          ) : (
            <p>
              To be told elsewhere, <a href="#/sinks/new">add a sink</a>. What you have typed here is kept.
            </p>
          )}
          <div class="fields">
            {!base && <Field label="Monitor id" kind="code" required placeholder="large-transfers" {...bind("id")} />}
            <Select label="Severity" any="Not set" options={SEVERITIES} {...bind("severity")} />
          </div>
          {unshown.length > 0 && <p class="muted">Not shown here, and kept as they are: {unshown.join(", ")}.</p>}
          <div class="row">
            <button type="submit" class="primary" aria-busy={saving.busy}>
              Save monitor
            </button>
            {editing.isTouched && (
              <button type="button" onClick={editing.drop}>
                {base ? "Undo my changes" : "Clear the form"}
              </button>
            )}
          </div>
          {saving.error && !isOutdated && <Failure error={saving.error} />}
          {isOutdated && (
            <div class="panel" role="alert">
              <p>Someone else has changed this monitor since you opened it, so nothing was saved.</p>
              <div class="row">
                <button type="button" aria-busy={merging.busy} onClick={() => merging.run(merge)}>
                  Load their version, and keep my changes
                </button>
              </div>
            </div>
          )}
          {merging.error && <Failure error={merging.error} />}
          {merging.result && (
            <Success>
              They changed {merging.result.join(", ") || "nothing"}. Where you both changed a field, the form has your
              value. Check it, and save again.
            </Success>
          )}
        </form>
      </Card>
    </div>
  );
}
