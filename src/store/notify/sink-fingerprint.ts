import { scrypt } from "node:crypto";
import { promisify } from "node:util";

const FINGERPRINT_BYTES = 16;

/** The config file's secrets are never stored. The hash is a slow one, since a password can be among them. */
export async function sinkFingerprint(sink: string, settings: string): Promise<string> {
  const bytes = (await promisify(scrypt)(settings, sink, FINGERPRINT_BYTES)) as Buffer;
  return bytes.toString("hex");
}
