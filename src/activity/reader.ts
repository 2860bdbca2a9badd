import { assertFollows } from "../chain/exports/export-reader.js";
import type { ExportSource } from "../chain/exports/source.js";
import type { LedgerHistory, LedgerSpan } from "../chain/ledger/history.js";
import type { LedgerSlice, LedgerView } from "../chain/ledger/views.js";
import { activityMapper, eventsOf } from "./events.js";
import type { LedgerActivity } from "./windows.js";

/** An `ExportReader` or an `RpcHistory`. */
export interface ActivityReader extends Pick<LedgerHistory, "networkPassphrase" | "transactions"> {
  readonly source?: ExportSource;
}

/** Where a backfill's ledgers came from. */
export interface Provenance {
  /** `galexie` for XDR ledgers, a JSONL export's format, or `rpc`. */
  readonly kind: string;
  /** A path or a URL without credentials. An RPC's URL is never shown. */
  readonly location: string;
  readonly networkPassphrase: string;
}

function isWhole(slice: LedgerSlice): slice is LedgerView {
  return "previousHash" in slice;
}

export async function provenanceOf(reader: ActivityReader, signal?: AbortSignal): Promise<Provenance> {
  const networkPassphrase = await reader.networkPassphrase(signal);
  const { source } = reader;
  if (!source) return { kind: "rpc", location: "rpc", networkPassphrase };
  const format = await (await source.jsonl?.())?.format(signal);
  return { kind: format ?? "galexie", location: source.name, networkPassphrase };
}

/** The events of a span. `previousHash` is that of the ledger before it, when an earlier run read that one. */
export async function* readActivity(
  reader: ActivityReader,
  span: LedgerSpan,
  { previousHash, signal }: { previousHash?: string; signal?: AbortSignal },
): AsyncGenerator<LedgerActivity> {
  if (span.from > span.to) return;
  const jsonl = await reader.source?.jsonl?.();
  if (jsonl) {
    for await (const ledger of jsonl.movements(span, signal)) {
      yield { sequence: ledger.sequence, events: eventsOf(ledger) };
    }
    return;
  }
  const toEvents = activityMapper(await reader.networkPassphrase(signal));
  for await (const slice of reader.transactions(span, signal)) {
    if (previousHash && slice.sequence === span.from && isWhole(slice)) {
      assertFollows({ sequence: span.from - 1, hash: previousHash }, slice, reader.source?.name ?? "the archive");
    }
    yield { sequence: slice.sequence, events: toEvents(slice), hash: isWhole(slice) ? slice.hash : undefined };
  }
  // An RPC leaves out the ledgers that have no transactions.
  yield { sequence: span.to, events: [] };
}
