import { useId, useState } from "preact/hooks";
import { pathWith, post } from "../../../api/request.js";
import type { List, Submission, Window } from "../../../api/types.js";
import { useQuery } from "../../../api/use-query.js";
import { plural } from "../../../format/amount.js";
import { Confirm } from "../../../ui/confirm.js";
import { Field } from "../../../ui/field.js";
import { Id } from "../../../ui/id.js";

interface Choice {
  readonly name: string;
  readonly effect: string;
  readonly order: { as: keyof typeof WORDS; terms?: "present" | "original" };
}

/** The button's verb, and what is said afterwards. */
const WORDS = {
  settled: { verb: "Close", outcome: (subject: string) => `Closed ${subject} as settled.` },
  dropped: { verb: "Drop", outcome: (subject: string) => `Dropped ${subject} without a call.` },
  unsettled: { verb: "Fire", outcome: (subject: string) => `${subject} will be fired.` },
};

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
  name: "Close: its call was made",
  effect: "It is not fired. If another window has taken the transaction that you name, that window is fired.",
  order: { as: "settled" },
};
const DROP: Choice = {
  name: "Drop: no call was made, and none is wanted",
  effect: "It is never fired, and this cannot be undone.",
  order: { as: "dropped" },
};

/** For each state in which a window can be resolved. */
export const CHOICES: Partial<Record<Window["state"], readonly Choice[]>> = {
  held: [PRESENT, ORIGINAL, CLOSE, DROP],
  unknown: [AGAIN, CLOSE, DROP],
  unbuildable: [PRESENT, CLOSE, DROP],
  pending: [WHEN_DUE, CLOSE, DROP],
  "given-up": [CLOSE, DROP],
  owed: [CLOSE, DROP],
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
  const [tx, setTx] = useState("");
  const subject = plural(windowIds.length, "window");
  const words = choice && WORDS[choice.order.as];
  const takesHash = choice === CLOSE && windowIds.length === 1;
  const order = { windows: windowIds, state, ...choice?.order, by, reason, tx: (takesHash && tx.trim()) || undefined };
  return (
    <Confirm
      name="Resolve"
      label={`${words?.verb ?? "Resolve"} ${subject}`}
      work={() => post(`workers/${workerId}/resolve`, order)}
      onDone={() => words && onDone(words.outcome(subject))}
      onCancel={onCancel}
    >
      {state === "unknown" && windowIds.map((windowId) => <Signed key={windowId} windowId={windowId} />)}
      <fieldset class="resolve">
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
        {takesHash && <Field label="Its transaction's hash, if known" kind="code" value={tx} onChange={setTx} />}
      </div>
    </Confirm>
  );
}
