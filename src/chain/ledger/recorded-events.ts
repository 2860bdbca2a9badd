import type { EventView, LedgerSlice } from "./views.js";

/** A slice's events for a reader that needs no asset events, and so should not have any derived. */
export function recordedEventsOf(slice: LedgerSlice): readonly EventView[] {
  return slice.recordedEvents ?? slice.events;
}
