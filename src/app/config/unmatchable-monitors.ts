import { createDecoder } from "../../decode/decoder.js";
import { compileWhere } from "../../decode/expressions/where.js";
import { importedContracts, subscribe } from "../../watch/monitors/subscribe.js";
import type { Resources } from "./config-schema.js";
import type { Mistake } from "./document.js";

/** Monitors that compile and cannot match, as far as can be told without the chain. */
export async function unmatchableMonitors({
  monitors,
  specs,
}: Pick<Resources, "monitors" | "specs">): Promise<Mistake[]> {
  const mistakes: Mistake[] = [];
  const selfContained = monitors.map((monitor, index) => {
    const { where, includeFailed } = monitor;
    if (where === undefined || importedContracts(monitor).length === 0) return monitor;
    // Its arguments and schemas are known only once the contracts' specs are imported.
    const selected = { includeFailed, kinds: ["event", "function_call", "operation"], addressLetters: "CWG" } as const;
    for (const message of compileWhere(where, ["any"], { selected }).mistakes) {
      mistakes.push({ path: ["monitors", index, "where"], message });
    }
    return { ...monitor, where: undefined };
  });
  const { warnings } = await createDecoder(await subscribe(selfContained, specs), { networkPassphrase: "" });
  for (const { subscriptionId, message, cannotMatch } of warnings) {
    if (cannotMatch)
      mistakes.push({ path: ["monitors", monitors.findIndex(({ id }) => id === subscriptionId)], message });
  }
  return mistakes;
}
