import { post, put } from "../../api/request.js";
import type { AddressList, ListEdited } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";
import { formatCount } from "../../format/amount.js";
import { Field, TextArea } from "../../ui/field.js";
import { Failure, Success } from "../../ui/states.js";
import type { Editing } from "./draft.js";
import { addressesIn } from "./pasted.js";

/** The draft's `list` while one is being made. No id can look like it. */
export const NEW_LIST = "+";

export const countOf = (size: number) => `${formatCount(size)} ${size === 1 ? "address" : "addresses"}`;

/** Makes a list, or changes the chosen one. Either happens at once, since other monitors may share it. */
export function ListFields({ draft, change, bind, onChanged }: Editing & { onChanged: () => void }) {
  const action = useAction<string>();
  const isNew = draft.list === NEW_LIST;
  const addresses = addressesIn(draft.listed);
  const run = (work: () => Promise<string>) => () => action.run(() => work().finally(onChanged));

  async function create() {
    const path = `lists/${encodeURIComponent(draft.newList.trim())}`;
    const { id, size } = await put<AddressList>(path, { addresses }, { "if-none-match": "*" });
    change({ list: id, newList: "", listed: "" });
    return `The list ${id} has ${countOf(size)}.`;
  }

  async function edit(how: "add" | "remove") {
    const { added, removed, size } = await post<ListEdited>(`lists/${draft.list}`, { [how]: addresses });
    change({ listed: "" });
    return `${how === "add" ? `Added ${added}` : `Removed ${removed}`}. The list has ${countOf(size)}.`;
  }

  const press = (label: string, work: () => Promise<string>, isReady: boolean) => (
    <button type="button" aria-busy={action.busy} aria-disabled={!isReady} onClick={isReady ? run(work) : undefined}>
      {label}
    </button>
  );
  return (
    <div class="panel">
      {isNew && <Field label="List id" kind="code" placeholder="customers" {...bind("newList")} />}
      <TextArea
        label={isNew ? "Its addresses" : "Addresses to add or remove"}
        hint="One a line, up to 10,000 at a time. A change counts at once, for every monitor that uses the list."
        {...bind("listed")}
      />
      <div class="row">
        {isNew && press("Create the list", create, draft.newList.trim() !== "")}
        {!isNew && press("Add to the list", () => edit("add"), addresses.length > 0)}
        {!isNew && press("Remove from the list", () => edit("remove"), addresses.length > 0)}
      </div>
      {action.error && <Failure error={action.error} />}
      {action.result && <Success>{action.result}</Success>}
    </div>
  );
}
