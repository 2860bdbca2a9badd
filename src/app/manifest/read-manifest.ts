// Reads a manifest as data. No variable is filled in, and no file, endpoint or store that it names is opened.
import { once } from "node:events";
import { Worker as Thread } from "node:worker_threads";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import { DeliveryError } from "../../notify/sinks/sink.js";
import { HttpTarget } from "../../notify/transport/http-target.js";
import { ConfigDocument, configError, type Mistake } from "../config/document.js";
import { MAX_CONFIG_BYTES, readText } from "../config/load-config.js";
import { parseWith } from "../config/mistakes.js";
import { logMistakes } from "../config/references.js";
import { type Manifest, manifestSchema } from "./manifest-schema.js";

/** Parsing takes a hundred times a manifest's size in memory, so one that a daemon fetches has to be small. */
export const MAX_FETCHED_BYTES = 2 * 1024 * 1024;
const FETCH_MS = 30_000;
const MAX_REDIRECTS = 5;
/** A longer text could stop the event loop for seconds. */
const MAX_INLINE_LENGTH = 32 * 1024;
/** The same file whether this module runs from src/ or from dist/. */
const PARSE_THREAD = new URL("../../../dist/app/manifest/parse-thread.js", import.meta.url);

export type ThreadAnswer =
  { readonly manifest: Manifest } | { readonly refusal: { code: string; message: string; hint: string | undefined } };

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

/** A large manifest gets a thread, whose heap is enough for a real one of its size. */
async function parseAside(name: string, text: string, signal?: AbortSignal): Promise<Manifest> {
  if (text.length <= MAX_INLINE_LENGTH) return parseManifest(name, text);
  const thread = new Thread(PARSE_THREAD, {
    workerData: { name, text },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 128 + Math.ceil((192 * text.length) / 2 ** 20) },
  });
  try {
    const [answer] = (await once(thread, "message", { signal })) as [ThreadAnswer];
    if ("manifest" in answer) return answer.manifest;
    throw new InputError(answer.refusal.code, answer.refusal.message, { hint: answer.refusal.hint });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
    throw new InputError("invalid_config", `Cannot read ${name}: it takes more memory than a manifest of its size`);
  } finally {
    // It may run out of memory while it is being stopped.
    await thread.on("error", () => {}).terminate();
  }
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
  return parseAside(name, text, limits.signal);
}

export async function readManifest(fileOrUrl: string): Promise<Manifest> {
  if (/^https?:\/\//i.test(fileOrUrl)) return fetchManifest(fileOrUrl, { maxBytes: MAX_CONFIG_BYTES });
  return parseAside(fileOrUrl, await readText(fileOrUrl, "manifest"));
}
