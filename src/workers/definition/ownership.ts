// Who may revise or end a stored worker, when daemons with different keys share the store.
import { InputError } from "../../base/errors.js";
import type { Amendment, WorkerRecord } from "../worker-store.js";
import { endedAt } from "./amend-revisions.js";
import type { Worker } from "./worker-schema.js";

export interface Authority {
  /** The account of this process's key, if it has one. */
  readonly operator: string | undefined;
  /** The operators whose daemons are running on the store. */
  readonly running: ReadonlySet<string>;
}

/** How a definition has reached this process. By default it is this process's own word, as its config file is. */
export interface Origin {
  /** It was found in the store, where any daemon's API may have put it. */
  readonly stored?: boolean;
  /** The chain has shown that its revisions are the operator's, so they replace whatever is stored. */
  readonly isAnchored?: boolean;
  /** It replaces a definition with `role: run` and this operator. */
  readonly wasRunBy?: string;
}

/** The operator for whom a process on this store fires the worker, if there is one. */
export function ownerOf(record: WorkerRecord | undefined): string | undefined {
  return record?.owned ? record.revisions.at(-1)?.operator : undefined;
}

/** A key may have been replaced or lost, so another can act for an operator that has no daemon running. */
export function mayActFor(owner: string, { operator, running }: Authority): boolean {
  return owner === operator || !running.has(owner);
}

export function notItsOperator(workerId: string, owner: string): InputError {
  const message = `Worker ${workerId}: on this store the id belongs to ${owner}, even once the worker has ended. A daemon with that key is running, and only that one can change it`;
  const hint = "Use that daemon, or another id. After a change of key, stop every daemon that has the old one.";
  return new InputError("not_operator", message, { hint });
}

export function onOtherNetwork({ id, network }: Pick<Worker, "id" | "network">, registeredOn: string): InputError {
  return new InputError("invalid_worker", `Worker ${id} is registered on the network ${registeredOn}`, {
    hint: `Give it a new id to run it on ${network}.`,
  });
}

/**
 * Whether a definition sets the stored worker's terms. If not, it is a copy, and follows those that the owner sets.
 * Throws for a definition that can be neither.
 */
export function setsTerms(
  worker: Worker,
  record: WorkerRecord | undefined,
  authority: Authority,
  origin: Origin = {},
): boolean {
  const owner = ownerOf(record);
  if (owner === undefined) return true;
  if (worker.role === "run" || origin.wasRunBy === owner) {
    if (mayActFor(owner, authority)) return true;
    throw notItsOperator(worker.id, owner);
  }
  if (worker.operator === owner) return false;
  if (owner === authority.operator && !origin.stored) return true;
  const message = `Worker ${worker.id}: its operator is ${worker.operator}, and this store has it as a worker of ${owner}`;
  throw new InputError("invalid_worker", message, { hint: "Name that operator, or give this worker another id." });
}

/** Ends a worker at a ledger, or at the last one that it has windows for. */
export function ending(workerId: string, ledger: number, operator: string | undefined): Amendment {
  return (stored, reached, running) => {
    if (!stored) throw new InputError("unknown_worker", `Worker ${workerId} has not been registered`);
    const owner = ownerOf(stored);
    if (owner !== undefined && !mayActFor(owner, { operator, running })) throw notItsOperator(workerId, owner);
    return { ...stored, revisions: endedAt(stored.revisions, Math.max(ledger, reached)) };
  };
}
