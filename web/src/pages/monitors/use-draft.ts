import { useState } from "preact/hooks";
import type { Tagged } from "../../api/request.js";
import { SECRET_KEY } from "../../format/text.js";
import { changedKeys, type Definition, type Draft, draftOf, type Editing, EMPTY, patched } from "./draft.js";

interface Work {
  readonly draft: Draft;
  /** The version that is being edited. */
  readonly base?: Tagged<Definition>;
}

function restore(name: string): Work | undefined {
  try {
    const kept: Work | null = JSON.parse(sessionStorage.getItem(name) ?? "null");
    return kept ? { ...kept, draft: { ...EMPTY, ...kept.draft } } : undefined;
  } catch {
    return undefined;
  }
}

function keep(name: string, work: Work | undefined): void {
  try {
    sessionStorage.removeItem(name);
    const text = JSON.stringify(work);
    if (text && !SECRET_KEY.test(text)) sessionStorage.setItem(name, text);
  } catch {
    // Storage is off or full. The form still works, but does not outlast a reload.
  }
}

/** The form's input, which the tab keeps over a reload or a visit to another page until it is saved or dropped. */
export function useDraft(network: string, stored?: Tagged<Definition>) {
  const name = `sidereal.monitor:${stored ? String(stored.body.id) : ""}`;
  const fresh: Work = { draft: stored ? draftOf(stored.body) : { ...EMPTY, network }, base: stored };
  const [work, setWork] = useState(() => restore(name) ?? fresh);
  const isTouched = ({ draft, base }: Work) => changedKeys(base ? draftOf(base.body) : fresh.draft, draft).length > 0;
  const update = (next: (last: Work) => Work) =>
    setWork((last) => {
      const made = next(last);
      keep(name, isTouched(made) ? made : undefined);
      return made;
    });
  const change: Editing["change"] = (fields) => update((last) => ({ ...last, draft: { ...last.draft, ...fields } }));
  const bind: Editing["bind"] = (key) => ({ value: work.draft[key], onChange: (value) => change({ [key]: value }) });
  return {
    ...work,
    change,
    bind,
    isTouched: isTouched(work),
    drop: () => update(() => fresh),
    /** Carries what was changed here over to a newer version. */
    rebase: (newer: Tagged<Definition>) =>
      update(({ draft, base }) => ({
        base: newer,
        draft: patched(draftOf(newer.body), draftOf(base?.body ?? {}), draft),
      })),
  };
}
