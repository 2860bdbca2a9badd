export const MONTH_DAYS = 30;

/** One line of `sidereal cost`. Amounts are stroops, and null where they are not known. */
export interface CostRow {
  readonly network: string;
  readonly kind: "worker" | "backstop" | "keep-alive" | "anchors" | "account";
  readonly id: string;
  /** The account that pays, or whose channels do. */
  readonly payer: string | null;
  /**
   * - `history`: fees that were charged. `simulation`: the call as it would run now, and rent.
   * - `estimate`: the network's rates, with a typical fee for a call that cannot be simulated now.
   * - `sum`: an account's rows. `partial`: those of them that are known. `unknown`: see the note.
   */
  readonly basis: "history" | "simulation" | "estimate" | "sum" | "partial" | "unknown";
  readonly callsPerMonth: number | null;
  readonly stroopsPerCall: number | null;
  readonly stroopsPerMonth: number | null;
  /** What is to be paid once, beside the monthly cost. */
  readonly stroopsOnce: number | null;
  readonly spendableStroops: number | null;
  /** How long that lasts. With a `partial` basis, at most this long. */
  readonly daysLeft: number | null;
  readonly note: string;
}

type Subject = Pick<CostRow, "network" | "kind" | "id" | "payer">;
export type Figures = Pick<CostRow, "basis" | "note"> & {
  [K in Exclude<keyof CostRow, keyof Subject | "basis" | "note">]?: number | undefined;
};

const rounded = (value: number | undefined, scale = 1) =>
  value === undefined ? null : Math.round(value * scale) / scale;

export function costRow(subject: Subject, figures: Figures): CostRow {
  return {
    ...subject,
    basis: figures.basis,
    callsPerMonth: rounded(figures.callsPerMonth, 100),
    stroopsPerCall: rounded(figures.stroopsPerCall),
    stroopsPerMonth: rounded(figures.stroopsPerMonth),
    stroopsOnce: rounded(figures.stroopsOnce),
    spendableStroops: rounded(figures.spendableStroops),
    daysLeft: rounded(figures.daysLeft, 10),
    note: figures.note,
  };
}

/** Adds up the rows that one account pays for. */
export function accountFigures(rows: readonly CostRow[], spendableStroops: number, holder: string): Figures {
  const sum = (member: "stroopsPerMonth" | "stroopsOnce") => rows.reduce((total, row) => total + (row[member] ?? 0), 0);
  const [stroopsPerMonth, stroopsOnce] = [sum("stroopsPerMonth"), sum("stroopsOnce")];
  const unknown = rows.filter((row) => row.stroopsPerMonth === null).length;
  const daysLeft =
    stroopsPerMonth > 0 ? (MONTH_DAYS * Math.max(0, spendableStroops - stroopsOnce)) / stroopsPerMonth : undefined;
  const known = { stroopsPerMonth, stroopsOnce, spendableStroops, daysLeft };
  if (unknown === 0) return { ...known, basis: "sum", note: holder };
  const without = `${holder}; the monthly cost of ${unknown} of its rows is unknown`;
  if (stroopsPerMonth === 0) return { ...known, stroopsPerMonth: undefined, basis: "unknown", note: without };
  return { ...known, basis: "partial", note: `${without}, so it pays at least this and lasts at most this long` };
}
