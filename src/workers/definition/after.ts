/** The worker that goes first. With `require: "success"`, its call must have landed. */
export type After = string | { worker: string; require: "success" };

/** The id of the worker that goes first, in either form of `after`. */
export function leaderOf({ after }: { after?: After }): string | undefined {
  return typeof after === "string" ? after : after?.worker;
}
