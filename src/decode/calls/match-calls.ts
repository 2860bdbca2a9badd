import { type CallTrace, stands, type TracedCall, traceCalls } from "../../chain/ledger/calls/call-trace.js";
import { INVOKE_HOST_FUNCTION, type Invocation, invocationOf } from "../../chain/ledger/calls/calls.js";
import { type ContractRun, contractRunOf, indirectlyReachable } from "../../chain/ledger/calls/contract-run.js";
import { baseAccountAt } from "../../chain/ledger/envelope.js";
import type { LedgerSlice, OperationView, XdrPlace } from "../../chain/ledger/views.js";
import type { AddressKind } from "../../chain/xdr/address.js";
import { scValEnd } from "../../chain/xdr/scval.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { viewOf } from "../../chain/xdr/walk.js";
import type { HostFunctionPlan } from "../catalogs/classic.js";
import type { Matcher } from "../kinds/kind.js";
import { ACCOUNT_KINDS, AddressIndex, type Subscribed, type SubscriberGroup } from "../matching/address-index.js";
import type { Collector } from "../matching/collector.js";
import { type EnvelopeMatches, matchEnvelopes, type Reading } from "../matching/match-envelopes.js";
import { NameIndex } from "../matching/name-index.js";
import { partiesInArguments, partiesOfCall, sourceParty } from "../parties.js";
import type { UnseenCalls } from "../problems.js";
import type { SelectedPlans } from "../selecting/selected-plans.js";
import type { FunctionPlan } from "../specs/spec.js";
import { contractOf, type ErrorNamer } from "./error-names.js";
import { type EncodedCall, readCall, readHostFunction, signedCall, tracedCall } from "./read-call.js";
import { UnseenTransactions } from "./unseen-calls.js";

/** What one selection wants of calls. */
export interface SelectedCalls {
  readonly calls: SelectedPlans<FunctionPlan>;
  readonly hostFunctions: readonly HostFunctionPlan[];
  readonly hasNested: boolean;
  readonly nameError: ErrorNamer;
}

export const CALL_KINDS: readonly AddressKind[] = ["contract", "muxedContract", ...ACCOUNT_KINDS];

type Envelope = EnvelopeMatches<"function_call">;
type Group = SubscriberGroup<SelectedCalls>;

/** The InvokeHostFunction operation that is being matched. */
interface Place {
  readonly envelope: Envelope;
  readonly operation: OperationView;
  readonly unseen: UnseenTransactions;
}

/** A call on its way to the groups that may want it. */
interface Candidate extends Omit<Place, "unseen"> {
  readonly call: EncodedCall;
  /** The function's name, if some selection mentions it. */
  readonly name: string | undefined;
  readonly returned: () => XdrPlace | undefined;
  readonly nesting?: { readonly number: number; readonly depth: number; caller(format: AddressFormat): string };
}

export class CallMatcher implements Matcher<"function_call"> {
  readonly needs: { readonly transactions: boolean };
  private readonly calls: AddressIndex<SelectedCalls>;
  private readonly nested: AddressIndex<SelectedCalls>;
  private readonly hostFunctions: AddressIndex<SelectedCalls>;
  private readonly names: NameIndex;
  /** The subscriptions that want nested calls by account. No footprint shows which accounts a call is given. */
  private readonly byAccount: readonly string[];
  private readonly nestedWantsAnyName: boolean;
  private readonly wantsCheckAuth: boolean;

  constructor(subscribed: readonly Subscribed<SelectedCalls>[]) {
    const ofCalls = subscribed.filter(({ selection }) => !selection.calls.isEmpty);
    const ofNested = ofCalls.filter(({ selection }) => selection.hasNested);
    const ofHostFunctions = subscribed.filter(({ selection }) => selection.hostFunctions.length > 0);
    this.calls = new AddressIndex(ofCalls, CALL_KINDS);
    this.nested = new AddressIndex(ofNested, CALL_KINDS);
    this.hostFunctions = new AddressIndex(ofHostFunctions, ACCOUNT_KINDS);
    this.names = new NameIndex([...this.calls.selections].flatMap(({ calls }) => calls.knownNames));
    this.byAccount = ofNested.flatMap(({ addresses, subscriber }) =>
      addresses?.some(({ kind }) => ACCOUNT_KINDS.includes(kind)) ? subscriber.id : [],
    );
    this.nestedWantsAnyName = [...this.nested.selections].some(({ calls }) => !calls.names);
    this.wantsCheckAuth = [...this.nested.selections].some(({ calls }) => calls.accepts("__check_auth"));
    this.needs = { transactions: !this.calls.isEmpty || !this.hostFunctions.isEmpty };
  }

