/** Steps past a found end at which to look again, in case it was only the edge of a hole. */
const BEYOND = [2, 3, 5, 17, 257];

/**
 * The last position that exists, going from one that does towards `limit`: by doubling strides, then by halving.
 * It takes about 2 log₂(distance) questions.
 */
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
    let stride = 1;
    for (; await existsAt(present + stride); stride *= 2) present += stride;
    for (stride /= 2; stride >= 1; stride /= 2) {
      if (await existsAt(present + stride)) present += stride;
    }
    const further = await Promise.all(BEYOND.map((steps) => existsAt(present + steps)));
    const jump = BEYOND[further.lastIndexOf(true)];
    if (jump === undefined) return start + direction * present;
    present += jump;
  }
}
