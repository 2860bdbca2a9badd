import type { StoredSpec } from "../../decode/specs/imports/import-spec.js";
import type { SpecStore } from "../../decode/specs/spec-tracker.js";
import type { Database } from "../database/database.js";

interface Tables {
  contract_specs: { network: string; contract_id: string; wasm_hash: string | null; ledger: number; input: string };
}

/** Keeps the spec that was last imported for each contract, and under longer keys the older ones that monitors keep. */
export class SqlSpecStore implements SpecStore {
  constructor(
    private readonly database: Database,
    private readonly network: string,
  ) {}

  async get(key: string): Promise<StoredSpec | undefined> {
    const row = await this.database
      .tables<Tables>()
      .selectFrom("contract_specs")
      .selectAll()
      .where("network", "=", this.network)
      .where("contract_id", "=", key)
      .executeTakeFirst();
    return row && { input: JSON.parse(row.input), wasmHash: row.wasm_hash ?? undefined, ledger: row.ledger };
  }

  async put(key: string, { input, wasmHash, ledger }: StoredSpec): Promise<void> {
    const spec = { wasm_hash: wasmHash ?? null, ledger, input: JSON.stringify(input) };
    await this.database
      .tables<Tables>()
      .insertInto("contract_specs")
      .values({ network: this.network, contract_id: key, ...spec })
      // A replica that asked a lagging node must not put the spec from before an upgrade back.
      .onConflict((conflict) =>
        conflict.columns(["network", "contract_id"]).doUpdateSet(spec).where("contract_specs.ledger", "<=", ledger),
      )
      .execute();
  }

  async remove(key: string): Promise<void> {
    await this.database
      .tables<Tables>()
      .deleteFrom("contract_specs")
      .where("network", "=", this.network)
      .where("contract_id", "=", key)
      .execute();
  }
}
