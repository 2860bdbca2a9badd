import type { EventFilter, EventParams } from "../methods.js";
import type { Allowances } from "../pool/allowance.js";
import { hasCode, isTimeout } from "../rpc-error.js";

/** Each timeout takes ten seconds, so a scan is narrowed in few steps. */
const NARROWING = 8;

/** What is left to read of a span. */
interface EventPosition {
  readonly from: number;
  readonly to: number;
  /** Set when a page ended inside ledger `from`. */
  readonly inside?: { readonly cursor: string; readonly eventsRead: number };
}

const hasTopicsAlone = ({ contractIds, topics }: EventFilter) => Boolean(topics?.length) && !contractIds?.length;

/** The filters of one request have one shape: if one has no contract, none has, and only their types are left. */
function withoutTopics(filters: readonly EventFilter[]): EventFilter[] {
  return [...new Set(filters.map(({ type }) => type))].map((type) => ({ type }));
}

/**
 * The next getEvents request, in a form that the endpoints have managed so far. After a timeout it scans fewer
 * ledgers, then leaves topics to the reader, and then asks for fewer events. It may so give more events than the
 * filters select.
 */
export class EventQuery {
  readonly params: EventParams;
  readonly limit: number;
  /** Undefined when the page starts at the first event of its ledger. */
  readonly cursor: string | undefined;
  /** How many ledgers a narrower request could improve on; 1 if there is none. */
  private readonly scanned: number;
  private readonly topicsAlone: boolean;

  constructor(
    private readonly allowances: Allowances,
    { from, to, inside }: EventPosition,
    wanted: readonly EventFilter[],
  ) {
    const { scan, topicsAlone, getEvents } = allowances;
    const limit = getEvents.value;
    const filters = topicsAlone.value === 0 && wanted.some(hasTopicsAlone) ? withoutTopics(wanted) : wanted;
    const width = Math.min(scan.value, to - from + 1);
    // A cursor allows no end ledger. Starting its ledger again does, and gets further unless that ledger fills a page.
    const canStartAgain = inside !== undefined && inside.eventsRead < limit;
    this.cursor = canStartAgain && scan.value < scan.most ? undefined : inside?.cursor;
    this.limit = limit;
    this.topicsAlone = filters.some(hasTopicsAlone);
    if (this.cursor === undefined) {
      this.scanned = width;
      this.params = { startLedger: from, endLedger: from + width, filters, pagination: { limit } };
    } else {
      this.scanned = canStartAgain ? scan.most : 1;
      this.params = { filters, pagination: { cursor: this.cursor, limit } };
    }
  }

  get hasCheaperForm(): boolean {
    return this.scanned > 1 || this.topicsAlone || this.limit > 1;
  }

  succeeded(): void {
    const { scan, topicsAlone, getEvents } = this.allowances;
    scan.succeeded(this.scanned);
    topicsAlone.succeeded(Number(this.topicsAlone));
    getEvents.succeeded(this.limit);
  }

  /** Makes the next query cheaper, or throws the error if that cannot help. */
  failed(error: unknown): void {
    const { scan, topicsAlone, getEvents } = this.allowances;
    if (hasCode(error, "rpc_too_large") && this.limit > 1) return getEvents.shrink(this.limit, { refused: true });
    if (!isTimeout(error)) throw error;
    // Topics that are being given another chance are the likeliest cause.
    if (this.topicsAlone && topicsAlone.onTrial) return topicsAlone.shrink(1);
    if (this.scanned > 1) return scan.shrink(this.scanned, { by: NARROWING });
    if (this.topicsAlone) {
      topicsAlone.shrink(1);
      // Without topics a scan ends as soon as its page is full, however wide it is.
      return scan.didNotHelp();
    }
    if (this.limit > 1) return getEvents.shrink(this.limit, { by: NARROWING });
    for (const allowance of [scan, topicsAlone, getEvents]) allowance.didNotHelp();
    throw error;
  }
}
