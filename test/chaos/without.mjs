// Loaded into the replicas with --import, to take a safeguard out and show that the checker notices.
import { randomInt } from "node:crypto";
import { pathToFileURL } from "node:url";

const { SqlClaimStore } = await import(new URL("../dist/store/claim-store.js", pathToFileURL(process.argv[1])));
const claims = SqlClaimStore.prototype;
const { journal } = claims;

const removals = {
  // Whoever asks for a window gets it.
  claim: {
    async claim({ sourceAccounts, tip, ...request }) {
      const sourceAccount = sourceAccounts[randomInt(sourceAccounts.length)];
      return { kind: "won", claim: { ...request, id: randomInt(2 ** 40), sourceAccount }, minLedger: tip };
    },
    journal: async () => "journalled",
  },
  // A replica whose claim has run out may still send.
  fence: {
    async journal(...args) {
      const answer = await journal.apply(this, args);
      return answer === "lost" ? "journalled" : answer;
    },
  },
};

Object.assign(claims, removals[new URL(import.meta.url).search.slice(1)]);
