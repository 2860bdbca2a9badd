import { createHash } from "node:crypto";

/** Numbers that depend only on the seed and the stream's name, so that one stream's draws do not shift another's. */
export class Random {
  private drawn = 0;

  constructor(
    private readonly seed: number,
    private readonly stream: string,
  ) {}

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    const digest = createHash("sha256")
      .update(`${this.seed}:${this.stream}:${this.drawn++}`)
      .digest();
    return least + (digest.readUIntBE(0, 6) % (most - least + 1));
  }

  percent(odds: number): boolean {
    return this.between(1, 100) <= odds;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
