import type { Value } from "../../chain/xdr/value.js";
import type { Revision } from "../definition/revision.js";
import type { Cause, ViewValues } from "../triggers/trigger-kind.js";
import type { Timetable } from "../windows/timetable.js";
import type { OwedWindow } from "../windows/window.js";
import { MAX_STORED_LENGTH, valueFrom, valueText } from "./value-text.js";

/** A window that a read-only call opened. Nothing on the chain shows what that gave, so the window keeps it. */
export interface PolledWindow extends OwedWindow {
  readonly key?: string;
  /** Each as `valueText` gives it. A result is left out if it is long, or if the arguments do not read it. */
  readonly read?: { readonly item?: string; readonly result?: string };
}

function storedResult({ args = [], buildArgs }: Revision, result: Value | undefined): string | undefined {
  const mayBeRead = buildArgs !== undefined || /result/.test(JSON.stringify(args));
  const text = mayBeRead && result !== undefined ? valueText(result) : undefined;
  return text !== undefined && text.length <= MAX_STORED_LENGTH ? text : undefined;
}

export function polledWindow(timetable: Timetable, revision: Revision, cause: Cause): PolledWindow {
  const window = timetable.window(revision, cause);
  const { key, read: { item, result } = {} } = cause;
  if (window.problem !== undefined) return { ...window, key };
  const read = { item: item === undefined ? undefined : valueText(item), result: storedResult(revision, result) };
  // Under fire-once, the call for one item would settle the windows of all the others.
  if (key !== undefined) return { ...window, catchUp: "fire-all", key, read };
  return read.result === undefined ? window : { ...window, read };
}

/** What a window's arguments were built from, as far as it was stored. */
export function valuesOf({ read }: PolledWindow): ViewValues {
  return {
    ...(read?.item !== undefined && { item: valueFrom(read.item) }),
    ...(read?.result !== undefined && { result: valueFrom(read.result) }),
  };
}
