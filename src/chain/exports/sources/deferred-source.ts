import type { Allocate } from "../../../base/zstd.js";
import type { LedgerSpan } from "../../ledger/history.js";
import type { ExportObject, ExportSource, JsonlExport } from "../source.js";

/** A source that finds out what it holds when it is first asked. */
export abstract class DeferredSource implements ExportSource {
  private contents: ExportSource | undefined;

  constructor(readonly name: string) {}

  protected abstract inspect(): Promise<ExportSource>;

  async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    return (await this.open()).networkPassphrase(signal);
  }

  async spans(wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    return (await this.open()).spans(wanted, signal);
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal, allocate?: Allocate): AsyncIterable<ExportObject> {
    yield* (await this.open()).objects(span, signal, allocate);
  }

  async jsonl(): Promise<JsonlExport | undefined> {
    return (await this.open()).jsonl?.();
  }

  private async open(): Promise<ExportSource> {
    this.contents ??= await this.inspect();
    return this.contents;
  }
}
