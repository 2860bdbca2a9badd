import { AwsClient } from "aws4fetch";
import { beforeAll, expect, test } from "vitest";
import { openExport } from "../../src/chain/exports/open-export.js";
import { runCli } from "../support/cli.js";
import { plainLedger, range, sequencesIn, storeObjects } from "../support/exports.js";

// .ci/s3 starts the server. It lets anyone read, but not list, the bucket `open`.
const { SIDEREAL_TEST_S3: endpoint, SIDEREAL_TEST_S3_KEY: id, SIDEREAL_TEST_S3_SECRET: secret } = process.env;
if (!endpoint) throw new Error("Run these tests through .ci/s3, which starts a server for them");

const anonymous = { AWS_ENDPOINT_URL: endpoint };
const signed = { ...anonymous, AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret };
const scan = async (url, env, wanted = {}) => sequencesIn(await openExport([url], { env }), wanted);

beforeAll(async () => {
  const client = new AwsClient({ accessKeyId: id, secretAccessKey: secret, service: "s3", region: "us-east-1" });
  const put = async (path, body?) => {
    const response = await client.fetch(`${endpoint}/${path}`, { method: "PUT", body });
    expect(response.status, await response.text()).toBe(200);
  };
  const upload = async (prefix, sequences, layout = {}) => {
    for (const [key, body] of storeObjects(sequences.map(plainLedger), layout)) await put(`${prefix}/${key}`, body);
  };
  await put("private");
  await put("open");
  await upload("private/v1.1/test%20net", range(5000, 5024));
  await upload("private/holed", [2, 3, 5, 6]);
  await upload("open", range(2, 21), { perBatch: 4, perPartition: 2, extension: "zstd" });
});

test("reads a private store with signed requests, and finds where it starts and ends", async () => {
  expect(await scan("s3://private/v1.1/test net/", signed)).toEqual(range(5000, 5024));
});

test("a wrong secret and no credentials are refusals, not missing ledgers", async () => {
  await expect(scan("s3://private/holed", { ...signed, AWS_SECRET_ACCESS_KEY: "wrong" })).rejects.toMatchObject({
    code: "export_denied",
    message: "Cannot read s3://private/holed/.config.json: HTTP 403 SignatureDoesNotMatch",
  });
  await expect(scan("s3://private/holed", anonymous)).rejects.toMatchObject({ code: "export_denied" });
});

test("reads a public store that it may not list, with no credentials or in spite of wrong ones", async () => {
  expect(await scan("s3://open", anonymous)).toEqual(range(2, 21));
  expect(await scan("s3://open?anonymous=true", { ...signed, AWS_SECRET_ACCESS_KEY: "wrong" })).toEqual(range(2, 21));
});

test("a hole names its ledger and its object", async () => {
  await expect(scan("s3://private/holed", signed, { from: 2, to: 6 })).rejects.toThrow(
    "Ledger 4 is missing: there is no s3://private/holed/FFFFFFFF--0-9/FFFFFFFB--4.xdr.zst",
  );
});

test("the command scans S3", async () => {
  const env = { ...signed, AWS_ENDPOINT_URL_S3: endpoint, AWS_SESSION_TOKEN: "" };
  const args = ["scan", "s3://private/v1.1/test net", "--spec", "raw", "--function", "tick", "--from", "5020"];
  const { stdout, stderr, code } = await runCli(args, { env });
  expect(code, stderr).toBe(0);
  const lines = stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).block.number)).toEqual(range(5020, 5024));
});
