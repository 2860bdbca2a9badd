// What a call is charged beside its rent. Simulation's fee is no guide to that: it allows for a far larger envelope than
// is sent, so a small call that is simulated at 12,600 stroops is charged 3,200. The rules are soroban-env-host's.
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { XdrReader } from "../../chain/xdr/reader.js";
import { askNodes } from "../../submit/fate/ask-nodes.js";
import { BASE_FEE_STROOPS } from "../../submit/fees/fees.js";
import { readOrSkip } from "../../submit/read-or-skip.js";
import { buildTransaction, type Call, callOperation, envelopeOf } from "../../submit/sending/envelopes.js";
import type { Simulated } from "../../submit/simulation/simulate.js";
import { declaredIn } from "./footprint.js";
import { type RentSettings, readSettings } from "./rent-settings.js";

const SettingId = { compute: 1, history: 3, events: 4, bandwidth: 5 };
const SIGNATURE_BYTES = 72;
/** History is charged for the transaction's result too, at this size. */
const RESULT_BYTES = 300;
const CONTRACT_EVENT = 1;

/** In stroops. */
export interface WorkRates {
  readonly per10kInstructions: number;
  readonly historyKb: number;
  readonly eventsKb: number;
  readonly bandwidthKb: number;
}

export async function readWorkRates(client: SorobanRpcClient): Promise<WorkRates> {
  const { setting } = await readSettings(client, Object.values(SettingId), "fees");
  /** Each rate comes after its setting's limits. */
  const rate = (id: number, limitBytes: number) => {
    const reader = setting(id);
    reader.take(limitBytes);
    return Number(reader.int64());
  };
  return {
    per10kInstructions: rate(SettingId.compute, 16),
    historyKb: rate(SettingId.history, 0),
    eventsKb: rate(SettingId.events, 4),
    bandwidthKb: rate(SettingId.bandwidth, 8),
  };
}

/** The size of the ContractEvent in a DiagnosticEvent, if it is one that is published and so paid for. */
function publishedBytes(reader: XdrReader): number {
  const isInSuccessfulCall = reader.bool();
  reader.expect(0, "ExtensionPoint");
  // The contract's id.
  if (reader.bool()) reader.take(32);
  return isInSuccessfulCall && reader.int32() === CONTRACT_EVENT ? reader.bytes.length - 4 : 0;
}

/** Simulates the call once more, for its events. */
export async function workFee(
  client: SorobanRpcClient,
  call: Call & { source: string },
  { transactionData, result }: Simulated,
  rates: WorkRates & RentSettings,
): Promise<number> {
  const { source } = call;
  const parts = {
    source,
    sequence: 1n,
    fee: BASE_FEE_STROOPS,
    maxLedger: 0,
    operations: [callOperation(source, call)],
  };
  const unsigned = envelopeOf(buildTransaction(parts), []);
  const { answer } = await askNodes(client, { transaction: unsigned }, {});
  const eventBytes = answer.events.reduce(
    (sum, event) => sum + (readOrSkip(event, publishedBytes) ?? 0),
    result.length,
  );
  const size = Buffer.byteLength(unsigned, "base64") + Buffer.byteLength(transactionData, "base64") + SIGNATURE_BYTES;
  const { instructions, readEntries, writeEntries, readBytes, writeBytes } = declaredIn(transactionData);
  const perKb = (bytes: number, rate: number) => Math.ceil((bytes * rate) / 1024);
  return (
    Math.ceil((instructions * rates.per10kInstructions) / 10_000) +
    readEntries * rates.readEntry +
    writeEntries * rates.writeEntry +
    perKb(readBytes, rates.readKb) +
    perKb(writeBytes, rates.writeKb) +
    perKb(size + RESULT_BYTES, rates.historyKb) +
    perKb(size, rates.bandwidthKb) +
    perKb(eventBytes, rates.eventsKb)
  );
}
