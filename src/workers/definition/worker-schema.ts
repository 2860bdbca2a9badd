import { z } from "zod";
import { InputError } from "../../base/errors.js";
import type { ArgBuilder } from "../../submit/call-definition.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { assertImplementedTrigger, kindOf } from "../triggers/kinds.js";
import { leaderOf } from "./after.js";
import type { WorkerDefinition } from "./definition.js";
import { ledgerSchema, workerIdSchema } from "./field-schemas.js";
import { createRevision, hasTerms, type Revision, revisionProblem } from "./revision.js";
import { operatingFields, termFields } from "./worker-fields.js";

const publishedRevisionSchema = z.strictObject({
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  ...termFields,
  activeFrom: ledgerSchema,
  builderHash: z.string().optional(),
});

/** A worker in a config or an API body. With `revisions` it is the published form, which needs no RPC to verify. */
export const workerConfigSchema = z
  .strictObject({
    id: workerIdSchema.describe("Unique in the store, and tied to one network"),
    network: z.string().min(1).describe("The network to call on"),
    ...termFields,
    ...operatingFields,
    revisions: z
      .array(publishedRevisionSchema)
      .min(1)
      .max(10_000)
      .optional()
      .describe("The history of its terms, as `sidereal manifest` writes it"),
  })
  .superRefine((worker, context) => {
    if (context.issues.length > 0) return;
    const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
    const { needsCatchUp } = kindOf(worker.trigger);
    if (needsCatchUp && !worker.catchUp) refuse("catchUp", needsCatchUp);
    if ((worker.activeUntil ?? Infinity) < (worker.activeFrom ?? 0)) refuse("activeUntil", "is before activeFrom");
    if (leaderOf(worker) === worker.id) refuse("after", "names the worker itself");
    const inBoth = worker.giveUpErrors?.find((code) => worker.notDueErrors?.includes(code));
    if (inBoth !== undefined) refuse("giveUpErrors", `has ${inBoth}, and so has notDueErrors. Keep it in one of them`);
    const problem = worker.revisions && revisionProblem(worker.id, worker.revisions);
    if (problem) return refuse("revisions", problem);
    // Only the revisions are verified and fired, so what a reader sees first must not say anything else.
    const last = worker.revisions?.at(-1);
    if (
      last &&
      !hasTerms(createRevision(worker.id, last), { ...worker, spec: last.spec, builderHash: last.builderHash })
    )
      refuse("revisions", "end with other terms than the worker's own, so one of the two was edited");
  });

export type WorkerConfig = z.output<typeof workerConfigSchema>;

/** A checked worker. One from a program has `buildArgs`, and one from a config `args`. */
export type Worker = WorkerConfig & { readonly buildArgs?: ArgBuilder };

export type WorkerInput =
  z.input<typeof workerConfigSchema> | (WorkerDefinition & Partial<Pick<WorkerConfig, "role" | "notify">>);

const defaultedCatchUp = new WeakSet<object>();

/** Whether a worker has a `catchUp` of its author's choosing, and not the one that `parseWorker` filled in. */
export function hasChosenCatchUp(worker: { catchUp?: unknown }): boolean {
  return worker.catchUp !== undefined && !(worker.catchUp === "fire-once" && defaultedCatchUp.has(worker));
}

/** Checks a worker in either form, as far as can be done without the chain. */
export function parseWorker(input: WorkerInput): Worker {
  refuseSecrets(input, "The worker's definition");
  const { buildArgs, ...fields } = input as Partial<WorkerDefinition>;
  if (fields.trigger) assertImplementedTrigger(fields.trigger);
  const parsed = workerConfigSchema.safeParse(
    buildArgs ? { ...fields, catchUp: fields.catchUp ?? "fire-once" } : fields,
  );
  const refuse = (problem: string) => new InputError("invalid_worker", `Worker ${fields.id}: ${problem}`);
  if (!parsed.success) {
    throw refuse(parsed.error.issues.map(({ path, message }) => `${path.join(".")} ${message}`.trim()).join("; "));
  }
  if (buildArgs === undefined) return parsed.data;
  if (typeof buildArgs !== "function") throw refuse("buildArgs must be a function");
  if (parsed.data.args) throw refuse("give args or buildArgs, not both");
  refuseSecrets(String(buildArgs), "The worker's buildArgs");
  const worker = { ...parsed.data, buildArgs };
  if (!hasChosenCatchUp(input)) defaultedCatchUp.add(worker);
  return worker;
}

/** The revisions that a config gives by itself: those that it lists, or else one that starts at `activeFrom`. */
export function revisionsOf(worker: Worker, activeFrom = worker.activeFrom): Revision[] {
  if (worker.revisions) return worker.revisions.map((terms) => createRevision(worker.id, terms));
  if (activeFrom === undefined) {
    throw new InputError("invalid_worker", `Worker ${worker.id} has neither revisions nor activeFrom`, {
      hint: "Ask its operator for the output of `sidereal manifest`.",
    });
  }
  return [createRevision(worker.id, { ...worker, activeFrom })];
}

/** The published form of a worker: plain JSON that `workerConfigSchema` accepts. */
export function toManifest(
  worker: Pick<Worker, "id" | "network" | "notDueErrors" | "giveUpErrors" | "guards" | "after">,
  revisions: readonly Revision[],
): z.input<typeof workerConfigSchema> {
  const published = revisions.map(({ workerId: _workerId, buildArgs: _buildArgs, ...terms }) => terms);
  const latest = published.at(-1);
  if (!latest) throw new InputError("unknown_worker", `Worker ${worker.id} has not been registered`);
  const { hash: _hash, builderHash: _builderHash, spec: _spec, activeFrom: _activeFrom, ...terms } = latest;
  const { id, network, notDueErrors, giveUpErrors, guards, after } = worker;
  const forBackstops = { notDueErrors, giveUpErrors, guards, after };
  return JSON.parse(JSON.stringify({ id, network, role: "verify", ...terms, ...forBackstops, revisions: published }));
}
