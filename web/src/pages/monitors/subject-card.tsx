import type { AddressList, List, Status } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { clip } from "../../format/text.js";
import { Choices, OneOf } from "../../ui/choices.js";
import { Field, Select, submitting } from "../../ui/field.js";
import { Card } from "../../ui/layout.js";
import { Failure } from "../../ui/states.js";
import { AddressField, LinkNote } from "./address-field.js";
import type { Editing } from "./draft.js";
import { countOf, ListFields, NEW_LIST } from "./list-fields.js";
import { wordsIn } from "./pasted.js";
import type { Lookup } from "./use-lookup.js";

const LISTS_MS = 60_000;

const SUBJECTS = {
  contract: ["A contract", "Its events, and the calls to it"],
  payments: ["Payments", "Each time value reaches someone"],
  read: ["A value", "A balance, a call, storage or a TTL"],
} as const;

const READS = {
  balance: "A balance",
  functionName: "What a view call returns",
  key: "A value in a contract's storage",
  ttl: "The ledgers left until a contract expires",
};

const DIRECTIONS = { both: "To or from them", in: "To them", out: "From them" };

interface SubjectProps extends Editing {
  networks: Status["networks"];
  lookup: Lookup;
}

function ContractId(props: SubjectProps) {
  const { draft, networks, lookup } = props;
  const network = networks.find(({ id }) => id === draft.network);
  return (
    <>
      <form class="inline-form" onSubmit={submitting(() => draft.contract.trim() && lookup.look())}>
        <AddressField {...props} name="contract" label="Contract id" placeholder="C…, or its link in an explorer" />
        <button type="submit" aria-busy={lookup.busy}>
          Look up
        </button>
      </form>
      <LinkNote text={draft.contract} network={network} />
      {lookup.busy && (
        <p class="hint muted" role="status">
          Waiting for the RPC of {draft.network}…
        </p>
      )}
      {lookup.error && <Failure error={lookup.error} />}
    </>
  );
}

/** One name can stand for several schemas, as `transfer` does. */
function EventFields({ draft, change, bind, lookup: { contract } }: SubjectProps) {
  const declared = contract?.events ?? [];
  const chosen = wordsIn(draft.events);
  const paramsOf = (event: string) =>
    declared.flatMap(({ name, params }) => (name === event ? params.map((param) => param.name) : []));
  const options = new Map(declared.map(({ name }) => [name, [...new Set(paramsOf(name))].join(", ")]));
  for (const name of chosen) if (!options.has(name)) options.set(name, "This contract does not declare it");
  const functions = contract?.functions.map(({ name }) => name).join(", ");
  return (
    <>
      {declared.length > 0 ? (
        <Choices
          legend="Declared events"
          options={options}
          chosen={chosen}
          onChange={(names) => change({ events: names.join(", ") })}
        />
      ) : (
        <Field label="Event names" kind="code" hint="Their first topics, with commas between." {...bind("events")} />
      )}
      <Field
        label="Function names"
        kind="code"
        hint={`With no event and no function named, all of them match. ${functions ? `It has ${clip(functions, 400)}.` : ""}`}
        {...bind("functions")}
      />
    </>
  );
}

function PaymentFields(props: SubjectProps) {
  const { draft, bind, networks } = props;
  return (
    <>
      {!draft.list && (
        <>
          <AddressField
            {...props}
            name="parties"
            label="Accounts or contracts"
            placeholder="G…, M…, C… or links. Empty: anyone's"
          />
          <LinkNote text={draft.parties} network={networks.find(({ id }) => id === draft.network)} />
        </>
      )}
      <div class="fields">
        <Select label="Direction" options={Object.keys(DIRECTIONS)} names={DIRECTIONS} {...bind("direction")} />
        <Field
          label="Assets"
          kind="code"
          placeholder="Any"
          hint="native, CODE:ISSUER or a token's id, with commas between."
          {...bind("assets")}
        />
      </div>
    </>
  );
}

function ReadFields(props: SubjectProps) {
  const { draft, bind, networks, lookup } = props;
  if (draft.read === "balance") {
    return (
      <>
        <div class="fields">
          <AddressField {...props} name="holder" label="Whose balance" placeholder="G…, C… or a link" />
          <Field label="Asset" kind="code" placeholder="native" hint="native or CODE:ISSUER." {...bind("asset")} />
        </div>
        <LinkNote text={draft.holder} network={networks.find(({ id }) => id === draft.network)} />
      </>
    );
  }
  const called = lookup.contract?.functions.find(({ name }) => name === draft.functionName.trim());
  const takes = called && (called.params.map(({ name, type }) => `${name} (${type})`).join(", ") || "none");
  const functions = lookup.contract?.functions.map(({ name }) => name).join(", ");
  return (
    <>
      <ContractId {...props} />
      {draft.read === "functionName" && (
        <div class="fields">
          <Field
            label="Function"
            kind="code"
            hint={functions && `It has ${clip(functions, 400)}.`}
            {...bind("functionName")}
          />
          <Field
            label="Arguments"
            kind="code"
            placeholder='["G…", 7]'
            hint={`A list in JSON. ${takes ? `It takes ${clip(takes, 300)}.` : ""}`}
            {...bind("args")}
          />
        </div>
      )}
      {draft.read === "key" && (
        <Field label="Storage key" kind="code" hint="A word, or a value in JSON." {...bind("key")} />
      )}
    </>
  );
}

export function SubjectCard(props: SubjectProps) {
  const { draft, bind, networks } = props;
  const lists = useQuery<List<AddressList>>("lists", LISTS_MS);
  const sources: Record<string, string> = {
    ...(draft.list && { [draft.list]: `The list ${draft.list}` }),
    ...Object.fromEntries((lists.data?.items ?? []).map(({ id, size }) => [id, `The list ${id} (${countOf(size)})`])),
    [NEW_LIST]: "A new list…",
  };
  const isRead = draft.watch === "read";
  return (
    <Card title="What to watch">
      <OneOf legend="Kind" options={SUBJECTS} {...bind("watch")} />
      <div class="fields">
        <Select
          label="Network"
          options={[...new Set([...networks.map(({ id }) => id), draft.network])]}
          {...bind("network")}
        />
        {isRead ? (
          <Select label="What to read" options={Object.keys(READS)} names={READS} {...bind("read")} />
        ) : (
          <Select label="Addresses" any="Typed here" options={Object.keys(sources)} names={sources} {...bind("list")} />
        )}
      </div>
      {!isRead && draft.list && <ListFields {...props} onChanged={lists.refresh} />}
      {draft.watch === "contract" && !draft.list && <ContractId {...props} />}
      {draft.watch === "contract" && <EventFields {...props} />}
      {draft.watch === "payments" && <PaymentFields {...props} />}
      {isRead && <ReadFields {...props} />}
    </Card>
  );
}
