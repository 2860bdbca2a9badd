import type { IncomingMessage } from "node:http";

export function isPreflight({ method, headers }: IncomingMessage): boolean {
  return method === "OPTIONS" && headers["access-control-request-method"] !== undefined;
}

/** stellar-rpc lets a page of any origin send any header, and says so by repeating what the browser asked for. */
export function corsHeaders(request: IncomingMessage): Record<string, string> {
  const { origin, "access-control-request-method": method, "access-control-request-headers": names } = request.headers;
  if (origin === undefined) return {};
  const allowed = { "access-control-allow-origin": origin, vary: "Origin" };
  if (!isPreflight(request)) return allowed;
  return {
    ...allowed,
    vary: "Origin, Access-Control-Request-Method, Access-Control-Request-Headers",
    ...(method && { "access-control-allow-methods": method }),
    ...(names && { "access-control-allow-headers": names }),
  };
}
