import { call } from "./call.js";
import { event } from "./event.js";
import { operation } from "./operation.js";
import { payment } from "./payment.js";

/**
 * Every kind of occurrence. The selector's type, schema and checks, the flags of `scan` and `watch`, the API's
 * schemas and the decoder derive from this list, so a new kind is a file beside this one and an entry here.
 */
export const KINDS = [event, call, operation, payment] as const;

export const KIND_NAMES = KINDS.map(({ name }) => name);