  match(slice: LedgerSlice, collector: Collector) {
    const places = this.placesIn(slice);
    if (places?.length === 0) return [];
    const unseen = new UnseenTransactions();
    const naming = { kind: "function_call", idSuffix: "-call" } as const;
    const visit = (operation: OperationView, envelope: Envelope) => {
      if (operation.type !== INVOKE_HOST_FUNCTION) return;
      const place = { envelope, operation, unseen };
      const invocation = invocationOf(operation);
      if (invocation) this.matchCall(place, invocation);
      else this.matchHostFunction(place);
      const run = this.nested.isEmpty ? undefined : contractRunOf(envelope.envelope);
      if (run?.operation.index === operation.index) this.matchNested(place, run);
    };
    const matches = matchEnvelopes(slice, collector, naming, visit, places);
    collector.problems.push(...unseen.problems());
    return matches;
  }

  /** One of these lies in each envelope that can match. The contract of a nested call is in its footprint. */
  private placesIn(slice: LedgerSlice): readonly number[] | undefined {
    // The accounts of nested calls are in no envelope, and a ledger without diagnostics must be told of.
    if (this.nested.hasAccounts) return undefined;
    const ofCalls = this.calls.placesIn(slice);
    const ofHostFunctions = ofCalls && this.hostFunctions.placesIn(slice);
    return ofHostFunctions && ofCalls.concat(ofHostFunctions);
  }

  private matchCall(place: Place, invocation: Invocation): void {
    const { envelope, operation } = place;
    const { bytes } = operation;
    const name = this.names.at(bytes, invocation.nameAt);
    let groups = this.calls.forCallee(bytes, invocation.addressAt);
    if (this.calls.hasAccounts) groups = this.calls.forParties(bytes, partiesOfCall(operation, invocation), groups);
    groups = groups.filter(({ selection }) => selection.calls.accepts(name));
    if (groups.length === 0) return;
    const returned = returnValueOf(envelope, operation);
    const candidate = { envelope, operation, call: signedCall(operation, invocation), name, returned };
    for (const group of groups) offer(group, candidate);
    noteUnknownError(place, groups);
  }

  private matchHostFunction(place: Place): void {
    const { envelope, operation } = place;
    const { bytes, bodyAt, sourceAt } = operation;
    const type = viewOf(bytes).getInt32(bodyAt + 4);
    const returned = returnValueOf(envelope, operation);
    const offered: Group[] = [];
    for (const group of this.hostFunctions.forAccounts(bytes, [sourceAt])) {
      const { hostFunctions, nameError } = group.selection;
      const plan = hostFunctions.find((it) => it.type === type);
      if (!plan) continue;
      envelope.offer(group, operation, (format) => readHostFunction(plan, operation, returned(), format), {
        nameError,
      });
      offered.push(group);
    }
    noteUnknownError(place, offered);
  }

  /** Only a contract in the footprint can run, so most transactions are passed over without being hashed. */
  private matchNested(place: Place, run: ContractRun): void {
    const { envelope } = place;
    const { operation, callee } = run;
    const reachable = indirectlyReachable(run);
    const groupsAt = (at: number) => this.nested.forContract(operation.bytes, at);
    const mayBeWanted = (at: number) => this.nested.hasAccounts || groupsAt(at).length > 0;
    // A contract cannot be re-entered, except to authorize its own call.
    const mayCheckItself = this.wantsCheckAuth && callee !== undefined && mayBeWanted(callee.contractAt);
    const mayReach = reachable.some(mayBeWanted);
    if (!(mayReach || mayCheckItself) || envelope.failed) return;

    let trace: CallTrace;
    try {
      trace = traceCalls(envelope.envelope.transaction);
    } catch (error) {
      envelope.collector.undecodable(`${envelope.idOf(operation)}-1`, error);
      return;
    }
    // A deployment has no call of its own, so its constructor is the first nested one.
    const calls = callee ? trace.calls.filter(({ depth }) => depth > 0) : trace.calls;
    for (const [index, call] of calls.entries()) {
      if (!stands(call)) continue;
      try {
        this.matchTraced(call, index + 1, run, envelope);
      } catch (error) {
        envelope.collector.undecodable(`${envelope.idOf(operation)}-${index + 1}`, error);
      }
    }

    const hasUnknownEnd = calls.some(({ returned, hasFailed }) => !returned && !hasFailed);
    if (!mayReach || (trace.isComplete && !hasUnknownEnd)) return;
    const byContract = [...new Set(reachable.flatMap(groupsAt))].flatMap(({ subscribers }) => subscribers);
    const selectedBy = byContract.map(({ id }) => id).concat(this.byAccount);
    noteUnseen(place, trace.isRecorded ? "incomplete" : "not-recorded", selectedBy);
  }

