// The JSON forms of the API's answers, for `import type`.
export type * from "./alerts.js";
export type * from "./concerns.js";
export type * from "./controls.js";
export type * from "./envelope.js";
export type * from "./lists.js";
export type * from "./networks.js";
export type * from "./resources.js";
export type * from "./scores.js";
export type * from "./status.js";
export type * from "./windows.js";
export type * from "./workers.js";
