import { join } from "node:path";
import { InputError } from "../../../base/errors.js";
import { openFolderStore } from "../buckets/folder-store.js";
import { listFolder, readLocalConfig, readLocalFile } from "../buckets/local-files.js";
import { isJsonlName, JsonlSource, jsonlFile } from "../jsonl/jsonl-source.js";
import type { ExportSource } from "../source.js";
import { DeferredSource } from "./deferred-source.js";
import { type LooseFile, LooseSource } from "./loose-source.js";

export interface FileExportOptions {
  directory: string;
  /** Of `.jsonl` files. Default: whichever they are in. */
  format?: "galexie" | "cdp";
}

export function localFile(path: string): LooseFile {
  return { name: path, read: () => readLocalFile(path) };
}

/**
 * A folder: a Galexie store, partitioned or flat, or else `.xdr` and `.zst` files under any names, or else
 * `.jsonl` files, which serve an activity backfill only.
 *
 * @example
 * const reader = new ExportReader(new FileExportSource({ directory: "./ledgers", format: "galexie" }));
 */
export class FileExportSource extends DeferredSource {
  constructor(private readonly options: FileExportOptions) {
    super(options.directory);
  }

  protected async inspect(): Promise<ExportSource> {
    const { networkPassphrase } = await readLocalConfig(this.name);
    return (await openFolderStore(this.name, networkPassphrase)) ?? (await this.openLoose(networkPassphrase));
  }

  private async openLoose(networkPassphrase?: string): Promise<ExportSource> {
    const names = (await listFolder(this.name)).filter((name) => !name.startsWith(".")).sort();
    const paths = names.map((name) => join(this.name, name));
    const files = paths.filter((path) => /\.(xdr|zstd?)$/i.test(path)).map(localFile);
    if (files.length > 0) return new LooseSource(this.name, files, networkPassphrase);
    const lineFiles = paths.filter(isJsonlName).map(jsonlFile);
    if (lineFiles.length > 0) return new JsonlSource(this.name, lineFiles, this.options.format);
    throw new InputError("empty_export", `${this.name} holds no ledgers`, {
      hint: "Give the root of a Galexie store, or a folder of .xdr, .xdr.zst or .jsonl files.",
    });
  }
}