  private matchTraced(
    traced: TracedCall,
    number: number,
    { operation, callee }: ContractRun,
    envelope: Envelope,
  ): void {
    const { bytes, contractAt, parent } = traced;
    const name = this.names.at(bytes, traced.call.nameAt);
    if (name === undefined && !this.nestedWantsAnyName) return;
    let groups = this.nested.forContract(bytes, contractAt);
    if (groups.length === 0 && !this.nested.hasAccounts) return;
    const call = tracedCall(traced);
    if (this.nested.hasAccounts) {
      groups = this.nested.forParties(bytes, partiesInArguments(bytes, call.readings[0]), groups);
      if (!parent) groups = this.nested.forParties(operation.bytes, [sourceParty(operation)], groups);
    }
    const caller = (format: AddressFormat) =>
      parent ? contractOf(parent, format) : baseAccountAt(operation.bytes, operation.sourceAt, format);
    const nesting = { number, depth: traced.depth + (callee ? 0 : 1), caller };
    const candidate = { envelope, operation, call, name, returned: () => traced.returned, nesting };
    for (const group of groups) if (group.selection.calls.accepts(name)) offer(group, candidate);
  }
}

function offer(group: Group, { envelope, operation, call, name, returned, nesting }: Candidate): void {
  const { calls, nameError } = group.selection;
  const idSuffix = nesting ? `-${nesting.number}` : "";
  const read = (format: AddressFormat): Reading | undefined => {
    const reading = readCall(calls, call, name, returned, format);
    // Anyone can send any arguments, so only a call that succeeded shows that the contract has changed.
    if (!reading?.schema && calls.supplied.size > 0 && !envelope.failed) {
      const contractId = call.address("strkey");
      const entry = calls.plansFor(contractId, name).find((plan) => calls.supplied.has(plan));
      const id = envelope.idOf(operation) + idSuffix;
      if (entry) envelope.collector.misfit(group, { id, contractId, entry, isRead: reading !== undefined });
    }
    return reading && nesting ? { ...reading, caller: nesting.caller(format), depth: nesting.depth } : reading;
  };
  envelope.offer(group, operation, read, { idSuffix, nameError });
}

/** Finds an operation's result when it is first asked for. One that cannot be read does not cost the call its match. */
function returnValueOf(envelope: Envelope, operation: OperationView): () => XdrPlace | undefined {
  let found: { readonly place: XdrPlace | undefined } | undefined;
  const find = () => {
    try {
      const place = envelope.failed ? undefined : envelope.envelope.transaction.returnValue;
      if (place) scValEnd(place.bytes, place.at);
      return place;
    } catch (error) {
      envelope.collector.undecodable(`${envelope.idOf(operation)}-result`, error);
      return undefined;
    }
  };
  return () => {
    found ??= { place: find() };
    return found.place;
  };
}

/** Without diagnostic events a failure is only `trapped`, and a filter on its error would pass over it in silence. */
function noteUnknownError(place: Place, groups: readonly Group[]): void {
  const selectedBy: string[] = [];
  for (const { subscribers } of groups) {
    for (const { id, where, includeFailed } of subscribers) {
      if (includeFailed && where && "readsError" in where && where.readsError) selectedBy.push(id);
    }
  }
  const cause = selectedBy.length > 0 ? place.envelope.error?.unexplained : undefined;
  if (cause) noteUnseen(place, cause, selectedBy);
}

function noteUnseen(
  { envelope, operation, unseen }: Place,
  cause: UnseenCalls["cause"],
  selectedBy: readonly string[],
): void {
  unseen.add(cause, { id: envelope.idOf(operation), hash: envelope.envelope.transaction.hash }, selectedBy);
}
