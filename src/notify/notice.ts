import type { Args } from "../chain/xdr/value.js";

/** Something other than a match that an operator should hear about. */
export interface Notice {
  /** The same for the same happening, so that a repeat is not sent twice. */
  readonly id: string;
  /** Such as `worker.rejected`. */
  readonly type: string;
  readonly workerId?: string;
  readonly message: string;
  readonly data?: Args;
}

export type Notify = (notice: Notice) => Promise<void>;
