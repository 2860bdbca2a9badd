import { InputError } from "../../base/errors.js";

const POSTGRES_URL = /^postgres(?:ql)?:\/\/([^/?#]*)([^?#]*)\??([^#]*)#?(.*)$/is;
const PASSWORD_SETTING = /(password|passwd|\bpass|\bpwd)["']?\s*[=:]/i;

/** The ways that other programs spell a connection. No file is meant by one, and most can hold a password. */
const CONNECTION_FORMS = [
  PASSWORD_SETTING,
  /:\/\//,
  /^\W*(jdbc|odbc|postgres|postgresql|pgsql|pg):/i,
  /^[\s"']*(host|hostaddr|port|dbname|user|service|sslmode|server|database|driver|data source|user id)\s*=/i,
  // As in user:password@host. One letter before a colon and a slash is a drive on Windows.
  /^(?![a-z]:[\\/])[^\\/]*:.*@/is,
  /\/\/[^\\/]*:.*@/s,
  // As in user/password@host:5432.
  /@[\w.-]+:\d+(\/|$)/,
  // A line of ~/.pgpass: host, port, database, user and password.
  /^[^\\/:]+:(\d+|\*):[^:]+:[^:]+:/,
];

const URL_FORM = "postgres://USER:PASSWORD@HOST:5432/DATABASE";

export function isPostgresUrl(location: string): boolean {
  return POSTGRES_URL.test(location);
}

function isConnectionString(text: string): boolean {
  return CONNECTION_FORMS.some((form) => form.test(text));
}

export function mayHoldPassword(text: string): boolean {
  const isBareUrl = /^[\w+-]+:\/\/[^@]*$/.test(text) && !PASSWORD_SETTING.test(text);
  return isConnectionString(text) && !isBareUrl;
}

/** For messages: a URL holds a password. */
export function storeName(location: string): string {
  return isPostgresUrl(location) ? "the PostgreSQL store" : `the store ${location}`;
}

/** The driver would take part of such a password for a host, a user or a database, and errors quote those. */
function hasStrayPassword(url: string): boolean {
  const [, authority = "", path = "", query = "", fragment = ""] = POSTGRES_URL.exec(url) ?? [];
  const settings = new URLSearchParams(query);
  const endedEarly = authority.includes(":") && [path, fragment, ...settings.keys()].join().includes("@");
  const user = authority.includes("@") ? (authority.split(/[:@]/)[0] ?? "") : "";
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  const values = [...settings].filter(([key]) => !key.endsWith("password")).map(([, value]) => value);
  return endedEarly || /%3a/i.test(user) || [user, host, path, ...values].some((part) => PASSWORD_SETTING.test(part));
}

/** What is wrong with a store's location, in words that quote none of it but a URL's scheme. */
export function locationMistake(location: string): string | undefined {
  if (isPostgresUrl(location)) {
    if (!hasStrayPassword(location)) return undefined;
    return `The store's URL is malformed. Write ${URL_FORM}, and percent-encode any of / ? # @ in the password`;
  }
  const wanted = "A store is the path of a SQLite file or a postgres:// URL";
  if (location.trim() === "") return `${wanted}, not blank`;
  if (isPostgresUrl(location.trimStart())) return `${wanted}. Remove the space before this URL`;
  const scheme = /^[\w+-]+:\/\//.exec(location)?.[0];
  if (scheme) return `${wanted}, not a ${scheme} URL`;
  return isConnectionString(location) ? `${wanted}, not a connection string. Write it as ${URL_FORM}` : undefined;
}

export function checkLocation(location: string): void {
  const mistake = locationMistake(location);
  if (mistake) throw new InputError("invalid_store", mistake);
}
