const STROOPS_PER_LUMEN = 10_000_000n;

/** Exactly. Neither a fee nor a balance is ever negative. */
export function inLumens(stroops: bigint | number): string {
  const [whole, rest] = [BigInt(stroops) / STROOPS_PER_LUMEN, BigInt(stroops) % STROOPS_PER_LUMEN];
  return `${formatCount(whole)}${`.${String(rest).padStart(7, "0")}`.replace(/\.?0+$/, "")}`;
}

export function formatLumens(stroops: bigint | number): string {
  return `${inLumens(stroops)} XLM`;
}

export function formatCount(count: number | bigint | undefined): string {
  return count?.toLocaleString("en-US") ?? "–";
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function total<Item>(items: readonly Item[], count: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + count(item), 0);
}

/** A balance to two places, rounded down so that it never promises more than there is. */
export function formatBalance(stroops: string): string {
  const exact = BigInt(stroops);
  return formatLumens(exact < STROOPS_PER_LUMEN ? exact : exact - (exact % (STROOPS_PER_LUMEN / 100n)));
}

/** A number that stands alone. It is not part of an id, the fraction of an amount, or a value to type into the config. */
const LONG_NUMBER = /(?<![\w.:/#-]|[Rr]aise \w+ to )[1-9]\d{4,}(?![\w/-]|[.:]\w)/g;

export function withGroupedNumbers(text: string): string {
  return text.replace(LONG_NUMBER, (digits) => formatCount(BigInt(digits)));
}
