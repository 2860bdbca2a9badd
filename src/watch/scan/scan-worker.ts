import { Piscina } from "piscina";
import { InputError, SiderealError } from "../../base/errors.js";
import { openExport } from "../../chain/exports/open-export.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerView } from "../../chain/ledger/views.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { DecodeProblem } from "../../decode/problems.js";
import { createFinder, type Findings, type Selection } from "./scan-selection.js";

type Render = (occurrences: readonly Occurrence[]) => Buffer;

/** A module whose `createRenderer(options)` turns occurrences into text. Text crosses threads far faster than objects. */
export interface Renderer {
  readonly url: string;
  readonly options: unknown;
}

export interface ThreadSetup {
  readonly paths: readonly string[];
  readonly selection: Selection;
  readonly renderer?: Renderer;
}

type Link = Pick<LedgerView, "sequence" | "hash" | "previousHash">;

export interface PieceResult {
  readonly findings: Findings;
  readonly first?: Link;
  readonly last?: Link;
  /** What stopped the piece, after its findings. A thrown error would lose its class and code on the way. */
  readonly error?: Pick<SiderealError, "code" | "message" | "hint" | "retryable"> & { readonly isInput: boolean };
}

const { paths, selection, renderer }: ThreadSetup = Piscina.workerData;
const reader = await openExport(paths, { networkPassphrase: selection.networkPassphrase });
const finder = await createFinder(selection);
const render: Render | undefined = renderer && (await (await import(renderer.url)).createRenderer(renderer.options));

export default async function scanPiece(piece: LedgerSpan): Promise<PieceResult> {
  const links: Link[] = [];
  const occurrences: (readonly Occurrence[])[] = [];
  const problems: (readonly DecodeProblem[])[] = [];
  const texts: Buffer[] = [];
  let count = 0;
  let error: PieceResult["error"];
  try {
    for await (const ledger of reader.ledgers(piece, undefined, { transient: true })) {
      const found = finder.find(ledger);
      links.push({ sequence: ledger.sequence, hash: ledger.hash, previousHash: ledger.previousHash });
      problems.push(found.problems);
      count += found.occurrences.length;
      if (render) texts.push(render(found.occurrences));
      else occurrences.push(found.occurrences);
    }
  } catch (cause) {
    if (!(cause instanceof SiderealError)) throw cause;
    const { code, message, hint, retryable } = cause;
    error = { code, message, hint, retryable, isInput: cause instanceof InputError };
  }
  const rendered = render && { count, text: Buffer.concat(texts) };
  const findings = { ledgers: links.length, occurrences: occurrences.flat(), rendered, problems: problems.flat() };
  return { findings, first: links[0], last: links.at(-1), error };
}
