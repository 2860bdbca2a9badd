/**
 * Finds the items that make a joint attempt fail, by halving. Each is given with its own error.
 *
 * @param onFailure Is shown each failure, and ends the search by throwing.
 */
export async function findFailing<Item>(
  items: readonly Item[],
  attempt: (some: readonly Item[]) => Promise<unknown>,
  onFailure?: (error: unknown) => Promise<void>,
): Promise<[Item, unknown][]> {
  const [first] = items;
  if (first === undefined) return [];
  try {
    await attempt(items);
    return [];
  } catch (error) {
    await onFailure?.(error);
    if (items.length === 1) return [[first, error]];
  }
  const half = Math.ceil(items.length / 2);
  const early = await findFailing(items.slice(0, half), attempt, onFailure);
  return [...early, ...(await findFailing(items.slice(half), attempt, onFailure))];
}
