import { createHmac, scrypt } from "node:crypto";
import { promisify } from "node:util";

const FINGERPRINT_BYTES = 16;

/** Stands for a sink's settings, which are never stored from a file. A slow hash keeps a secret from being guessed. */
export async function sinkFingerprint(sink: string, settings: string, holdsSecret = true): Promise<string> {
  const bytes = holdsSecret
    ? ((await promisify(scrypt)(settings, sink, FINGERPRINT_BYTES)) as Buffer)
    : createHmac("sha256", sink).update(settings).digest();
  return bytes.toString("hex", 0, FINGERPRINT_BYTES);
}
