import { InputError } from "../../base/errors.js";
import { baseAccountAt } from "../../chain/ledger/envelope.js";
import type { OperationView } from "../../chain/ledger/views.js";
import { readOperationBody } from "../../chain/xdr/operations.generated.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { accountsInOperationBody } from "../../chain/xdr/skip.generated.js";
import { viewOf } from "../../chain/xdr/walk.js";
import { classicOperations, EVERY_FUNCTION, foldName, hostFunctions, operationNamed } from "../catalogs/classic.js";
import { ACCOUNT_KINDS, AddressIndex } from "../matching/address-index.js";
import { type EnvelopeMatches, matchEnvelopes } from "../matching/match-envelopes.js";
import { quoted, unknownName } from "../selecting/listed-names.js";
import { type ListKey, listKey } from "../selecting/selector-key.js";
import type { KindSelection, OccurrenceKind } from "./kind.js";

export interface OperationSelection extends KindSelection {
  /** The XDR OperationTypes. */
  readonly types: ReadonlySet<number>;
}

const NAMES = classicOperations.map(({ name }) => name);

/** A classic operation: any but InvokeHostFunction, which is reported as a call. */
export const operation: OccurrenceKind<"operation", ListKey<"operations">, OperationSelection> = {
  name: "operation",
  order: 2,
  keys: [listKey("operations", "--operation <name>", "a classic operation, such as Payment")],
  hasEnvelope: true,

  select({ operations = [] }, { isWhole, catalogs }) {
    const hasClassic = catalogs.has("classic");
    const plans = isWhole && hasClassic ? classicOperations : operations.map((name) => listed(name, hasClassic));
    return {
      isEmpty: plans.length === 0,
      types: new Set(plans.map(({ type }) => type)),
      names: plans.map(({ name }) => name),
      schemas: plans.map(({ name, params }) => ({ schema: name, params })),
      declared: NAMES,
      addressLetters: "G",
      canHave: ({ kind }) => ACCOUNT_KINDS.includes(kind),
      // No operation has a contract's address, so it is no reason to list one.
      whyNotOn: () => [],
    };
  },

  createMatcher(subscribed) {
    const index = new AddressIndex(subscribed, ACCOUNT_KINDS);
    const matchOperation = (view: OperationView, envelope: EnvelopeMatches<"operation">) => {
      const { bytes, bodyAt, sourceAt, type } = view;
      const accountsAt = [sourceAt];
      if (index.hasAccounts) accountsInOperationBody(viewOf(bytes), bodyAt, accountsAt);
      for (const group of index.forAccounts(bytes, accountsAt)) {
        if (!group.selection.types.has(type)) continue;
        envelope.offer(group, view, (format) => {
          const { name, args } = readOperationBody(new XdrReader(bytes, bodyAt, format));
          return { name, schema: name, address: baseAccountAt(bytes, sourceAt, format), args };
        });
      }
    };
    return {
      needs: { transactions: !index.isEmpty },
      match(slice, collector) {
        const places = index.placesIn(slice);
        if (places?.length === 0) return [];
        return matchEnvelopes(slice, collector, { kind: "operation", idSuffix: "-op" }, matchOperation, places);
      },
    };
  },
};

function listed(name: string, hasClassic: boolean) {
  const functionNames = [EVERY_FUNCTION, ...hostFunctions.map((plan) => plan.name)];
  const asFunction = functionNames.find((it) => foldName(it) === foldName(name));
  if (asFunction) {
    throw new InputError("undeclared_name", `${asFunction} is selected under functions, not under operations`);
  }
  if (!hasClassic) {
    const hint = "Operations come from the classic catalog: add it to the specs.";
    throw new InputError("undeclared_name", `The spec declares no operation ${quoted(name)}`, { hint });
  }
  const plan = operationNamed(name);
  if (!plan) throw unknownName("undeclared_name", "There is no operation", name.replaceAll("_", ""), NAMES);
  return plan;
}
