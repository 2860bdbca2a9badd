import { traceCalls } from "../../chain/ledger/calls/call-trace.js";
import { addressAt } from "../../chain/xdr/address.js";
import { XdrError } from "../../chain/xdr/walk.js";

/**
 * The contract that raised the code which ended a simulation, or undefined if its events do not tell. The code alone
 * cannot: a target may catch another contract's #7, carry on, and later refuse with a #7 of its own.
 */
export function raiserOf(code: number, events: readonly string[] = []): string | undefined {
  const diagnostics = events.map((encoded) => ({ bytes: Buffer.from(encoded, "base64"), at: 0 }));
  try {
    const trace = traceCalls({ diagnostics });
    // Only stellar-core adds the event that `trace.error` comes from, so a simulation may lack it.
    const error = trace.error ?? trace.calls[0]?.error;
    const frame = error?.type === "contract" && error.code === code ? error.raisedIn : undefined;
    return frame && addressAt("contract", frame.bytes, frame.contractAt);
  } catch (error) {
    if (error instanceof XdrError) return undefined;
    throw error;
  }
}
