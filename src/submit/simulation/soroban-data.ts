import { SiderealError } from "../../base/errors.js";

/**
 * A SorobanTransactionData ends with three 32-bit counts (instructions, bytes read, bytes written) and a 64-bit
 * resource fee. Counting from the end leaves the footprint unread, so its keys may be of any protocol.
 */
const FROM_END = { instructions: 20, resourceFee: 8 };
/** With no extension and an empty footprint. */
const LEAST_SIZE = 32;

function bytesOf(transactionData: string): Buffer {
  const bytes = Buffer.from(transactionData, "base64");
  if (bytes.length >= LEAST_SIZE && bytes.length % 4 === 0) return bytes;
  throw new SiderealError("malformed_simulation", "The node's simulation has malformed transaction data", {
    retryable: true,
  });
}

export function declaredInstructions(transactionData: string): number {
  const bytes = bytesOf(transactionData);
  return bytes.readUInt32BE(bytes.length - FROM_END.instructions);
}

/** Takes and gives base64. */
export function withInstructions(transactionData: string, instructions: number): string {
  const bytes = bytesOf(transactionData);
  bytes.writeUInt32BE(instructions, bytes.length - FROM_END.instructions);
  return bytes.toString("base64");
}

/** The bytes that go into the transaction. */
export function withResourceFee(transactionData: string, stroops: number): Buffer {
  const bytes = bytesOf(transactionData);
  bytes.writeBigInt64BE(BigInt(stroops), bytes.length - FROM_END.resourceFee);
  return bytes;
}
