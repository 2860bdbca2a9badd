import { InputError } from "../../../base/errors.js";
import { JsonlSource } from "../jsonl/jsonl-source.js";
import type { ExportSource } from "../source.js";
import { DeferredSource } from "./deferred-source.js";
import { LooseSource } from "./loose-source.js";

/**
 * Ledgers that are already in memory: each item a `LedgerCloseMeta` or a batch of them, compressed with zstd or not.
 * For an activity backfill the items may instead be objects, each shaped like a line of a JSONL export.
 *
 * @example
 * const reader = new ExportReader(new MemoryExportSource([ledgerXdr], { networkPassphrase }));
 */
export class MemoryExportSource extends DeferredSource {
  constructor(
    private readonly items: readonly (Uint8Array | object)[],
    private readonly options: { networkPassphrase?: string; location?: string } = {},
  ) {
    super(options.location ?? "the ledgers in memory");
  }

  override async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    const given = this.options.networkPassphrase;
    const declared = (await super.networkPassphrase(signal)) ?? given;
    if (given === undefined || declared === given) return declared;
    throw new InputError("wrong_network", `${this.name} are from "${declared}", not from "${given}"`);
  }

  protected async inspect(): Promise<ExportSource> {
    const { name, items } = this;
    const encoded = items.filter((item): item is Uint8Array => item instanceof Uint8Array);
    if (encoded.length < items.length) {
      const bytes = Buffer.from(items.map((item) => JSON.stringify(item)).join("\n"));
      return new JsonlSource(name, [{ name, chunks: (offset) => [bytes.subarray(offset)] }]);
    }
    const files = encoded.map((item, index) => ({
      name: `item ${index} in memory`,
      read: async () => Buffer.from(item.buffer, item.byteOffset, item.length),
    }));
    return new LooseSource(name, files);
  }
}
