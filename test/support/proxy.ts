import dns from "node:dns";
import { once } from "node:events";
import { createServer, request as forward, type IncomingMessage } from "node:http";
import { createServer as createSecureServer, type ServerOptions } from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { onTestFinished, vi } from "vitest";

/** Listens on loopback until the test ends, and gives the port. */
export async function listening(server: Server): Promise<number> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** The same server under a name that only `testProxy` and `resolveLocally` know. */
export const named = (url: string, name: string) => url.replace("127.0.0.1", name);

/** An HTTP proxy that takes every name to mean loopback. Setting `refusal` makes it answer with that status. */
export async function testProxy(tls?: ServerOptions) {
  const server = tls ? createSecureServer(tls) : createServer();
  const port = await listening(server);
  const proxy = {
    server,
    url: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`,
    /** Such as `CONNECT node.test:443` or `POST http://node.test/`. */
    requests: [] as string[],
    logins: new Set<string>(),
    refusal: undefined as number | undefined,
    /** Tunnels wait for this before they open. */
    delay: Promise.resolve(),
  };
  const record = ({ method, url, headers }: IncomingMessage) => {
    proxy.requests.push(`${method} ${url}`);
    const login = headers["proxy-authorization"]?.replace("Basic ", "");
    if (login) proxy.logins.add(Buffer.from(login, "base64").toString());
  };
  server.on("request", (request, response) => {
    record(request);
    if (proxy.refusal) return void response.writeHead(proxy.refusal).end("refused");
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const onward = forward({ host: "127.0.0.1", port, path: pathname + search, method, headers, agent: false });
    onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (request, socket) => {
    record(request);
    if (proxy.refusal) return void socket.end(`HTTP/1.1 ${proxy.refusal} Refused\r\n\r\n`);
    void proxy.delay.then(() => {
      const onward = connect(Number(request.url.split(":").at(-1)), "127.0.0.1", () => {
        socket.write("HTTP/1.1 200 Connected\r\n\r\n");
        socket.pipe(onward).pipe(socket);
      });
      onward.on("error", () => socket.destroy());
      socket.on("close", () => onward.destroy());
    });
  });
  return proxy;
}

/** These proxy variables and no others, whatever the machine has set. */
export function proxyEnv(variables: Record<string, string>): Record<string, string> {
  const names = ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  return { ...Object.fromEntries(names.map((name) => [name, ""])), ...variables };
}

/** Sets them in this process until the test ends. */
export function useProxy(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(proxyEnv(variables))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Until the test ends, this process resolves these names to loopback, and no other name at all. */
export function resolveLocally(...names: string[]): void {
  const { lookup } = dns;
  const spy = vi.spyOn(dns, "lookup").mockImplementation((name, options, done) => {
    if ([...names, "127.0.0.1"].includes(name)) return lookup("127.0.0.1", options, done);
    process.nextTick(done, Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" }));
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
}
