import { InputError } from "../base/errors.js";
import { baseAddress, parseAddress } from "../chain/xdr/address.js";
import type { VerificationEvent } from "./events.js";
import { type ActivitySource, type ActivityVerdict, byFirst, type LedgerRange, Tally } from "./verdict.js";

export const DEFAULT_WINDOW_SIZE = 1000;
/** A ledger's number is a uint32. */
export const LEDGER_LIMIT = 2 ** 32;

export interface WindowOptions {
  /** In ledgers; windows start at its multiples. Default 1000. */
  readonly windowSize?: number;
  /** Default: every address. */
  readonly subjects?: readonly string[];
}

/** A ledger's events. It also says that every ledger before it has been given. */
export interface LedgerActivity {
  readonly sequence: number;
  readonly events: readonly VerificationEvent[];
  readonly hash?: string;
}

export interface ClosedWindow {
  /** The ledgers of the window that were read. */
  readonly covered: LedgerRange;
  /** By subject. */
  readonly verdicts: readonly ActivityVerdict[];
  /** Of the last covered ledger, where the source tells. */
  readonly hash: string | undefined;
}

export function assertLedgerCount(name: string, count: number): void {
  if (Number.isInteger(count) && count >= 1 && count <= LEDGER_LIMIT) return;
  throw new InputError(
    "invalid_window",
    `${name} must be a whole number of ledgers, 1 to ${LEDGER_LIMIT}, not ${count}`,
  );
}

export function assertRange({ startLedger, endLedger }: LedgerRange): void {
  const whole = Number.isInteger(startLedger) && Number.isInteger(endLedger);
  if (whole && startLedger >= 0 && startLedger < endLedger && endLedger <= LEDGER_LIMIT) return;
  throw new InputError("invalid_range", `The range from ${startLedger} up to ${endLedger} holds no ledgers`, {
    hint: "Both ends are ledger numbers, and endLedger is exclusive.",
  });
}

function subjectOf(text: string): string {
  const subject = text.trim().toUpperCase();
  const { kind } = parseAddress(subject);
  const base = baseAddress(subject);
  if (base === subject) return subject;
  const holder = kind === "muxed" ? "account" : "contract";
  throw new InputError("invalid_address", `${subject} is a muxed address, and activity is counted by ${holder}`, {
    hint: `Its ${holder} is ${base}.`,
  });
}

/** The multiples of `size` on either side of a ledger. */
export function windowAround(ledger: number, size: number): LedgerRange {
  const startLedger = ledger - (ledger % size);
  return { startLedger, endLedger: startLedger + size };
}

/** A range cut at every multiple of `size`. */
export function* piecesOf(range: LedgerRange, size: number): Generator<LedgerRange> {
  for (let startLedger = range.startLedger; startLedger < range.endLedger; ) {
    const endLedger = Math.min(windowAround(startLedger, size).endLedger, range.endLedger);
    yield { startLedger, endLedger };
    startLedger = endLedger;
  }
}

/** Checks the options, and gives them in one spelling. */
export function windowRules({ windowSize = DEFAULT_WINDOW_SIZE, subjects }: WindowOptions) {
  assertLedgerCount("The window size", windowSize);
  if (subjects?.length === 0) {
    throw new InputError("invalid_address", "The list of subjects is empty", {
      hint: "Leave it out for every address.",
    });
  }
  return { windowSize, subjects: subjects && [...new Set(subjects.map(subjectOf))].sort() };
}

/** Sorts events by window and subject, and keeps only their totals. */
export class OpenWindows {
  private readonly size: number;
  private readonly subjects: ReadonlySet<string> | undefined;
  private readonly windows = new Map<number, Map<string, Tally>>();

  constructor(
    options: WindowOptions,
    private readonly source: ActivitySource,
  ) {
    const { windowSize, subjects } = windowRules(options);
    this.size = windowSize;
    this.subjects = subjects && new Set(subjects);
  }

  add(event: VerificationEvent): void {
    if (this.subjects && !this.subjects.has(event.subject)) return;
    const start = event.ledger - (event.ledger % this.size);
    let tallies = this.windows.get(start);
    if (!tallies) this.windows.set(start, (tallies = new Map<string, Tally>()));
    let tally = tallies.get(event.subject);
    if (!tally) tallies.set(event.subject, (tally = new Tally()));
    tally.add(event);
  }

  closeAll(): ActivityVerdict[] {
    return [...this.windows.keys()]
      .sort((a, b) => a - b)
      .flatMap((start) => this.close(windowAround(start, this.size)));
  }

  /** Gives each window of the range, empty ones too, as soon as its last ledger has come. */
  async *judge(range: LedgerRange, ledgers: AsyncIterable<LedgerActivity>): AsyncGenerator<ClosedWindow> {
    const pieces = piecesOf(range, this.size);
    let piece = pieces.next();
    for await (const { sequence, events, hash } of ledgers) {
      for (const event of events) this.add(event);
      for (; !piece.done && piece.value.endLedger <= sequence + 1; piece = pieces.next()) {
        const covered = piece.value;
        yield { covered, verdicts: this.close(covered), hash: covered.endLedger > sequence ? hash : undefined };
      }
    }
  }

  private close(covered: LedgerRange): ActivityVerdict[] {
    const window = windowAround(covered.startLedger, this.size);
    const tallies = [...(this.windows.get(window.startLedger) ?? [])].sort(byFirst);
    this.windows.delete(window.startLedger);
    const verdicts = tallies.map(([subject, tally]) => tally.verdict(subject, window, this.source));
    const isWhole = covered.endLedger - covered.startLedger === this.size;
    return isWhole ? verdicts : verdicts.map((verdict) => ({ ...verdict, partial: covered }));
  }
}
