import { getOrAdd } from "../../base/get-or-add.js";
import { type CallTarget, targetKey } from "../../chain/ledger/calls/call-finder.js";
import { type Call, callKey } from "./settlement.js";
import type { OwedWindow } from "./window.js";

/** Windows by id, oldest first. */
type Line = Map<string, OwedWindow>;

export class Lines {
  readonly byKey = new Map<string, Line>();

  set(key: string, window: OwedWindow): void {
    getOrAdd(this.byKey, key, () => new Map()).set(window.windowId, window);
  }

  delete(key: string, { windowId }: OwedWindow): void {
    const line = this.byKey.get(key);
    if (line?.delete(windowId) && line.size === 0) this.byKey.delete(key);
  }

  get(key: string): Iterable<OwedWindow> {
    return this.byKey.get(key)?.values() ?? [];
  }
}

/** A worker's unsettled windows, oldest first, kept so that a ledger costs the same however many there are. */
export class Unsettled implements Iterable<OwedWindow> {
  private readonly all: Line = new Map();
  private readonly byCall = new Lines();
  private readonly byTarget = new Lines();

  constructor(windows: Iterable<OwedWindow> = []) {
    for (const window of windows) this.set(window);
  }

  get size(): number {
    return this.all.size;
  }

  [Symbol.iterator](): Iterator<OwedWindow> {
    return this.all.values();
  }

  get(windowId: string): OwedWindow | undefined {
    return this.all.get(windowId);
  }

  /** Adds a window as the newest, or replaces one in its place. */
  set(window: OwedWindow): void {
    this.all.set(window.windowId, window);
    this.byCall.set(callKey(window), window);
    this.byTarget.set(targetKey(window), window);
  }

  delete(window: OwedWindow): void {
    this.all.delete(window.windowId);
    this.byCall.delete(callKey(window), window);
    this.byTarget.delete(targetKey(window), window);
  }

  withCall(call: Call): Iterable<OwedWindow> {
    return this.byCall.get(callKey(call));
  }

  withTarget(target: CallTarget): Iterable<OwedWindow> {
    return this.byTarget.get(targetKey(target));
  }

  targets(): CallTarget[] {
    return [...this.byTarget.byKey.values()].flatMap((line) => line.values().next().value ?? []);
  }
}
