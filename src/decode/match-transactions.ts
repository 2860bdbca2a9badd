import { functionNameAt, INVOKE_HOST_FUNCTION, type Invocation, invocationOf } from "../chain/ledger/calls/calls.js";
import { baseAccountAt } from "../chain/ledger/envelope.js";
import { toid } from "../chain/ledger/ids.js";
import type { EnvelopeView, LedgerSlice, OperationView } from "../chain/ledger/views.js";
import { baseAddress } from "../chain/xdr/address.js";
import { readOperationBody } from "../chain/xdr/operations.generated.js";
import { XdrReader } from "../chain/xdr/reader.js";
import { accountsInOperationBody } from "../chain/xdr/skip.generated.js";
import type { AddressFormat, Args } from "../chain/xdr/value.js";
import { viewOf } from "../chain/xdr/walk.js";
import { rawCallArgs } from "./catalogs/raw.js";
import type { Delivery } from "./delivery.js";
import type { Occurrence } from "./occurrence.js";
import { partiesOfCall } from "./parties.js";
import type { Group, Routes } from "./routes.js";
import type { Selection } from "./selection.js";
import type { Match } from "./subscription.js";
import type { Vocabulary } from "./vocabulary.js";

export interface TransactionIndex {
  readonly calls: Routes;
  readonly hostFunctions: Routes;
  readonly operations: Routes;
  readonly vocabulary: Vocabulary;
}

type Reading = { name: string; schema: string | null; address: string; args: Args } | undefined;

function readCall(
  { calls }: Selection,
  bytes: Buffer,
  call: Invocation,
  known: string | undefined,
  format: AddressFormat,
): Reading {
  const callee = new XdrReader(bytes, call.addressAt).address();
  const address = format === "hex" ? new XdrReader(bytes, call.addressAt, format).address() : callee;
  for (const plan of calls.plansFor(baseAddress(callee), known)) {
    const args = plan.name === known ? plan.decode(bytes, call.argsAt, format) : undefined;
    if (args) return { name: plan.name, schema: plan.name, address, args };
  }
  if (!calls.acceptsRaw(known)) return undefined;
  const name = known ?? functionNameAt(bytes, call.nameAt);
  return { name, schema: null, address, args: rawCallArgs(bytes, call.argsAt, format) };
}

/** The matches of one envelope. It is hashed, to find its result, only once an address and a name have matched. */
class EnvelopeMatches {
  readonly calls: Match[] = [];
  readonly operations: Match[] = [];
  private readonly tx: Partial<Record<AddressFormat, Occurrence["tx"]>> = {};

  constructor(
    readonly envelope: EnvelopeView,
    private readonly index: TransactionIndex,
    private readonly block: Occurrence["block"],
    private readonly delivery: Delivery,
  ) {
    for (const operation of envelope.operations) {
      const call = invocationOf(operation);
      if (call) this.matchCall(operation, call);
      else if (operation.type === INVOKE_HOST_FUNCTION) this.matchHostFunction(operation);
      else this.matchOperation(operation);
    }
  }

  private matchCall(operation: OperationView, call: Invocation): void {
    const { bytes } = operation;
    const name = this.index.vocabulary.at(bytes, call.nameAt);
    const { calls: routes } = this.index;
    let groups = routes.forCallee(bytes, call.addressAt);
    if (routes.hasAccounts) groups = routes.withParties(groups, bytes, partiesOfCall(operation, call));
    for (const group of groups) {
      if (!group.selection.calls.accepts(name)) continue;
      this.offer(group, operation, (format) => {
        const reading = readCall(group.selection, bytes, call, name, format);
        if (!reading?.schema && group.selection.supplied.size > 0)
          this.noteMisfit(group, operation, call, name, reading);
        return reading;
      });
    }
  }

  /** Anyone can send any arguments, so only a call that succeeded shows that the contract has changed. */
  private noteMisfit(
    group: Group,
    operation: OperationView,
    call: Invocation,
    name: string | undefined,
    reading: Reading,
  ): void {
    if (this.envelope.transaction.status === "FAILED") return;
    const { calls, supplied } = group.selection;
    const contractId = new XdrReader(operation.bytes, call.addressAt).address();
    const entry = calls.plansFor(contractId, name).find((plan) => supplied.has(plan));
    if (entry) this.delivery.misfit(group, { id: this.idOf(operation), contractId, entry, isRead: Boolean(reading) });
  }

