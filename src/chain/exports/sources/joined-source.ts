import { InputError } from "../../../base/errors.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { cover, type ExportObject, type ExportSource, joinSpans } from "../source.js";

/** The one passphrase among those that parts of an export declare. */
export function agreedPassphrase(
  declared: readonly { name: string; passphrase: string | undefined }[],
): string | undefined {
  const [first, ...rest] = declared.filter(({ passphrase }) => passphrase !== undefined);
  const other = rest.find(({ passphrase }) => passphrase !== first?.passphrase);
  if (first && other) {
    const message = `${first.name} is for "${first.passphrase}", but ${other.name} is for "${other.passphrase}"`;
    throw new InputError("wrong_network", message);
  }
  return first?.passphrase;
}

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

  async *objects(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<ExportObject> {
    const parts = this.parts ?? (await this.survey(signal));
    for (const [{ source }, piece] of cover(parts, span, this.name)) yield* source.objects(piece, signal);
  }

  private async survey(signal?: AbortSignal) {
    const parts = this.sources.map(async (source) =>
      (await source.spans({}, signal)).map((span) => ({ ...span, source })),
    );
    this.parts = (await Promise.all(parts)).flat().sort((a, b) => a.from - b.from);
    return this.parts;
  }
}
