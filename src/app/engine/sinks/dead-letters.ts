import { InputError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import type { Resources } from "../../config/config-schema.js";

/**
 * Tells which sinks no daemon delivers to. A command has no `own` sinks, and reads none from the file, whose secrets
 * may not be at hand. So while no daemon runs, it takes none for gone.
 */
export async function goneSinks(database: Database, own?: Resources["sinks"]): Promise<(sink: string) => boolean> {
  const { declarations } = await new DeclarationStore(database).others("", { running: true });
  if (!own && declarations.length === 0) return () => false;
  const stored = own ? [] : (await new ResourceStore(database).all()).filter(({ kind }) => kind === "sinks");
  const inFiles = [own ?? {}, ...declarations.map(({ sinks }) => sinks)].flatMap(Object.keys);
  const present = new Set([...inFiles, ...stored.map(({ id }) => id)]);
  return (sink) => !present.has(sink);
}

/**
 * Queues dead letters again, but not for a sink that is gone, where nothing would ever send them. Gives how many it
 * queued and how many it left, and throws if it had to leave them all.
 */
export async function replayDeadLetters(
  { database, signal }: { database: Database; signal?: AbortSignal },
  { id, stream, sink }: { id?: number; stream?: string; sink?: string },
  own?: Resources["sinks"],
): Promise<{ replayed: number; skipped: number }> {
  const history = new OutboxHistory(database);
  const isGone = await goneSinks(database, own);
  const only = id === undefined ? sink : await history.sinkOfDead(id);
  if (id !== undefined && (only === undefined || (sink ?? only) !== only)) return { replayed: 0, skipped: 0 };
  const lanes = (await history.backlogs()).filter(
    (lane) => lane.dead > 0 && (stream ?? lane.stream) === lane.stream && (only ?? lane.sink) === lane.sink,
  );
  const gone = lanes.filter((lane) => isGone(lane.sink));
  if (gone[0] && gone.length === lanes.length) {
    throw new InputError("sink_gone", `Nothing was queued: the sink ${printable(gone[0].sink)} is gone`, {
      hint: "Add a sink under that id and replay again, or discard its dead letters.",
    });
  }
  let replayed = 0;
  for (const each of new Set(lanes.map((lane) => lane.sink))) {
    if (!isGone(each)) replayed += await new OutboxStore(database).replay({ id, stream, sink: each }, signal);
  }
  return { replayed, skipped: gone.reduce((sum, { dead }) => sum + dead, 0) };
}
