/** Steps past a found end at which to look again, in case it was only the edge of a hole. */
const BEYOND = [2, 3, 5, 17, 257];

/**
 * For how many steps, up to `most`, something goes on holding that holds at step 0: by doubling strides, then by
 * halving. It takes about 2 log₂(steps) questions.
 */
export async function lengthOfRun(most: number, holdsAt: (steps: number) => Promise<boolean>): Promise<number> {
  let inside = 0;
  let outside: number | undefined;
  while ((outside ?? most + 1) - inside > 1) {
    const steps = outside === undefined ? Math.min(most, 2 * inside + 1) : Math.floor((inside + outside) / 2);
    if (await holdsAt(steps)) inside = steps;
    else outside = steps;
  }
  return inside;
}

/** The last position that exists, going from one that does towards `limit`, and over small holes. */
export async function findEnd(
  start: number,
  limit: number,
  exists: (position: number) => Promise<boolean>,
): Promise<number> {
  const direction = Math.sign(limit - start);
  const room = Math.abs(limit - start);
  const existsAt = async (steps: number) => steps <= room && (await exists(start + direction * steps));
  let present = 0;
  for (;;) {
    present += await lengthOfRun(Infinity, (steps) => existsAt(present + steps));
    const further = await Promise.all(BEYOND.map((steps) => existsAt(present + steps)));
    const jump = BEYOND[further.lastIndexOf(true)];
    if (jump === undefined) return start + direction * present;
    present += jump;
  }
}
