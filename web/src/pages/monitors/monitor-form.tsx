import { useLayoutEffect, useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Contract, DryRun, MonitorBody, Status } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { clip } from "../../format/text.js";
import { Choices } from "../../ui/choices.js";
import { Field, submitting } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import { Failure, Loading } from "../../ui/states.js";
import { DryRunResult } from "./dry-run-result.js";

interface FormProps {
  network: string;
  contractId: string;
  declared: Contract["events"];
  sinks: Status["sinks"];
  onSaved: () => void;
}

/** One name can stand for several schemas, as `transfer` does. */
function paramsByEvent(declared: Contract["events"]): Map<string, string> {
  const namesOf = (event: string) =>
    declared.flatMap(({ name, params }) => (name === event ? params.map((param) => param.name) : []));
  return new Map(declared.map(({ name }) => [name, [...new Set(namesOf(name))].join(", ")]));
}

export function MonitorForm({ network, contractId, declared, sinks, onSaved }: FormProps) {
  const [chosen, choose] = useState<string[]>([]);
  const [typed, setTyped] = useState("");
  const [where, setWhere] = useState("");
  const [id, setId] = useState("");
  const [notify, setNotify] = useState<string[]>([]);
  const trial = useAction<DryRun>();
  const saving = useAction<void>();

  const events = [...chosen, ...typed.split(/[\s,]+/).filter(Boolean)];
  // With no spec of its own, a monitor reads the contract's from the chain, and follows its upgrades.
  const monitor: Omit<MonitorBody, "id"> = {
    network,
    select: { addresses: [contractId], events: events.length > 0 ? events : undefined },
    where: where.trim() || undefined,
  };
  // Before the next paint, or a trial started by a quick Enter would be the one forgotten.
  useLayoutEffect(trial.reset, [JSON.stringify(monitor)]);

  async function save() {
    await post("monitors", { ...monitor, id: id.trim(), notify });
    onSaved();
    location.hash = "#/monitors";
  }

  const fields = declared
    .filter(({ name }) => chosen.includes(name))
    .flatMap(({ params }) => params.map(({ name, type }) => `args.${name} (${type})`));
  return (
    <>
      <Card title="Events" note="With none chosen, every event of the contract and every call to it matches.">
        {declared.length > 0 ? (
          <Choices legend="Declared events" options={paramsByEvent(declared)} chosen={chosen} onChange={choose} />
        ) : (
          <Field
            label="Event names"
            kind="code"
            value={typed}
            onChange={setTyped}
            hint="It declares none. Type their first topics, with commas between."
          />
        )}
      </Card>
      <Card title="Filter" note="Optional. Try it on recent ledgers: nothing is stored or sent.">
        <form class="inline-form" onSubmit={submitting(() => trial.run(() => post("dry-runs", { monitor, limit: 5 })))}>
          <Field label="Where" kind="code" placeholder="args.amount >= 10000000" value={where} onChange={setWhere} />
          <button type="submit" aria-busy={trial.busy}>
            Try it
          </button>
        </form>
        <p class="muted hint">
          A CEL expression; amounts are in the token's smallest unit.{" "}
          {fields.length > 0 && `It can use ${clip([...new Set(fields)].join(", "), 600)}.`}
        </p>
        {trial.busy && <Loading />}
        {trial.error && <Failure error={trial.error} />}
        {trial.result && <DryRunResult run={trial.result} />}
      </Card>
      <Card title="Save" note="Its matches always reach the live feed.">
        <form class="stack" onSubmit={submitting(() => saving.run(save))}>
          {sinks.length > 0 && (
            <Choices
              legend="Also notify"
              options={new Map(sinks.map((sink) => [sink.id, sink.type]))}
              chosen={notify}
              onChange={setNotify}
            />
          )}
          <div class="inline-form">
            <Field label="Monitor id" kind="code" required placeholder="large-transfers" value={id} onChange={setId} />
            <button type="submit" class="primary" aria-busy={saving.busy}>
              Save monitor
            </button>
          </div>
          {saving.error && <Failure error={saving.error} />}
        </form>
      </Card>
    </>
  );
}
