export interface Backoff {
  readonly first: number;
  readonly most: number;
}

/** The pause after that many failures in a row: `first` after one, then twice as long each time, up to `most`. */
export function backoff({ first, most }: Backoff, failures: number): number {
  return Math.min(most, first * 2 ** (failures - 1));
}