  private idOf({ type, index }: OperationView): string {
    const position = toid(this.block.number, this.envelope.transaction.order, index);
    return `${position}${type === INVOKE_HOST_FUNCTION ? "-call" : "-op"}`;
  }

  private matchHostFunction(operation: OperationView): void {
    const { bytes, bodyAt, sourceAt } = operation;
    for (const group of this.index.hostFunctions.forAccounts(bytes, [sourceAt])) {
      const plan = group.selection.hostFunctions.get(viewOf(bytes).getInt32(bodyAt + 4));
      if (!plan) continue;
      this.offer(group, operation, (format) => {
        const args = plan.read(new XdrReader(bytes, bodyAt + 8, format));
        return { name: plan.name, schema: plan.name, address: baseAccountAt(bytes, sourceAt, format), args };
      });
    }
  }

  private matchOperation(operation: OperationView): void {
    const { bytes, bodyAt, sourceAt, type } = operation;
    const accountsAt = [sourceAt];
    if (this.index.operations.hasAccounts) accountsInOperationBody(viewOf(bytes), bodyAt, accountsAt);
    for (const group of this.index.operations.forAccounts(bytes, accountsAt)) {
      if (!group.selection.operations.has(type)) continue;
      this.offer(group, operation, (format) => {
        const { name, args } = readOperationBody(new XdrReader(bytes, bodyAt, format));
        return { name, schema: name, address: baseAccountAt(bytes, sourceAt, format), args };
      });
    }
  }

  private offer(group: Group, operation: OperationView, read: (format: AddressFormat) => Reading): void {
    const { status } = this.envelope.transaction;
    const isCall = operation.type === INVOKE_HOST_FUNCTION;
    const complete = (format: AddressFormat): Occurrence | undefined => {
      const reading = read(format);
      if (!reading) return undefined;
      const { name, schema, address, args } = reading;
      const kind = isCall ? "function_call" : "operation";
      return { id: this.idOf(operation), kind, name, schema, address, args, block: this.block, tx: this.txIn(format) };
    };
    try {
      this.delivery.offer(group, status === "FAILED", complete, isCall ? this.calls : this.operations);
    } catch (error) {
      this.delivery.undecodable(this.idOf(operation), error);
    }
  }

  private txIn(format: AddressFormat): Occurrence["tx"] {
    const known = this.tx[format];
    if (known) return known;
    const { bytes, sourceAt, feeSourceAt, memo, transaction } = this.envelope;
    const source = baseAccountAt(bytes, sourceAt, format);
    const feeSource = feeSourceAt === sourceAt ? source : baseAccountAt(bytes, feeSourceAt, format);
    const tx = { hash: transaction.hash, status: transaction.status, source, feeSource, memo };
    this.tx[format] = tx;
    return tx;
  }
}

function envelopesOf(slice: LedgerSlice, delivery: Delivery): readonly EnvelopeView[] {
  if (slice.envelopes) return slice.envelopes;
  return slice.transactions.flatMap((transaction) => {
    try {
      return transaction.envelope;
    } catch (error) {
      delivery.undecodable(`${toid(slice.sequence, transaction.order, 0)}-tx`, error);
      return [];
    }
  });
}

/** The matching calls of a slice, then its matching operations, each in apply order. */
export function matchTransactions(
  slice: LedgerSlice,
  index: TransactionIndex,
  block: Occurrence["block"],
  delivery: Delivery,
): Match[] {
  const matched = envelopesOf(slice, delivery)
    .map((envelope) => new EnvelopeMatches(envelope, index, block, delivery))
    .filter(({ calls, operations }) => calls.length + operations.length > 0)
    .sort((a, b) => a.envelope.transaction.order - b.envelope.transaction.order);
  const matches: Match[] = [];
  for (const { calls } of matched) for (const match of calls) matches.push(match);
  for (const { operations } of matched) for (const match of operations) matches.push(match);
  return matches;
}
