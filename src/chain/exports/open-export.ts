import { stat } from "node:fs/promises";
import { dirname } from "node:path";
import { InputError } from "../../base/errors.js";
import { readLocalConfig, unreadablePath } from "./buckets/local-files.js";
import { ExportReader, type ExportReaderOptions } from "./export-reader.js";
import { isJsonlName, JsonlSource, jsonlFile } from "./jsonl/jsonl-source.js";
import { agreedPassphrase, type ExportSource } from "./source.js";
import { FileExportSource, localFile } from "./sources/file-source.js";
import { JoinedSource } from "./sources/joined-source.js";
import { type LooseFile, LooseSource } from "./sources/loose-source.js";
import type { RemoteExportOptions } from "./sources/remote-source.js";

export type OpenExportOptions = ExportReaderOptions & Omit<RemoteExportOptions, "url">;

/**
 * Opens folders, batch files, bare ledgers and `https://` or `s3://` stores as one export. Opening reads no ledger,
 * so a worker thread can cheaply open the same locations again for its own part of a range.
 *
 * @example
 * const reader = await openExport(["s3://aws-public-blockchain/v1.1/stellar/ledgers/pubnet"]);
 * const { closeTime } = await reader.stamp(63092982);
 */
export async function openExport(locations: readonly string[], options: OpenExportOptions = {}): Promise<ExportReader> {
  const sources: ExportSource[] = [];
  const files: LooseFile[] = [];
  const folders = new Set<string>();
  const jsonlPaths = new Set<string>();
  for (const location of locations) {
    if (/^[a-z][a-z0-9+.-]+:\/\//i.test(location)) {
      const { RemoteExportSource, remoteFile } = await import("./sources/remote-source.js");
      if (/^[^?]*\.(xdr|zstd?)(\?|$)/i.test(location)) files.push(remoteFile({ ...options, url: location }));
      else sources.push(new RemoteExportSource({ ...options, url: location }));
      continue;
    }
    const stats = await stat(location).catch((cause: unknown) => {
      throw unreadablePath(location, cause);
    });
    if (stats.isDirectory()) {
      sources.push(new FileExportSource({ directory: location }));
    } else if (stats.isFile() && isJsonlName(location)) {
      jsonlPaths.add(location);
    } else if (stats.isFile()) {
      files.push(localFile(location));
      folders.add(dirname(location));
    } else {
      throw new InputError("bad_export", `${location} is a pipe or a device`, { hint: "Save it to a file first." });
    }
  }
  if (files[0]) {
    const declared = [...folders].map(async (name) => ({
      name,
      passphrase: (await readLocalConfig(name)).networkPassphrase,
    }));
    const name = files.length === 1 ? files[0].name : `the set of ${files.length} files`;
    sources.push(new LooseSource(name, files, agreedPassphrase(await Promise.all(declared))));
  }
  const [jsonlPath] = jsonlPaths;
  if (jsonlPath) {
    const name = jsonlPaths.size === 1 ? jsonlPath : `the set of ${jsonlPaths.size} files`;
    sources.push(new JsonlSource(name, [...jsonlPaths].map(jsonlFile)));
  }
  const [only, ...others] = sources;
  if (!only) throw new InputError("bad_export", "Name at least one folder, file or URL to read ledgers from");
  return new ExportReader(others.length === 0 ? only : new JoinedSource(sources), options);
}
