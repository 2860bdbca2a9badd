export const DIRECTIONS = ["in", "out", "both"] as const;

export interface SelectedPayments {
  readonly direction: (typeof DIRECTIONS)[number];
  /** As they were listed: by name, or by a token's id. */
  readonly assets: readonly string[] | undefined;
  /** Contract ids; undefined for every token. */
  readonly tokens: ReadonlySet<string> | undefined;
  readonly networkPassphrase: string;
}
