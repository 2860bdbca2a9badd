const KEY_SIZE = 32;
/** Below 8 bytes, Node finds each place of the first one with memchr, which is its quickest search. */
const PROBE_SIZE = 7;

/** A part of the key that starts with a byte that is rare in XDR: no padding, text, small number or minus one. */
function probeOf(payload: Buffer): Buffer {
  const rare = payload.subarray(0, KEY_SIZE - PROBE_SIZE).findIndex((byte) => byte > 0x80 && byte < 0xff);
  return rare < 0 ? payload.subarray(0, KEY_SIZE) : payload.subarray(rare, rare + PROBE_SIZE);
}

/** Gives true only if the key that a payload starts with is nowhere in `bytes`. Each is searched for once. */
export function keySearch(bytes: Buffer): (payload: Buffer) => boolean {
  const known = new Map<Buffer, boolean>();
  return (payload) => {
    const isAbsent = known.get(payload) ?? !bytes.includes(probeOf(payload));
    known.set(payload, isAbsent);
    return isAbsent;
  };
}
