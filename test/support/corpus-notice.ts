import { corpusPath, hasCorpus } from "./corpus.js";

/** Runs once after the tests, so that what was skipped is explained beside the count. */
export function teardown() {
  if (hasCorpus) return;
  console.log(`The tests on real ledgers were skipped: there is no corpus at ${corpusPath()} (set SIDEREAL_CORPUS).`);
}
