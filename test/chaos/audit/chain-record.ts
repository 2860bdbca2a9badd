import { Address, FeeBumpTransaction, scValToNative, TransactionBuilder, xdr } from "@stellar/stellar-sdk";

/** Where something happened. `order` is its transaction's place in the ledger. */
export interface Place {
  ledger: number;
  order: number;
}

/** A call of the target that took effect, at any depth. */
export interface Call extends Place {
  hash: string;
  /** The source of its operation. */
  by: string;
  name: string;
  args: string[];
  routed: boolean;
  /** Its envelope's upper bound, from which follows the last ledger that its signer knew of. */
  maxLedger?: number;
}

/** Any other event of a contract. `name` and `subject` are its first two topics, and `by` is as in a call. */
export interface ChainEvent extends Place {
  id: string;
  hash: string;
  by: string;
  contract: string;
  name: unknown;
  subject: unknown;
  data: unknown;
}

/** What the checker knows of the chain. It is read with the Stellar SDK, and with nothing of Sidereal's. */
export interface ChainRecord {
  ledgers: { sequence: number; closeTime: number }[];
  /** Failed ones too. `fee` is what the envelope offered, and `by` the source of its operation. */
  transactions: { ledger: number; hash: string; by: string; fee: number }[];
  /** From the target's own events, which are undone with a call. Sidereal goes by envelopes and diagnostics. */
  calls: Call[];
  /** Successful transactions in which a router made calls and then undid them. */
  rollbacks: Place[];
  events: ChainEvent[];
  /** What was written to data entries named `sidereal`. */
  anchors: { ledger: number; transaction: string; by: string; hash: string }[];
  payments: { ledger: number; id: string; hash: string; stroops: bigint }[];
}

export function emptyRecord(): ChainRecord {
  return { ledgers: [], transactions: [], calls: [], rollbacks: [], events: [], anchors: [], payments: [] };
}

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

/** SEP-35, with transactions counted from 1 and operations from 0. */
function toid(ledger: number, transaction: number, operation: number): string {
  return String((BigInt(ledger) << 32n) + BigInt((transaction + 1) * 4096 + operation)).padStart(19, "0");
}

function envelopesOf(phase): xdr.TransactionEnvelope[] {
  if (Array.isArray(phase.value)) return phase.value.flatMap((component) => component.value.txs);
  return phase.value.executionStages.flat(2);
}

/** Adds one ledger's LedgerCloseMeta. */
export function recordLedger(record: ChainRecord, bytes: Uint8Array, networkPassphrase: string): void {
  const { ledgerHeader, txSet, txProcessing } = xdr.LedgerCloseMeta.fromXdr(bytes).value as any;
  const ledger = ledgerHeader.header.ledgerSeq;
  record.ledgers.push({ sequence: ledger, closeTime: Number(ledgerHeader.header.scpValue.closeTime) });
  const envelopes = new Map<string, any>();
  for (const envelope of txSet.value.phases.flatMap(envelopesOf)) {
    const transaction = TransactionBuilder.fromXdr(envelope, networkPassphrase);
    envelopes.set(hex(transaction.hash()), transaction);
  }

  for (const [index, { result, txApplyProcessing }] of txProcessing.entries()) {
    const hash = hex(result.transactionHash.value);
    const outer = envelopes.get(hash);
    const { source, operations, ledgerBounds } = outer instanceof FeeBumpTransaction ? outer.innerTransaction : outer;
    const by = operations[0].source ?? source;
    record.transactions.push({ ledger, hash, by, fee: Number(outer.fee) });
    if (!result.result.result.type.endsWith("Success")) continue;

    for (const [place, operation] of operations.entries()) {
      const id = toid(ledger, index, place);
      if (operation.type === "payment") {
        const stroops = BigInt(operation.amount.replace(".", ""));
        record.payments.push({ ledger, id: `${id}-op`, hash, stroops });
      }
      if (operation.type === "manageData" && operation.name === "sidereal") {
        record.anchors.push({ ledger, transaction: hash, by, hash: hex(operation.value) });
      }
      if (operation.type !== "invokeHostFunction") continue;
      const { contractAddress, functionName, args } = operation.func.value;
      const invoked = Address.fromScAddress(contractAddress).toString();
      const at = { ledger, order: index };
      const steps = functionName.toString() === "route" ? scValToNative(args[0]) : [];
      if (steps.some(([, name]) => name === "route")) record.rollbacks.push(at);
      for (const [position, { contractId, body }] of txApplyProcessing.value.operations[place].events.entries()) {
        const contract = Address.contract(contractId.value).toString();
        const [data, name, subject] = [body.value.data, ...body.value.topics].map(scValToNative);
        if (name === "called") {
          const routed = contract !== invoked;
          record.calls.push({
            ...at,
            hash,
            by,
            name: data[0],
            args: data.slice(1),
            routed,
            maxLedger: ledgerBounds?.maxLedger,
          });
        } else {
          const eventId = `${id}-${String(position).padStart(10, "0")}`;
          record.events.push({ ...at, id: eventId, hash, by, contract, name, subject, data });
        }
      }
    }
  }
}
