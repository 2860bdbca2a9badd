// Loaded into the replicas with --import, to take a safeguard out and show that the checker notices.
import { randomInt } from "node:crypto";
import { pathToFileURL } from "node:url";

const built = (path) => import(new URL(`../dist/${path}`, pathToFileURL(process.argv[1])));
const { SqlClaimStore } = await built("store/workers/claim-store.js");
const { PresentTerms } = await built("workers/windows/present-terms.js");
const { Firing } = await built("workers/firing/firing.js");
const { claim, journal } = SqlClaimStore.prototype;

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
  // No window is held after an edit.
  hold: { difference: () => undefined },
  // One worker's windows wait until their grace has ended.
  promptness: {
    async claim(request) {
      const { workerId, deadlineLedger, graceLedgers } = request.window;
      const waits = workerId === "rush" && request.tip <= deadlineLedger + graceLedgers;
      return waits ? { kind: "lost" } : claim.call(this, request);
    },
  },
};

const safeguard = new URL(import.meta.url).search.slice(1);
Object.assign((safeguard === "hold" ? PresentTerms : SqlClaimStore).prototype, removals[safeguard]);
// A stale holder would also be stopped by its look at the ledgers since its claim, where the rival's call is.
if (safeguard === "fence") Firing.prototype.isCalledIn = async () => false;
