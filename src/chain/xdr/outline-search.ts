import { Mark } from "./marks.js";
import { type Outline, placesOfWord } from "./outline.js";

/** Finds keys in a LedgerCloseMeta that has been outlined, and the parts that they lie in. */
export class OutlineSearch {
  /** Each kind of occurrence asks about the same addresses. */
  private readonly known = new Map<number, number[]>();

  constructor(
    private readonly bytes: Buffer,
    private readonly outline: Outline,
  ) {}

  placesOf(payload: Buffer, limit: number): readonly number[] | undefined {
    // Keys lie on whole words, and one word of a key is rare enough. People choose keys by their ends.
    const word = payload.readInt32LE(16);
    const places = this.known.get(word) ?? placesOfWord(this.bytes, this.outline, word, limit);
    if (places) this.known.set(word, places);
    return places;
  }

  /** Where the last marked part before each place starts. No mark lies inside an envelope or an event. */
  protected startsBefore(places: readonly number[]): Set<number> {
    const { marks } = this.outline;
    const starts = new Set<number>();
    for (const place of places) {
      let [low, high] = [0, marks.length / 2];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (marks[2 * middle + 1]! <= place) low = middle;
        else high = middle;
      }
      // A fee's ContractEvent follows its stage.
      starts.add(marks[2 * low + 1]! + (marks[2 * low] === Mark.feeEvent ? 4 : 0));
    }
    return starts;
  }
}
