// What can be told of monitors without the chain.

import { InputError } from "../../base/errors.js";
import { createDecoder } from "../../decode/decoder.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { compileWhere } from "../../decode/expressions/where.js";
import { KIND_NAMES } from "../../decode/kinds/table.js";
import { ANY } from "../../decode/specs/spec.js";
import { compileConditions } from "../../watch/conditions/compile-conditions.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, subscribe } from "../../watch/monitors/subscribe.js";
import type { Resources } from "./config-schema.js";
import type { Mistake } from "./document.js";

type Declared = Pick<Resources, "monitors" | "specs">;

/** A filter whose arguments are known only once the contracts' specs are imported. */
function untypedFilter(monitor: Monitor, specs: Declared["specs"]): string | undefined {
  return importedContracts(monitor, specs).length > 0 ? monitor.where : undefined;
}

async function compile({ monitors, specs }: Declared) {
  const typed = monitors.map((monitor) => {
    const where = untypedFilter(monitor, specs);
    if (where === undefined) return monitor;
    compileWhere(where, ["any"]);
    return { ...monitor, where: undefined };
  });
  const subscriptions = await subscribe(typed, specs);
  const decoder = await createDecoder(subscriptions, { networkPassphrase: "" });
  const importing = new Set(
    monitors.filter((monitor) => importedContracts(monitor, specs).length > 0).map(({ id }) => id),
  );
  for (const { id, read, when } of monitors) {
    if (read && when && importing.has(id)) compileExpression(when, { result: ANY }, { expect: "bool" });
  }
  await compileConditions({
    monitors: monitors.filter(({ id, read }) => !(read && importing.has(id))),
    specs,
    subscriptions: subscriptions.filter(({ id }) => !importing.has(id)),
    networkPassphrase: "",
    importedFor: () => undefined,
  });
  return decoder;
}

async function whyNotCompiled(declared: Declared): Promise<string | undefined> {
  try {
    await compile(declared);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return [error.message, error.hint].filter(Boolean).join("\n");
    throw error;
  }
}

/** Selectors, filters and conditions that do not fit their specs. */
export async function monitorMistakes({ monitors, specs }: Declared): Promise<Mistake[]> {
  if (monitors.length === 0 || !(await whyNotCompiled({ monitors, specs }))) return [];
  const mistakes: Mistake[] = [];
  for (const [index, monitor] of monitors.entries()) {
    const plain = { ...monitor, rate: undefined, read: undefined };
    const stages = [
      ["spec", { ...plain, select: undefined, where: undefined }],
      ["select", { ...plain, where: undefined }],
      ["where", plain],
      [monitor.read ? "read" : "rate", { ...monitor, when: "true" }],
      ["when", monitor],
    ] as const;
    for (const [key, partial] of stages) {
      const message = await whyNotCompiled({ monitors: [partial], specs });
      if (message === undefined) continue;
      mistakes.push({ path: ["monitors", index, key], message });
      break;
    }
  }
  return mistakes;
}

/** Monitors that compile and cannot match. */
export async function unmatchableMonitors({ monitors, specs }: Declared): Promise<Mistake[]> {
  const mistakes: Mistake[] = [];
  for (const [index, monitor] of monitors.entries()) {
    const where = untypedFilter(monitor, specs);
    if (where === undefined) continue;
    const { includeFailed } = monitor;
    const selected = { includeFailed, kinds: KIND_NAMES, addressLetters: "CWG" } as const;
    for (const message of compileWhere(where, ["any"], { selected }).mistakes) {
      mistakes.push({ path: ["monitors", index, "where"], message });
    }
  }
  for (const { subscriptionId, message, cannotMatch } of (await compile({ monitors, specs })).warnings) {
    if (cannotMatch)
      mistakes.push({ path: ["monitors", monitors.findIndex(({ id }) => id === subscriptionId)], message });
  }
  return mistakes;
}
