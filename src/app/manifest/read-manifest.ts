// Reads a manifest as data. No variable is filled in, and no file, endpoint or store that it names is opened.
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import { DeliveryError } from "../../notify/sinks/sink.js";
import { HttpTarget } from "../../notify/transport/http-target.js";
import { ConfigDocument, configError, type Mistake } from "../config/document.js";
import { MAX_CONFIG_BYTES, readText } from "../config/load-config.js";
import { parseWith } from "../config/mistakes.js";
import { logMistakes } from "../config/references.js";
import { type Manifest, manifestSchema } from "./manifest-schema.js";

/** Parsing stops a daemon's other work, so a manifest that it fetches has to be small. */
export const MAX_FETCHED_BYTES = 2 * 1024 * 1024;
const FETCH_MS = 30_000;
const MAX_REDIRECTS = 5;

export interface FetchLimits {
  readonly maxBytes: number;
  readonly publicOnly?: boolean;
  readonly signal?: AbortSignal;
}

function mistakesIn(manifest: Manifest): Mistake[] {
  const mistakes = logMistakes(manifest);
  const ids = new Set<string>();
  for (const [index, { id, network }] of manifest.workers.entries()) {
    if (ids.has(id)) mistakes.push({ path: ["workers", index, "id"], message: `"${id}" is listed twice` });
    ids.add(id);
    if (Object.hasOwn(manifest.networks, network) && manifest.networks[network]?.passphrase) continue;
    mistakes.push({ path: ["workers", index, "network"], message: "names no network that has a passphrase" });
  }
  return mistakes;
}

/** @param name What to call it in an error. */
export function parseManifest(name: string, text: string): Manifest {
  const document = new ConfigDocument(name, text, { isData: true });
  const parsed = parseWith(manifestSchema, document.read());
  const mistakes = parsed.ok ? mistakesIn(parsed.value) : parsed.mistakes;
  if (!parsed.ok || mistakes.length > 0) throw configError(mistakes, document.locate);
  return parsed.value;
}

async function download(first: URL, { maxBytes, publicOnly }: FetchLimits, signal: AbortSignal): Promise<string> {
  for (let url = first, redirects = 0; ; redirects++) {
    const target = new HttpTarget(url, { publicOnly, maxResponseSize: maxBytes });
    try {
      const { statusCode, headers, body } = await target.request({ method: "GET", headers: {}, signal });
      if (statusCode === 200) return new TextDecoder("utf-8", { fatal: true }).decode(await body.arrayBuffer());
      await body.dump();
      const next = statusCode >= 300 && statusCode < 400 && URL.parse(String(headers.location ?? ""), url.href);
      const advice = statusCode === 401 || statusCode === 403 ? ". Its operator can set server.publicManifest" : "";
      if (!next || !headers.location) throw new SiderealError("manifest_unavailable", `HTTP ${statusCode}${advice}`);
      if (redirects === MAX_REDIRECTS || ![url.protocol, "https:"].includes(next.protocol)) {
        throw new SiderealError("manifest_unavailable", "it redirects too often, or away from https");
      }
      url = next;
    } finally {
      await target.close();
    }
  }
}

function reasonOf(error: unknown, { maxBytes }: FetchLimits): string {
  if (error instanceof SiderealError || error instanceof DeliveryError) return messageOf(error);
  const { name, code = "connection failed" } = error as NodeJS.ErrnoException;
  if (code === "UND_ERR_RES_EXCEEDED_MAX_SIZE") return `it is larger than ${maxBytes / 2 ** 20} MiB`;
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return "it is not UTF-8 text";
  return name === "AbortError" ? `it took longer than ${FETCH_MS / 1000} s` : `no answer (${code})`;
}

/** Errors name only the URL's origin, since the rest may hold a token. */
export async function fetchManifest(address: string, limits: FetchLimits): Promise<Manifest> {
  const url = URL.parse(address);
  if (!url || url.username || url.password) {
    throw new InputError("invalid_url", "A manifest's URL must be like https://example.com/manifest, with no password");
  }
  const name = `the manifest at ${url.origin}`;
  const stop = new AbortController();
  const abort = () => stop.abort();
  const timer = setTimeout(abort, FETCH_MS);
  limits.signal?.addEventListener("abort", abort);
  const text = await download(url, limits, stop.signal)
    .catch((error: unknown) => {
      throw new SiderealError("manifest_unavailable", `Cannot fetch ${name}: ${reasonOf(error, limits)}`);
    })
    .finally(() => {
      clearTimeout(timer);
      limits.signal?.removeEventListener("abort", abort);
    });
  return parseManifest(name, text);
}

export async function readManifest(fileOrUrl: string): Promise<Manifest> {
  if (/^https?:\/\//i.test(fileOrUrl)) return fetchManifest(fileOrUrl, { maxBytes: MAX_CONFIG_BYTES });
  return parseManifest(fileOrUrl, await readText(fileOrUrl, "manifest"));
}
