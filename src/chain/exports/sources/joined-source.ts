import type { Allocate } from "../../../base/zstd.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { agreedPassphrase, cover, type ExportObject, type ExportSource, joinSpans } from "../source.js";

/** Several exports of one network, read as one. */
export class JoinedSource implements ExportSource {
  readonly name: string;
  private parts: (LedgerSpan & { source: ExportSource })[] | undefined;

  constructor(private readonly sources: readonly ExportSource[]) {
    this.name = sources.map(({ name }) => name).join(", ");
  }

  async networkPassphrase(signal?: AbortSignal): Promise<string | undefined> {
    const declared = this.sources.map(async (source) => ({
      name: source.name,
      passphrase: await source.networkPassphrase(signal),
    }));
    return agreedPassphrase(await Promise.all(declared));
  }

  async spans(_wanted: Partial<LedgerSpan>, signal?: AbortSignal): Promise<LedgerSpan[]> {
    return joinSpans(await this.survey(signal));
  }

  async *objects(span: LedgerSpan, signal?: AbortSignal, allocate?: Allocate): AsyncIterable<ExportObject> {
    const parts = this.parts ?? (await this.survey(signal));
    for (const [{ source }, piece] of cover(parts, span, this.name)) yield* source.objects(piece, signal, allocate);
  }

  private async survey(signal?: AbortSignal) {
    const parts = this.sources.map(async (source) =>
      (await source.spans({}, signal)).map((span) => ({ ...span, source })),
    );
    this.parts = (await Promise.all(parts)).flat().sort((a, b) => a.from - b.from);
    return this.parts;
  }
}
