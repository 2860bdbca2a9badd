import type { ChainRecord } from "./chain-record.js";

/** A `fire-all` worker, in the few words that the checker needs. */
export interface Job {
  id: string;
  /** `tick` takes no argument, `bump` and `draw` a subject, and `pay` a subject and a label. */
  calls: "tick" | "bump" | "draw" | "pay";
  /** The window's id, the worker's id with its event's number, or the worker's id alone, which all its windows share. */
  subject?: "window" | "event" | "worker";
  /** The argument that edits change. */
  label?: string;
  /** Due whenever Unix time is a multiple of this. */
  seconds?: number;
  cron?: boolean;
  /** Due at each of the source's events with this name whose number divides by `every`. */
  topic?: string;
  every?: number;
  bound: number;
  grace: number;
}

/** A job as it stood from one ledger on. */
export interface Edition extends Job {
  from: number;
  /** The chain's tip when the edit was first seen in the store. What is signed on a later ledger is signed after it. */
  knownAt: number;
}

/** A person's word on a held window, given while the chain's tip was `at` or later. */
export interface Decision {
  windowId: string;
  choice: "present" | "original" | "drop";
  at: number;
}

/** What the runners were asked to do. */
export interface Terms {
  /** The first ledger that workers answer for, and the last if there is one. */
  from: number;
  until?: number;
  /** The contracts that emit the triggers' events, and that the workers call. */
  source: string;
  target: string;
  operator: string;
  backstop: string;
  validForLedgers: number;
  /** By hash, the last ledger that a transaction's sender knew of. After a slow signature, its bound does not tell. */
  signedAt?: Map<string, number>;
  /** By worker, oldest first. */
  editions: Map<string, Edition[]>;
  decisions: Decision[];
}

/** All that a checker goes by. */
export interface Evidence {
  chain: ChainRecord;
  terms: Terms;
}

export interface Finding {
  kind: string;
  detail: string;
}
