import { LooseSource } from "./loose-source.js";

/**
 * Ledgers that are already in memory: each item a `LedgerCloseMeta` or a batch of them, compressed with zstd or not.
 *
 * @example
 * const reader = new ExportReader(new MemoryExportSource([ledgerXdr], { networkPassphrase }));
 */
export class MemoryExportSource extends LooseSource {
  constructor(items: readonly Uint8Array[], options: { networkPassphrase?: string } = {}) {
    const files = items.map((item, index) => ({
      name: `item ${index} in memory`,
      read: async () => Buffer.from(item.buffer, item.byteOffset, item.length),
    }));
    super("the ledgers in memory", files, options.networkPassphrase);
  }
}
