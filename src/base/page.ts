export interface PageQuery {
  readonly limit: number;
  /** The `next` of the page before. */
  readonly before?: string | undefined;
}

/** Newest first. */
export interface Page<T> {
  readonly items: T[];
  readonly next?: string;
}
