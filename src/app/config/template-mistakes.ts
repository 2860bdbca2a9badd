import { InputError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { occurrenceShapes } from "../../decode/expressions/shapes.js";
import { type Selection, Selections, wantsTransactions } from "../../decode/selection.js";
import type { Spec } from "../../decode/specs/spec.js";
import { type BodyMistake, bodyMistakes, parseJsonBody, showsResolutions } from "../../notify/format/json-body.js";
import {
  ALARM_NAMES,
  eitherNames,
  matchNames,
  type Names,
  type UnknownName,
  unknownNames,
} from "../../notify/format/template-names.js";
import { conditionOf } from "../../watch/conditions/condition-schema.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, subscribe } from "../../watch/monitors/subscribe.js";
import type { Resources } from "./config-schema.js";
import type { Mistake } from "./document.js";

type Declared = Pick<Resources, "sinks" | "monitors" | "specs">;

/** The spec that a monitor has imported for a contract, if that has one. */
type ImportedFor = (monitor: Monitor, contractId: string) => Spec | undefined;

type SelectionsById = ReadonlyMap<string, Selection>;

interface TemplateMistake extends Mistake, UnknownName {
  readonly kind: "sinks" | "monitors";
  readonly id: string;
  readonly setting: "template" | "body";
}

/** A program's own type of sink may have settings of these names that are something else. */
function templatesOf(sink: Declared["sinks"][string]): { template?: string; body?: object } {
  return {
    template: "template" in sink && typeof sink.template === "string" ? sink.template : undefined,
    body: sink.type === "webhook" ? parseJsonBody(sink.body) : undefined,
  };
}

/** Undefined for a monitor that is itself at fault, which is reported elsewhere. */
async function unlessAtFault<T>(compile: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await compile();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Leaves out the monitors of which only the chain can tell. */
async function selectionsOf(monitors: readonly Monitor[], specs: Declared["specs"], importedFor?: ImportedFor) {
  const bySpec = new Map<string | undefined, Monitor[]>();
  for (const monitor of monitors) {
    const needsChain = !importedFor && importedContracts(monitor, specs).length > 0;
    if (!needsChain && !conditionOf(monitor)) getOrAdd(bySpec, JSON.stringify(monitor.spec), () => []).push(monitor);
  }
  const selections = new Selections("");
  const byId = new Map<string, Selection>();
  for (const alike of bySpec.values()) {
    for (const subscription of (await unlessAtFault(() => subscribe(alike, specs, importedFor))) ?? []) {
      const selection = await unlessAtFault(() => selections.of(subscription));
      if (selection) byId.set(subscription.id, selection);
    }
  }
  return byId;
}

/** The names in these monitors' matches. With no monitor, or one whose selection is not known, any argument may be there. */
function namesInMatches(monitors: readonly Monitor[], byId: SelectionsById): Names {
  const known = monitors.flatMap(({ id }) => byId.get(id) ?? []);
  const selections = known.length > 0 && known.length === monitors.length ? [...new Set(known)] : undefined;
  const candidates = selections?.flatMap((selection) => selection.candidates) ?? ["any" as const];
  return matchNames(occurrenceShapes(candidates, { transactions: selections?.some(wantsTransactions) }));
}

/** A body serves every monitor that notifies its webhook, whether that has a template or not. */
function mistakesInBody(body: object, served: readonly Monitor[], byId: SelectionsById): BodyMistake[] {
  const matching = served.filter((monitor) => !conditionOf(monitor));
  const alarming = served.find(conditionOf);
  const ofMatches = namesInMatches(matching, byId);
  if (!alarming) return bodyMistakes(body, served.length > 0 ? ofMatches : eitherNames(ofMatches));
  const mistakes = bodyMistakes(body, matching.length > 0 ? eitherNames(ofMatches) : ALARM_NAMES);
  if (mistakes.length > 0 || showsResolutions(body)) return mistakes;
  const message = `would not show that an alarm of ${alarming.id} is over. Use {{summary}}, {{text}}, {{type}} or {{resolved}}`;
  return [{ name: "resolved", path: [], message }];
}

/** The names in each template, a sink's or a monitor's, that no alert that it words can give a value. */
export async function templateMistakes(
  { sinks, monitors, specs }: Declared,
  importedFor?: ImportedFor,
): Promise<TemplateMistake[]> {
  const templates = new Map(Object.entries(sinks).map(([id, sink]) => [id, templatesOf(sink)]));
  const hasTemplate = (sink: string) => (templates.get(sink)?.template ?? templates.get(sink)?.body) !== undefined;
  const worded = monitors.filter(({ template, notify }) => template !== undefined || notify.some(hasTemplate));
  const byId = await selectionsOf(worded, specs, importedFor);

  const mistakes: TemplateMistake[] = [];
  for (const [id, { template, body }] of templates) {
    const served = worded.filter(({ notify }) => notify.includes(id));
    const withoutOwn = served.filter((monitor) => monitor.template === undefined && !conditionOf(monitor));
    for (const unknown of template === undefined ? [] : unknownNames(template, namesInMatches(withoutOwn, byId))) {
      mistakes.push({ ...unknown, kind: "sinks", id, setting: "template", path: ["sinks", id, "template"] });
    }
    for (const mistake of body ? mistakesInBody(body, served, byId) : []) {
      mistakes.push({ ...mistake, kind: "sinks", id, setting: "body", path: ["sinks", id, "body", ...mistake.path] });
    }
  }
  for (const [index, monitor] of monitors.entries()) {
    const { id, template } = monitor;
    if (template === undefined) continue;
    const names = conditionOf(monitor) ? ALARM_NAMES : namesInMatches([monitor], byId);
    for (const unknown of unknownNames(template, names)) {
      mistakes.push({ ...unknown, kind: "monitors", id, setting: "template", path: ["monitors", index, "template"] });
    }
  }
  return mistakes;
}

/** Refuses only what a change brings about, so that a stored template with a mistake holds up no other change. */
export async function refuseNewTemplateMistakes(before: Declared, after: Declared): Promise<void> {
  const mistakes = await templateMistakes(after);
  if (mistakes.length === 0) return;
  const keyOf = ({ kind, id, name }: TemplateMistake) => `${kind}/${id}/${name}`;
  const known = new Set((await templateMistakes(before)).map(keyOf));
  const added = mistakes.find((mistake) => !known.has(keyOf(mistake)));
  if (added) throw new InputError("invalid_template", `${added.kind}/${added.id}: ${added.setting}: ${added.message}`);
}
