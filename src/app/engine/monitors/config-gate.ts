import { EventEmitter, once } from "node:events";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import type { EngineContext } from "../context.js";

/** The state of the store that a network's monitors and triggers were made from. */
export interface ConfigVersion {
  /** Of what was made through the API. */
  readonly resources: string;
  /** Of the files of all daemons but `holder`, which is this one. */
  readonly declarations: string;
  readonly holder: string;
}

async function isLatest(database: Database, { resources, declarations, holder }: ConfigVersion): Promise<boolean> {
  if ((await new ResourceStore(database).version()) !== resources) return false;
  return (await new DeclarationStore(database).version(holder)) === declarations;
}

/**
 * Keeps a ledger from being committed under an outdated config, which would lose the matches of a monitor that another
 * replica has just added. Whoever applies the config closes and opens the gate. A commit only waits at it.
 */
export class ConfigGate {
  /** Undefined while it is closed. */
  private inForce: ConfigVersion | undefined;
  private readonly attempts = new EventEmitter<{ ended: [failure?: { error: unknown }] }>();

  constructor(private readonly context: Pick<EngineContext, "database" | "events" | "signal">) {}

  close(): void {
    this.inForce = undefined;
  }

  open(version: ConfigVersion): void {
    this.inForce = version;
    this.attempts.emit("ended");
  }

  /** A commit that is waiting fails with this error, and the source shows it. */
  fail(error: unknown): void {
    this.attempts.emit("ended", { error });
  }

  /** Resolves once the config in force is the one in the store. */
  async wait(): Promise<ConfigVersion> {
    const { database, events, signal } = this.context;
    const reported = new Set<ConfigVersion | undefined>();
    for (;;) {
      const version = this.inForce;
      if (version && (await isLatest(database, version))) return version;
      if (version !== this.inForce) continue;
      // Only once, since an attempt that changes nothing would otherwise set off the next without a pause.
      if (!reported.has(version)) events.emit("configOutdated");
      reported.add(version);
      const [failure] = await once(this.attempts, "ended", { signal });
      if (failure) throw failure.error;
    }
  }

  /** Call it in the commit's transaction, with what `wait` gave. */
  async isStillOpen(transaction: Database, version: ConfigVersion): Promise<boolean> {
    return this.inForce === version && isLatest(transaction, version);
  }
}
