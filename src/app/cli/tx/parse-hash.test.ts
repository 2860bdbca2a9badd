import { expect, test } from "vitest";
import { parseHash } from "./parse-hash.js";

const HASH = "7126bac8109ef59c8655efc836cec155e6baf10062b3c8f697a8af6abdead42d";

test.each([
  HASH.toUpperCase(),
  `0x${HASH}`,
  ` 0X${HASH}\r\n`,
  `https://stellar.expert/explorer/public/tx/${HASH}#270982337247932417`,
  `stellar.expert/explorer/public/tx/${HASH}/`,
  `https://horizon.stellar.org/transactions/${HASH}/operations?limit=200`,
  `https://mail.example/open?to=https%3A%2F%2Fstellarchain.io%2Ftransactions%2F${HASH}&label=${HASH}`,
])("%j is that hash", (text) => expect(parseHash(text)).toBe(HASH));

test.each([
  ["", "it has 0 digits"],
  [HASH.slice(1), "it has 63 digits"],
  [`${HASH}0`, "it has 65 digits"],
  [`${HASH.slice(1)}g`, "characters other than"],
  [`https://stellar.expert/explorer/public/tx/${HASH}0`, "holds none"],
  ["./ledgers", "holds none"],
  [`https://example.org/${HASH}/${"ab".repeat(32)}`, "more than one"],
])("%j is refused", (text, reason) => expect(() => parseHash(text)).toThrow(reason));
