import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { plainLedger, range, sequencesIn, storeObjects } from "../../../../test/support/exports.js";
import { testPassphrase } from "../../../../test/support/ledgers.js";
import { readAhead } from "../../../base/read-ahead.js";
import { findEnd } from "../../find-end.js";
import { openExport } from "../open-export.js";

const ledgers = (from, to) => range(from, to).map(plainLedger);

function recordingClock() {
  const pauses: number[] = [];
  return { pauses, now: () => 0, sleep: async (ms) => void pauses.push(ms) };
}

/** Serves objects under /v1/. `intercept` may answer a request itself, and then returns true. */
async function serve(objects, intercept = (_request, _response) => false) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    if (intercept(request, response)) return;
    const body = objects.get(request.url.split("?")[0].slice("/v1/".length));
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1/`, requests };
}

describe("a store on a web server", () => {
  test.each([{}, { perBatch: 4, extension: "zstd" }])(
    "is found from end to end when laid out as %j",
    async (layout) => {
      const { url } = await serve(storeObjects(ledgers(2, 21), layout));
      expect(await sequencesIn(await openExport([url]))).toEqual(range(2, 21));
    },
  );

  test("costs one request a batch when the range is given", async () => {
    const { url, requests } = await serve(storeObjects(ledgers(2, 21)));
    expect(await sequencesIn(await openExport([url]), { from: 5, to: 14 })).toEqual(range(5, 14));
    expect(requests).toHaveLength(1 + 10);
  });

  test("that holds only part of history is found from one of its ledgers", async () => {
    const { url } = await serve(storeObjects(ledgers(10, 21)));
    await expect((await openExport([url])).spans()).rejects.toMatchObject({ hint: expect.stringContaining("--from") });
    expect(await (await openExport([url])).spans({ from: 15 })).toEqual([{ from: 15, to: 21 }]);
    expect(await (await openExport([url], { near: [15] })).spans()).toEqual([{ from: 10, to: 21 }]);
  });

  test("does not end at a hole", async () => {
    const { url } = await serve(storeObjects([...ledgers(2, 4), ...ledgers(6, 7)]));
    await expect(sequencesIn(await openExport([url]))).rejects.toThrow(/Ledger 5 is missing: there is no http/);
  });

  test("without a config needs its sizes", async () => {
    const { url } = await serve(storeObjects(ledgers(2, 5), { perBatch: 2, config: false }));
    const options = { networkPassphrase: testPassphrase };
    await expect(sequencesIn(await openExport([url], options))).rejects.toThrow("no .config.json");
    const sized = await openExport([`${url}?ledgersPerBatch=2&batchesPerPartition=10`], options);
    expect(await sequencesIn(sized)).toEqual(range(2, 5));
    const one = await openExport([`${url}FFFFFFFF--0-19/FFFFFFFB--4-5.xdr.zst`], options);
    expect(await sequencesIn(one)).toEqual([4, 5]);
  });

  test("is asked again after an error, a rate limit and a broken answer", async () => {
    const faults = [
      (response) => response.writeHead(503).end(),
      (response) => response.writeHead(429, { "retry-after": "7" }).end(),
      (response) => response.writeHead(200, { "content-length": 99 }).write("x", () => response.destroy()),
    ];
    const { url } = await serve(storeObjects(ledgers(2, 3)), (request, response) => {
      const fault = request.url.includes("--3.") && faults.shift();
      if (fault) fault(response);
      return Boolean(fault);
    });
    const clock = recordingClock();
    expect(await sequencesIn(await openExport([url], { clock }), { from: 2, to: 3 })).toEqual([2, 3]);
    expect(clock.pauses).toEqual([250, 7000, 1000]);
  });

  test("that stays down is an outage and not a missing ledger, and its credentials are not printed", async () => {
    const { url, requests } = await serve(new Map(), (_request, response) => response.writeHead(502).end());
    const reader = await openExport([`${url.replace("//", "//me:p%40ss@")}?token=t0k`], { clock: recordingClock() });
    await expect(reader.stamp(2)).rejects.toMatchObject({
      code: "export_unavailable",
      retryable: true,
      message: `Cannot read ${url}.config.json after 5 attempts: HTTP 502`,
    });
    expect(requests[0].url).toBe("/v1/.config.json?token=t0k");
    expect(requests[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
  });

  test("cannot announce an object over the limit", async () => {
    const { url } = await serve(new Map(), (_request, response) => {
      response.writeHead(200, { "content-length": 2 ** 29 + 1 }).write("x");
      return true;
    });
    await expect((await openExport([url])).stamp(2)).rejects.toThrow("over the limit");
  });
});

describe("S3", () => {
  const objects = storeObjects(ledgers(2, 3));

  test("follows Amazon to the bucket's region, and takes a denial after a success as absence", async () => {
    const asked = [];
    const fetch = async (request) => {
      const { host, pathname } = new URL(request.url);
      asked.push([host, request.headers.get("authorization")?.match(/\d{8}\/([\w-]+)\/s3/)[1]]);
      const moved = { status: 301, headers: { "x-amz-bucket-region": "us-east-2" } };
      if (!host.includes("us-east-2")) return new Response("", moved);
      const body = objects.get(pathname.slice("/pubnet/".length));
      return body ? new Response(body) : new Response("<Error><Code>AccessDenied</Code></Error>", { status: 403 });
    };
    const env = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret" };
    expect(await sequencesIn(await openExport(["s3://ledgers/pubnet"], { fetch, env }))).toEqual([2, 3]);
    expect(asked.slice(0, 2)).toEqual([
      ["ledgers.s3.us-east-1.amazonaws.com", "us-east-1"],
      ["ledgers.s3.us-east-2.amazonaws.com", "us-east-2"],
    ]);
  });

  test("refuses half a pair of credentials, credentials in the URL, and other schemes", async () => {
    await expect(openExport(["s3://b/p"], { env: { AWS_ACCESS_KEY_ID: "id" } })).rejects.toThrow("or neither");
    await expect(openExport(["s3://id:secret@b/p"], { env: {} })).rejects.toThrow("s3://bucket/prefix");
    await expect(openExport(["gs://b/p"])).rejects.toThrow("https://, http:// or s3://");
  });
});

test("an end is found in a number of questions that grows with the logarithm of the distance", async () => {
  const property = fc.asyncProperty(fc.nat(70_000_000), fc.nat(70_000_000), async (start, end) => {
    let questions = 0;
    const exists = async (at) => ++questions > 0 && Math.min(start, end) <= at && at <= Math.max(start, end);
    expect(await findEnd(start, end < start ? 0 : 2 ** 32, exists)).toBe(end);
    expect(questions).toBeLessThan(60);
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
});

test("reading ahead is bounded, keeps order, and stops with its reader", async () => {
  const signals = [];
  const load = async (item, signal) => signals.push(signal) && item;
  for await (const item of readAhead(range(1, 100).values(), load, 4)) {
    expect(signals.length).toBe(item + Math.min(item, 4) - 1);
    if (item === 10) break;
  }
  expect(signals.at(-1).aborted).toBe(true);
});
