import { likelyMeant } from "../../base/nearest.js";
import { functionNameAt, INVOKE_HOST_FUNCTION, type Invocation, invocationOf } from "../../chain/ledger/calls/calls.js";
import { baseAccountAt } from "../../chain/ledger/envelope.js";
import type { LedgerSlice, OperationView } from "../../chain/ledger/views.js";
import { type AddressKind, baseAddress } from "../../chain/xdr/address.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { viewOf } from "../../chain/xdr/walk.js";
import { EVERY_FUNCTION, type HostFunctionPlan, hostFunctions } from "../catalogs/classic.js";
import { rawCallArgs, rawCallParams } from "../catalogs/raw.js";
import { ACCOUNT_KINDS, AddressIndex, type Subscribed } from "../matching/address-index.js";
import type { Collector } from "../matching/collector.js";
import { type EnvelopeMatches, matchEnvelopes, type Reading } from "../matching/match-envelopes.js";
import { NameIndex } from "../matching/name-index.js";
import { partiesOfCall } from "../parties.js";
import { checkListedNames, nearestNote, rawNames } from "../selecting/listed-names.js";
import { misreadBy } from "../selecting/misread.js";
import { SelectedPlans } from "../selecting/selected-plans.js";
import { type ListKey, listKey } from "../selecting/selector-key.js";
import { assetContractSpec } from "../specs/asset-spec.js";
import type { FunctionPlan, Spec } from "../specs/spec.js";
import type { KindSelection, Matcher, OccurrenceKind } from "./kind.js";

export interface CallSelection extends KindSelection {
  readonly calls: SelectedPlans<FunctionPlan>;
  readonly hostFunctions: readonly HostFunctionPlan[];
}

type Envelope = EnvelopeMatches<"function_call">;

const CALL_KINDS: readonly AddressKind[] = ["contract", "muxedContract", ...ACCOUNT_KINDS];

const namesOf = (plans: Iterable<{ readonly name: string }>) => Array.from(plans, ({ name }) => name);

/** An InvokeHostFunction operation: the call of a contract, or a host function such as an upload. */
export const call: OccurrenceKind<"function_call", ListKey<"functions">, CallSelection> = {
  name: "function_call",
  order: 1,
  keys: [listKey("functions", "--function <name>", "a contract function or a host function")],
  hasEnvelope: true,

  select({ functions = [] }, context) {
    const { all, supplied, ofAssets } = context.functions;
    const hasClassic = context.catalogs.has("classic");
    const listed = new Set(functions);
    const wantsEvery = hasClassic && listed.has(EVERY_FUNCTION);
    const isWanted = ({ name }: { name: string }) => context.isWhole || wantsEvery || listed.has(name);
    const calls = new SelectedPlans(context.functions, isWanted, wantsEvery ? "any" : rawNames(listed, context));
    const hosted = hasClassic ? hostFunctions.filter(isWanted) : [];
    const known = {
      declared: [...namesOf(all), ...(hasClassic ? [...namesOf(hostFunctions), EVERY_FUNCTION] : [])],
      meansSupplied: (name: string) => Boolean(likelyMeant(name, namesOf(supplied))),
    };
    return {
      calls,
      hostFunctions: hosted,
      isEmpty: calls.isEmpty && hosted.length === 0,
      names: calls.names && [...calls.names, ...namesOf(hosted)],
      schemas: [...calls.plans, ...hosted].map(({ name, params }) => ({ schema: name, params })),
      rawParams: calls.hasRaw ? rawCallParams : undefined,
      declared: namesOf([...all, ...ofAssets, ...hostFunctions]),
      addressLetters: (calls.isEmpty ? "" : "CW") + (hosted.length > 0 ? "G" : ""),
      doubts: checkListedNames("function", listed, known, context),
      canHave({ kind }, includeFailed) {
        // The network fails every call that is addressed to a W address.
        if (kind === "muxedContract" && !includeFailed) return false;
        return (calls.isEmpty ? ACCOUNT_KINDS : CALL_KINDS).includes(kind);
      },
      // A call of any name can be sent, and fail.
      whyNotOn: (spec, includeFailed) =>
        functions.map((name) => (includeFailed ? undefined : whyNoFunction(name, spec))),
      misread: misreadBy(calls, rawCallParams, ({ name }) => calls.rawNames.has(name)),
    };
  },

  createMatcher: (subscribed) => new CallMatcher(subscribed),
};

