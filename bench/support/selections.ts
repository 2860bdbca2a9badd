import type { Occurrence } from "../../dist/decode/occurrence.js";

function transfersOf(asset: string, contractId: string) {
  return {
    name: `${asset} transfers`,
    contractId,
    flags: ["--spec", "stellar-asset", "--event", "transfer", "--address", contractId],
    wanted: ({ kind, name, address }: Occurrence) => kind === "event" && name === "transfer" && address === contractId,
  };
}

export const usdcTransfers = transfersOf("USDC", "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75");
export const xlmTransfers = transfersOf("XLM", "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA");
export const everything = { name: "Every event, call and operation", flags: [], wanted: () => true };

export const isPayment = ({ schema }: Occurrence) => schema === "Payment";

/** The account that is paid most often. */
export function busiestPayee(occurrences: readonly Occurrence[]): string {
  const counts = new Map<string, number>();
  for (const { args } of occurrences.filter(isPayment)) {
    const payee = args.destination as string;
    if (payee.startsWith("G")) counts.set(payee, (counts.get(payee) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]![0];
}
