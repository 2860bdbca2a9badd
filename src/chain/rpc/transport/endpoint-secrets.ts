import { escape, unescape } from "node:querystring";

const SHORTEST_SECRET = 4;
const SHORTEST_KEY = 8;
/** A shorter text can turn up by chance inside a hash, an address or a longer word. */
const UNMISTAKABLE = 16;
const PUBLIC_ADDRESS = /^[CG][A-Z2-7]{55}$/;
const NOTHING = /(?!)/g;
const MASK = "…";

/** Words and version numbers, as in `stellar_soroban` or `2024-01-01`, are also found in honest data. */
function looksLikeKey(text: string): boolean {
  const mixesDigitsIn = /\d/.test(text) && /[a-z]/i.test(text);
  const mixesCases = /[a-z][A-Z]/.test(text);
  const isLongerThanWords = /[a-z]{14}|\d{20}/i.test(text);
  return text.length >= SHORTEST_KEY && (mixesDigitsIn || mixesCases || isLongerThanWords);
}

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function standingAlone(text: string): string {
  return text.length >= UNMISTAKABLE ? literally(text) : `(?<![a-z\\d])${literally(text)}(?![a-z\\d])`;
}

function anyOf(texts: readonly string[], patternOf: (text: string) => string): RegExp {
  const longestFirst = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return texts.length === 0 ? NOTHING : new RegExp(longestFirst.map(patternOf).join("|"), "gi");
}

/** Nothing says which part of an endpoint's URL and headers is the key, so each part is taken for one. */
export class EndpointSecrets {
  // Fields of this kind stay out of console.log and JSON.stringify.
  readonly #anywhere: RegExp;
  readonly #words: RegExp;
  readonly #keys: RegExp;

  constructor(url: URL, login: readonly string[], headers: Headers) {
    const parts = [...url.pathname.split("/"), ...url.search.split(/[?&=]/)];
    const values = [...headers.values()].flatMap((value) => [...value.split(" "), ...value.split(/[ =;,]/)]);
    const plain = [...login, ...parts.map(unescape), ...values];
    const spellings = [...parts, ...plain, ...plain.map(escape)];
    // A gateway may quote a piece of a part, or spell its punctuation in a way of its own.
    const pieces = plain.flatMap((part) => part.split(/[^a-z\d]+/i));
    // Some providers put the key in the host's name.
    const labels = url.hostname.split(".").filter((label) => label.length >= UNMISTAKABLE && looksLikeKey(label));
    const all = [url.href, url.host, url.hostname, ...labels, ...spellings, ...pieces];
    const secrets = all.filter((secret) => secret.length >= SHORTEST_SECRET);
    const keys = spellings.filter((text) => looksLikeKey(text) && !PUBLIC_ADDRESS.test(text));
    this.#anywhere = anyOf(secrets, literally);
    this.#words = anyOf(secrets, (secret) => (looksLikeKey(secret) ? literally(secret) : standingAlone(secret)));
    this.#keys = anyOf(keys, standingAlone);
  }

  /** For text that is only shown. */
  outOfRefusal(text: string): string {
    return text.replace(this.#anywhere, MASK);
  }

  /** For a message that may name contracts and values, which must stay whole. */
  outOfMessage(text: string): string {
    return text.replace(this.#words, MASK);
  }

  /** For data, such as a passphrase, in which a word that the URL happens to share must stay. */
  outOfData(text: string): string {
    return text.replace(this.#keys, MASK);
  }

  /** A key is overwritten byte for byte, so that every length in the XDR still holds. */
  outOfXdr(base64: string): string {
    const bytes = Buffer.from(base64, "base64").toString("latin1");
    const masked = bytes.replace(this.#keys, (key) => "*".repeat(key.length));
    return masked === bytes ? base64 : Buffer.from(masked, "latin1").toString("base64");
  }
}
