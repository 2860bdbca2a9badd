import { useState } from "preact/hooks";
import { Field, submitting } from "../../ui/field.js";
import { Failure } from "../../ui/states.js";
import { isNarrow, linkTo, type Search, searchFor, type Typed, typedFor } from "./search.js";

export function SearchForm({ search }: { search: Search }) {
  const [typed, setTyped] = useState(() => typedFor(search));
  const [mistake, setMistake] = useState<Error>();
  const { monitor } = search;
  const bound = (name: keyof Typed) => ({
    value: typed[name],
    onChange: (value: string) => setTyped((before) => ({ ...before, [name]: value })),
  });

  function submit() {
    try {
      location.hash = linkTo({ monitor, ...searchFor(typed) });
      setMistake(undefined);
    } catch (error) {
      if (error instanceof Error) setMistake(error);
    }
  }

  return (
    <form class="card" role="search" onSubmit={submitting(submit)}>
      <div class="match-search">
        <Field label="Address, transaction or ledger" kind="code" {...bound("sought")} />
        <Field label="From" placeholder="Ledger or UTC time" {...bound("from")} />
        <Field label="To" placeholder="2026-06-19 08:30" {...bound("to")} />
        <div class="row">
          <button type="submit" class="primary">
            Search
          </button>
          {isNarrow(search) && (
            <a class="button" href={linkTo({ monitor })}>
              Clear
            </a>
          )}
        </div>
      </div>
      {mistake && <Failure error={mistake} />}
    </form>
  );
}
