import type { Sandbox } from "../../../src/sandbox/index.js";
import type { Evidence } from "../audit/terms.js";

/** What those who act in a run can see. */
export interface World extends Evidence {
  readonly sandbox: Sandbox;
  /** Reads the runners' store. That aims what they do; no call is judged by it. */
  readonly rows: (statement: string) => Promise<any[]>;
}

/** Something that takes several ledgers. It yields to wait for the next. */
export type Script = AsyncGenerator<void>;

export async function* ledgersPass(count: number): Script {
  for (let passed = 0; passed < count; passed++) yield;
}
