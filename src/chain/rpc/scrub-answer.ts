import type { EndpointSecrets } from "./endpoint-secrets.js";
import type { Method } from "./methods.js";

/** The members that hold XDR. They are nearly all of a large answer, and the ledger's own bytes must not change. */
const XDR_MEMBER = /^(xdr|topic|value|key|auth|transactionData)$|Xdr$/;

/** The XDR that a node writes by itself, where it can quote a request. */
const DIAGNOSTICS: Partial<Record<Method, string>> = {
  simulateTransaction: "events",
  sendTransaction: "diagnosticEventsXdr",
};

/** How a simulation's error begins decides what happens next, and a URL may share a word with it, such as `auth`. */
const ERROR_LEAD = /^(HostError: Error\([A-Za-z]+, (#\d+|[A-Za-z]+)\)|preflight queue full)/;

type Members = Record<string, unknown>;

function scrubError(error: string, secrets: EndpointSecrets): string {
  const lead = ERROR_LEAD.exec(error)?.[0] ?? "";
  return secrets.outOfData(lead) + secrets.outOfMessage(error.slice(lead.length));
}

function scrubText(members: Members, secrets: EndpointSecrets): void {
  for (const name of Object.keys(members)) {
    const value = members[name];
    if (XDR_MEMBER.test(name)) continue;
    if (typeof value === "string")
      members[name] = name === "error" ? scrubError(value, secrets) : secrets.outOfData(value);
    else if (typeof value === "object" && value !== null) scrubText(value as Members, secrets);
  }
}

/** Takes an endpoint's key out of a parsed answer, in place, before anything can store or show it. */
export function scrubAnswer(method: Method, answer: Members, secrets: EndpointSecrets): void {
  const name = DIAGNOSTICS[method];
  if (name) answer[name] = (answer[name] as string[]).map((event) => secrets.outOfXdr(event));
  scrubText(answer, secrets);
}
