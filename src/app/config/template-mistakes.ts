import { InputError } from "../../base/errors.js";
import { occurrenceShapes } from "../../decode/expressions/shapes.js";
import { type Selection, Selections, wantsTransactions } from "../../decode/selection.js";
import type { Spec } from "../../decode/specs/spec.js";
import { type UnknownName, unknownNames } from "../../notify/format/template-names.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, subscribe } from "../../watch/monitors/subscribe.js";
import type { Resources } from "./config-schema.js";
import type { Mistake } from "./document.js";

type Declared = Pick<Resources, "sinks" | "monitors" | "specs">;

/** The spec that a monitor has imported for a contract, if that has one. */
type ImportedFor = (monitor: Monitor, contractId: string) => Spec | undefined;

interface TemplateMistake extends Mistake, UnknownName {
  readonly sink: string;
}

/** Undefined where only the chain can tell, and for a monitor that is itself at fault, which is reported elsewhere. */
async function selectionsOf(
  monitors: readonly Monitor[],
  specs: Declared["specs"],
  importedFor?: ImportedFor,
): Promise<Selection[] | undefined> {
  const needsChain = !importedFor && monitors.some((monitor) => importedContracts(monitor, specs).length > 0);
  if (monitors.length === 0 || needsChain) return undefined;
  try {
    const selections = new Selections("");
    return [
      ...new Set((await subscribe(monitors, specs, importedFor)).map((subscription) => selections.of(subscription))),
    ];
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The names in each sink's template that none of the monitors that notify it can give a value. */
export async function templateMistakes(
  { sinks, monitors, specs }: Declared,
  importedFor?: ImportedFor,
): Promise<TemplateMistake[]> {
  const mistakes: TemplateMistake[] = [];
  for (const [sink, settings] of Object.entries(sinks)) {
    const template = "template" in settings ? settings.template : undefined;
    if (typeof template !== "string") continue;
    const served = monitors.filter(({ notify }) => notify.includes(sink));
    const selections = await selectionsOf(served, specs, importedFor);
    const candidates = selections?.flatMap((selection) => selection.candidates) ?? ["any" as const];
    const shapes = occurrenceShapes(candidates, { transactions: selections?.some(wantsTransactions) });
    for (const unknown of unknownNames(template, shapes)) {
      mistakes.push({ ...unknown, sink, path: ["sinks", sink, "template"] });
    }
  }
  return mistakes;
}

/** Refuses only what a change brings about, so that a stored sink with a mistake holds up no other change. */
export async function refuseNewTemplateMistakes(before: Declared, after: Declared): Promise<void> {
  const mistakes = await templateMistakes(after);
  if (mistakes.length === 0) return;
  const known = await templateMistakes(before);
  const added = mistakes.find(({ sink, name }) => !known.some((old) => old.sink === sink && old.name === name));
  if (added) throw new InputError("invalid_template", `sinks/${added.sink}: template: ${added.message}`);
}
