/**
 * The key's value in a Map, a WeakMap or an LRUCache. A key that has none is given what `make` returns.
 *
 * @example
 * for (const row of rows) getOrAdd(byWorker, row.workerId, () => []).push(row);
 */
export function getOrAdd<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: NoInfer<Value>): unknown },
  key: Key,
  make: (key: Key) => NoInfer<Value>,
): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make(key);
  map.set(key, made);
  return made;
}
