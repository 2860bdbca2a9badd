import { useId, useState } from "preact/hooks";
import { pathWith, post } from "../../../api/request.js";
import type { List, Submission, Window } from "../../../api/types.js";
import { useAction } from "../../../api/use-action.js";
import { useQuery } from "../../../api/use-query.js";
import { plural } from "../../../format/amount.js";
import { Field, submitting } from "../../../ui/field.js";
import { Id } from "../../../ui/id.js";
import { Failure } from "../../../ui/states.js";

interface Choice {
  readonly name: string;
  readonly effect: string;
  readonly order: { as: "settled" | "unsettled"; terms?: "present" | "original" };
}

const RISK = "It costs a fee. If someone has made that call already, it is made twice.";

const PRESENT: Choice = {
  name: "Fire on the present terms",
  effect: `Sends the call that the worker would make now. ${RISK}`,
  order: { as: "unsettled", terms: "present" },
};
const ORIGINAL: Choice = {
  name: "Fire on the original terms",
  effect: `Sends the call as it was before the edit, to the old contract with the old arguments. ${RISK}`,
  order: { as: "unsettled", terms: "original" },
};
const AGAIN: Choice = {
  name: "Fire: no call landed",
  effect: `Look in an explorer first. ${RISK}`,
  order: { as: "unsettled" },
};
const WHEN_DUE: Choice = {
  name: "Fire when due",
  effect: `Says that it was neither cancelled nor called, and gives it the worker's present terms. ${RISK}`,
  order: { as: "unsettled" },
};
const CLOSE: Choice = {
  name: "Close without a call",
  effect:
    "It is never fired, and this cannot be undone. Choose it if the call was made some other way or is not wanted.",
  order: { as: "settled" },
};

/** For each state in which a window can be resolved. */
export const CHOICES: Partial<Record<Window["state"], readonly Choice[]>> = {
  held: [PRESENT, ORIGINAL, CLOSE],
  unknown: [AGAIN, CLOSE],
  unbuildable: [PRESENT, CLOSE],
  pending: [WHEN_DUE, CLOSE],
  "given-up": [CLOSE],
  owed: [CLOSE],
};

/** Every hash under which a transaction of unknown fate may have landed. */
function Signed({ windowId }: { windowId: string }) {
  const { data } = useQuery<List<Submission>>(pathWith("submissions", { windowId }), 60_000);
  const hashes = data?.items.filter(({ status }) => status === "unknown").flatMap(({ hashes }) => hashes) ?? [];
  if (hashes.length === 0) return null;
  return (
    <p class="row">
      Look these transactions up:
      {hashes.map((hash) => (
        <Id key={hash} value={hash} />
      ))}
    </p>
  );
}

interface ResolveProps {
  workerId: string;
  /** As they were when the form was opened. The daemon refuses the order if one has changed its state since. */
  windowIds: readonly string[];
  state: Window["state"];
  onDone: (outcome: string) => void;
  onCancel: () => void;
}

export function ResolveForm({ workerId, windowIds, state, onDone, onCancel }: ResolveProps) {
  const group = useId();
  const [choice, setChoice] = useState<Choice>();
  const [by, setBy] = useState("");
  const [reason, setReason] = useState("");
  const action = useAction<void>();
  const subject = plural(windowIds.length, "window");
  async function resolve({ order }: Choice) {
    await post(`workers/${workerId}/resolve`, { windows: windowIds, state, ...order, by, reason });
    onDone(order.as === "settled" ? `Closed ${subject} without a call.` : `${subject} will be fired.`);
  }
  return (
    <form class="resolve" aria-label="Resolve" onSubmit={submitting(() => choice && action.run(() => resolve(choice)))}>
      {state === "unknown" && windowIds.map((windowId) => <Signed key={windowId} windowId={windowId} />)}
      <fieldset>
        <legend>What is to happen to {windowIds.length > 1 ? `each of these ${subject}` : "this window"}?</legend>
        <div class="choices">
          {CHOICES[state]?.map((one) => (
            <label key={one.name} class="choice">
              <input type="radio" name={group} required checked={one === choice} onChange={() => setChoice(one)} />
              <span>
                <span class="strong">{one.name}</span> <small class="muted">{one.effect}</small>
              </span>
            </label>
          ))}
        </div>
      </fieldset>
      <div class="inline-form">
        <Field label="Your name" required value={by} onChange={setBy} />
        <Field label="How you know" required value={reason} onChange={setReason} />
        <button type="submit" class="primary" aria-busy={action.busy}>
          {choice ? (choice.order.as === "settled" ? "Close" : "Fire") : "Resolve"} {subject}
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
      {action.error && <Failure error={action.error} />}
    </form>
  );
}
