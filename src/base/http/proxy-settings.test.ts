import { expect, test } from "vitest";
import { proxyFor } from "./proxy-settings.js";

const PROXY = "http://proxy.test:3128";
const both = { HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY };

test.each([
  ["https://a.test", { HTTPS_PROXY: PROXY, HTTP_PROXY: "http://other.test" }, PROXY],
  ["http://a.test", { HTTP_PROXY: PROXY, HTTPS_PROXY: "http://other.test" }, PROXY],
  ["https://a.test", { HTTP_PROXY: PROXY }, undefined],
  ["https://a.test", { https_proxy: PROXY, HTTPS_PROXY: "http://other.test" }, PROXY],
  ["https://a.test", { https_proxy: "", HTTPS_PROXY: `${PROXY}/` }, PROXY],
  ["https://a.test", { HTTPS_PROXY: "ann:word@proxy.test:3128" }, PROXY],
  ["https://a.test", { HTTPS_PROXY: PROXY, no_proxy: "a.test" }, undefined],
  ["http://localhost:8000", { HTTP_PROXY: "http://" }, undefined],
])("the proxy for %s under %j is %s", (url, env, origin) => {
  expect(proxyFor(new URL(url), env)?.origin).toBe(origin);
});

test.each(["localhost", "a.localhost", "LOCALHOST.", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]"])(
  "%s is this machine, and never goes through a proxy",
  (host) => expect(proxyFor(new URL(`http://${host}:8000`), both)).toBeUndefined(),
);

test.each([
  ["*", "https://a.test", true],
  ["b.test, A.test", "https://a.test", true],
  ["a.test", "https://rpc.a.test", true],
  [".a.test", "https://a.test", true],
  ["*.a.test", "https://rpc.a.test", true],
  ["a.test", "https://nota.test", false],
  ["a.test:443", "https://a.test", true],
  ["a.test:443", "https://a.test:8443", false],
  ["192.0.2.0/24", "http://192.0.2.7:8000", true],
  ["192.0.2.0/25", "http://192.0.2.200", false],
  ["2.7", "http://192.0.2.7", false],
  ["192.0.2.7:8000", "http://192.0.2.7:8000", true],
  ["2001:db8::/32", "http://[2001:db8::5]", true],
  ["[2001:db8::5]:80", "http://[2001:db8::5]", true],
  ["2001:db8::5", "http://[2001:db8::6]", false],
  ["192.0.2.0/99,,. <local>", "http://192.0.2.7", false],
])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, url, exempt) => {
  expect(proxyFor(new URL(url), { ...both, NO_PROXY })?.origin).toBe(exempt ? undefined : PROXY);
});

test.each([
  ["ann@proxy.test", "ann:"],
  ["ann:100%@proxy.test", "ann:100%"],
  ["ann:a%2Fb@proxy.test", "ann:a/b"],
])("the login of %s is %s", (HTTPS_PROXY, login) => {
  expect(proxyFor(new URL("https://a.test"), { HTTPS_PROXY }).authorization).toBe(`Basic ${btoa(login)}`);
});

test.each(["http://", "socks5://proxy.test:1080", "http://proxy.test:port", "http://ann:123/word@proxy.test"])(
  "%s is refused by the variable's name",
  (https_proxy) => {
    const message = "https_proxy is not the URL of an http:// or https:// proxy";
    expect(() => proxyFor(new URL("https://a.test"), { https_proxy })).toThrow(message);
  },
);
