/**
 * Finds the items that make a joint attempt fail, by halving. Each is given with its own error.
 *
 * @param vet Is shown each failure, and ends the search by throwing.
 */
export async function culprits<Item>(
  items: readonly Item[],
  attempt: (some: readonly Item[]) => Promise<unknown>,
  vet?: (error: unknown) => Promise<void>,
): Promise<[Item, unknown][]> {
  const [first] = items;
  if (first === undefined) return [];
  try {
    await attempt(items);
    return [];
  } catch (error) {
    await vet?.(error);
    if (items.length === 1) return [[first, error]];
  }
  const half = Math.ceil(items.length / 2);
  const early = await culprits(items.slice(0, half), attempt, vet);
  return [...early, ...(await culprits(items.slice(half), attempt, vet))];
}
