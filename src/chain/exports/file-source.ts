import { join } from "node:path";
import { InputError } from "../../errors.js";
import type { LedgerSpan } from "../ledger/history.js";
import { openFolderStore } from "./folder-store.js";
import { listFolder, readLocalConfig, readLocalFile } from "./local-files.js";
import { type LooseFile, LooseSource } from "./loose-source.js";
import type { ExportObject, ExportSource } from "./source.js";

export interface FileExportOptions {
  directory: string;
  /** Default `galexie`. */
  format?: "galexie";
}

function isLedgerFileName(name: string): boolean {
  return !name.startsWith(".") && /\.(xdr|zstd?)$/i.test(name);
}

export function localFile(path: string): LooseFile {
  return { name: path, read: () => readLocalFile(path) };
}

/**
 * A folder: a Galexie store, partitioned or flat, or else `.xdr` and `.zst` files under any names.
 *
 * @example
 * const reader = new ExportReader(new FileExportSource({ directory: "./ledgers", format: "galexie" }));
 */
export class FileExportSource implements ExportSource {
  readonly name: string;
  private contents: ExportSource | undefined;

  constructor({ directory }: FileExportOptions) {
    this.name = directory;
  }

  async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    return (await this.open()).networkPassphrase(signal);
  }

  async spans(wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    return (await this.open()).spans(wanted, signal);
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<ExportObject> {
    yield* (await this.open()).objects(span, signal);
  }

  private async open(): Promise<ExportSource> {
    if (this.contents) return this.contents;
    const { networkPassphrase } = await readLocalConfig(this.name);
    this.contents = (await openFolderStore(this.name, networkPassphrase)) ?? (await this.openLoose(networkPassphrase));
    return this.contents;
  }

  private async openLoose(networkPassphrase?: string): Promise<ExportSource> {
    const names = (await listFolder(this.name)).filter(isLedgerFileName).sort();
    if (names.length === 0) {
      throw new InputError("empty_export", `${this.name} holds no ledgers`, {
        hint: "Give the root of a Galexie store, or a folder of .xdr or .xdr.zst files.",
      });
    }
    const files = names.map((name) => localFile(join(this.name, name)));
    return new LooseSource(this.name, files, networkPassphrase);
  }
}
