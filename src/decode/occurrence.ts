import type { OccurrenceOf } from "./kinds/record.js";
import type { KIND_NAMES } from "./kinds/table.js";

/** One decoded thing, such as an event, a contract call or an operation. */
export type Occurrence = OccurrenceOf<(typeof KIND_NAMES)[number]>;
