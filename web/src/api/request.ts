import { token } from "./token.js";
import type { ApiError } from "./types.js";

const TIMEOUT_MS = { read: 10_000, write: 60_000 };

export class RequestError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function toRequestError(error: unknown): RequestError {
  return error instanceof RequestError ? error : new RequestError("unreachable", "The daemon does not answer.");
}

/** A path under /v1, relative to the page, with the parameters that have a value. */
export function pathWith(path: string, parameters: Record<string, string | number | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString()}`;
}

export async function send(
  path: string,
  init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> },
): Promise<Response> {
  const bearer = token.get();
  const headers = { ...init.headers, ...(bearer && { authorization: `Bearer ${bearer}` }) };
  const response = await fetch(`v1/${path}`, { ...init, headers, cache: "no-store" });
  if (response.ok) return response;
  // A proxy in between answers with a page of its own.
  const body: Partial<ApiError> | null = await response.json().catch(() => null);
  const {
    code = "http_error",
    message = `The daemon answered with HTTP ${response.status}.`,
    hint,
  } = body?.error ?? {};
  throw new RequestError(code, hint ? `${message}\n${hint}` : message, response.status);
}

export async function get<T>(path: string): Promise<T> {
  return (await send(path, { signal: AbortSignal.timeout(TIMEOUT_MS.read) })).json();
}

/** A read for which the daemon asks the RPC. It waits until the daemon gives up, whose answer names the cause. */
export async function askChain<T>(path: string): Promise<T> {
  return (await send(path, { signal: AbortSignal.timeout(TIMEOUT_MS.write) })).json();
}

/** A resource with the tag of its version, which one that cannot be edited lacks. */
export interface Tagged<Body> {
  readonly body: Body;
  readonly tag?: string;
}

export async function getTagged<Body>(path: string): Promise<Tagged<Body>> {
  const response = await send(path, { signal: AbortSignal.timeout(TIMEOUT_MS.read) });
  return { body: await response.json(), tag: response.headers.get("etag") ?? undefined };
}

export const ifMatch = (tag = "") => ({ "if-match": tag });

async function write<T>(method: string, path: string, body: object, headers?: Record<string, string>): Promise<T> {
  const response = await send(path, {
    method,
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS.write),
  });
  return response.json();
}

export function post<T>(path: string, body: object = {}): Promise<T> {
  return write("POST", path, body);
}

export function put<T>(path: string, body: object, headers: Record<string, string>): Promise<T> {
  return write("PUT", path, body, headers);
}

export async function remove(path: string): Promise<void> {
  await send(path, { method: "DELETE", signal: AbortSignal.timeout(TIMEOUT_MS.write) });
}
