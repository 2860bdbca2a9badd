import type { Method, RpcEvent } from "../methods.js";
import type { EndpointSecrets } from "./endpoint-secrets.js";

const XDR_MEMBER = /^transactionData$|Xdr$/;

/** The XDR that a node writes by itself, where it can quote a request. */
const DIAGNOSTICS: Partial<Record<Method, string>> = {
  simulateTransaction: "events",
  sendTransaction: "diagnosticEventsXdr",
};

/** How a simulation's error begins decides what happens next, and a URL may share a word with it, such as `auth`. */
const ERROR_LEAD = /^(HostError: Error\([A-Za-z]+, (#\d+|[A-Za-z]+)\)|preflight queue full)/;

function scrubError(error: string, secrets: EndpointSecrets): string {
  const lead = ERROR_LEAD.exec(error)?.[0] ?? "";
  return secrets.outOfData(lead) + secrets.outOfMessage(error.slice(lead.length));
}

/**
 * Takes an endpoint's key out of a parsed answer, in place, before anything can store or show it. The lists that make
 * an answer large are not searched: but for an event's `contractId`, they hold only numbers, hashes and the ledger's XDR.
 */
export function scrubAnswer(method: Method, answer: Record<string, unknown>, secrets: EndpointSecrets): void {
  for (const [name, value] of Object.entries(answer)) {
    if (typeof value !== "string" || XDR_MEMBER.test(name)) continue;
    answer[name] = name === "error" ? scrubError(value, secrets) : secrets.outOfData(value);
  }
  const diagnostics = DIAGNOSTICS[method];
  if (diagnostics) answer[diagnostics] = (answer[diagnostics] as string[]).map((event) => secrets.outOfXdr(event));
  if (method === "getEvents") {
    for (const event of answer.events as RpcEvent[]) event.contractId = secrets.outOfData(event.contractId);
  }
}