function whyNoFunction(name: string, spec: Spec): string | undefined {
  const names = namesOf("catalog" in spec ? assetContractSpec.functions : spec.functions);
  if (name === EVERY_FUNCTION || names.includes(name)) return undefined;
  return `there is no function ${name}${nearestNote(name, names)}`;
}

class CallMatcher implements Matcher<"function_call"> {
  readonly needs: { readonly transactions: boolean };
  private readonly calls: AddressIndex<CallSelection>;
  private readonly hostFunctions: AddressIndex<CallSelection>;
  private readonly names: NameIndex;

  constructor(subscribed: readonly Subscribed<CallSelection>[]) {
    const ofCalls = subscribed.filter(({ selection }) => !selection.calls.isEmpty);
    const ofHostFunctions = subscribed.filter(({ selection }) => selection.hostFunctions.length > 0);
    this.calls = new AddressIndex(ofCalls, CALL_KINDS);
    this.hostFunctions = new AddressIndex(ofHostFunctions, ACCOUNT_KINDS);
    this.names = new NameIndex([...this.calls.selections].flatMap(({ calls }) => calls.knownNames));
    this.needs = { transactions: !this.calls.isEmpty || !this.hostFunctions.isEmpty };
  }

  match(slice: LedgerSlice, collector: Collector) {
    if (!this.needs.transactions) return [];
    return matchEnvelopes(slice, collector, { kind: "function_call", idSuffix: "-call" }, (operation, envelope) => {
      const invocation = invocationOf(operation);
      if (invocation) this.matchCall(operation, invocation, envelope);
      else if (operation.type === INVOKE_HOST_FUNCTION) this.matchHostFunction(operation, envelope);
    });
  }

  private matchCall(operation: OperationView, invocation: Invocation, envelope: Envelope): void {
    const { bytes } = operation;
    const name = this.names.at(bytes, invocation.nameAt);
    let groups = this.calls.forCallee(bytes, invocation.addressAt);
    if (this.calls.hasAccounts) groups = this.calls.forParties(bytes, partiesOfCall(operation, invocation), groups);
    for (const group of groups) {
      const { calls } = group.selection;
      if (!calls.accepts(name)) continue;
      envelope.offer(group, operation, (format) => {
        const reading = readCall(calls, bytes, invocation, name, format);
        // Anyone can send any arguments, so only a call that succeeded shows that the contract has changed.
        if (reading?.schema || calls.supplied.size === 0 || envelope.failed) return reading;
        const contractId = new XdrReader(bytes, invocation.addressAt).address();
        const entry = calls.plansFor(contractId, name).find((plan) => calls.supplied.has(plan));
        const isRead = reading !== undefined;
        if (entry) envelope.collector.misfit(group, { id: envelope.idOf(operation), contractId, entry, isRead });
        return reading;
      });
    }
  }

  private matchHostFunction(operation: OperationView, envelope: Envelope): void {
    const { bytes, bodyAt, sourceAt } = operation;
    const type = viewOf(bytes).getInt32(bodyAt + 4);
    for (const group of this.hostFunctions.forAccounts(bytes, [sourceAt])) {
      const plan = group.selection.hostFunctions.find((it) => it.type === type);
      if (!plan) continue;
      envelope.offer(group, operation, (format) => {
        const args = plan.read(new XdrReader(bytes, bodyAt + 8, format));
        return { name: plan.name, schema: plan.name, address: baseAccountAt(bytes, sourceAt, format), args };
      });
    }
  }
}

/** `known` is the function's name, if some selection mentions it. */
function readCall(
  calls: SelectedPlans<FunctionPlan>,
  bytes: Buffer,
  { addressAt, nameAt, argsAt }: Invocation,
  known: string | undefined,
  format: AddressFormat,
): Reading | undefined {
  const callee = new XdrReader(bytes, addressAt).address();
  const address = format === "hex" ? new XdrReader(bytes, addressAt, format).address() : callee;
  for (const plan of calls.plansFor(baseAddress(callee), known)) {
    const args = plan.name === known ? plan.decode(bytes, argsAt, format) : undefined;
    if (args) return { name: plan.name, schema: plan.name, address, args };
  }
  if (!calls.acceptsRaw(known)) return undefined;
  const name = known ?? functionNameAt(bytes, nameAt);
  return { name, schema: null, address, args: rawCallArgs(bytes, argsAt, format) };
}
