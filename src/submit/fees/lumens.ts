const STROOPS_PER_LUMEN = 10_000_000n;

/** Exactly, and without trailing zeros: "12.5 XLM". */
export function inLumens(stroops: bigint): string {
  const size = stroops < 0n ? -stroops : stroops;
  const fraction = `.${String(size % STROOPS_PER_LUMEN).padStart(7, "0")}`.replace(/\.?0+$/, "");
  return `${stroops < 0n ? "-" : ""}${size / STROOPS_PER_LUMEN}${fraction} XLM`;
}
