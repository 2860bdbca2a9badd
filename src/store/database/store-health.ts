import { randomBytes } from "node:crypto";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Database } from "./database.js";

/** More than a journal entry or an ordinary ledger's alerts take. Random, since PostgreSQL compresses. */
const PROBE_BYTES = 48 * 1024;

/** Whether the store can be written. A full disk still serves reads and small updates, so neither shows a recovery. */
export class StoreHealth {
  private failure: { readonly message: string } | undefined;

  constructor(private readonly logger: Logger) {}

  get problem(): string | undefined {
    return this.failure?.message;
  }

  failed(error: unknown): void {
    const message = messageOf(error) || "no connection";
    if (!this.failure) this.logger.error({ error: message }, "Cannot use the store");
    this.failure = { message };
  }

  /** After a failure, tries a write that needs room. Throws if that fails too. */
  async recheck(database: Database): Promise<void> {
    const { failure } = this;
    if (!failure) return;
    const query = database.tables<{ write_probes: { padding: string } }>();
    await query
      .insertInto("write_probes")
      .values({ padding: randomBytes(PROBE_BYTES).toString("base64") })
      .execute();
    await query.deleteFrom("write_probes").execute();
    if (this.failure !== failure) return;
    this.failure = undefined;
    this.logger.info({}, "The store is back");
  }
}
