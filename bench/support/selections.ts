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

/** All that concerns an account which is paid in one ledger of the cycle, and is in no other. */
export function rarePayee(occurrences: readonly Occurrence[]) {
  const texts = occurrences.map((occurrence) => ({
    ledger: occurrence.block.number,
    text: JSON.stringify(occurrence),
  }));
  const ledgersWith = (account: string) =>
    new Set(texts.filter(({ text }) => text.includes(account)).map(({ ledger }) => ledger));
  const payees = occurrences.filter(isPayment).map(({ args }) => args.destination as string);
  const account = payees.find((payee) => payee.startsWith("G") && ledgersWith(payee).size === 1)!;
  return {
    name: "An address that one ledger in 15 holds",
    flags: ["--address", account],
    wanted: ({ address, args }: Occurrence) => JSON.stringify([address, args]).includes(`"${account}"`),
  };
}
