import { unescape } from "node:querystring";
import { AwsClient } from "aws4fetch";
import { InputError } from "../../../base/errors.js";
import type { Endpoint } from "./http-bucket.js";

export type Environment = Readonly<Record<string, string | undefined>>;

const withoutEndSlashes = (path: string) => path.replace(/\/+$/, "");

/** A web server. A user name and password in the URL become basic authentication, and its query is sent along. */
export function webEndpoint(url: URL): Endpoint {
  const name = `${url.origin}${withoutEndSlashes(url.pathname)}`;
  const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64");
  const authorization: Record<string, string> = url.username ? { authorization: `Basic ${login}` } : {};
  return {
    name,
    request: async (key, headers) =>
      new Request(`${name}/${key}${url.search}`, { headers: { ...headers, ...authorization } }),
  };
}

function signerFrom(env: Environment): AwsClient | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey) {
    throw new InputError("bad_export", "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  }
  return new AwsClient({
    accessKeyId,
    secretAccessKey,
    sessionToken: env.AWS_SESSION_TOKEN || undefined,
    service: "s3",
  });
}

/** S3 or a server like it. Credentials come from the environment's variables and from nowhere else. */
export function s3Endpoint(url: URL, env: Environment): Endpoint {
  const bucket = url.hostname;
  const path = withoutEndSlashes(url.pathname);
  if (url.username || !/^[\w.-]+$/.test(bucket)) {
    throw new InputError("bad_export", "An S3 location has the form s3://bucket/prefix", {
      hint: "Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
    });
  }
  const server = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL;
  if (server && !(/^https?:\/\/[^@]+$/i.test(server) && URL.canParse(server))) {
    throw new InputError("bad_export", "AWS_ENDPOINT_URL must be an http:// or https:// URL without a user name");
  }
  const signer = url.searchParams.get("anonymous") === "true" ? undefined : signerFrom(env);
  let region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";

  const root = () => {
    if (server) return `${withoutEndSlashes(server)}/${bucket}`;
    // Amazon's wildcard certificate does not cover a bucket name with a dot.
    return bucket.includes(".")
      ? `https://s3.${region}.amazonaws.com/${bucket}`
      : `https://${bucket}.s3.${region}.amazonaws.com`;
  };
  const request = async (target: string, headers: Record<string, string>) => {
    const init = { headers, redirect: "manual" } as const;
    return signer ? signer.sign(target, { ...init, aws: { region } }) : new Request(target, init);
  };
  const prefix = encodeURIComponent(unescape(`${path}/`.slice(1)));
  return {
    name: `s3://${bucket}${path}`,
    deniedHint: signer
      ? "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or add ?anonymous=true for a public bucket."
      : "For a private bucket, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
    request: (key, headers) => request(`${root()}${path}/${key}`, headers),
    listing: () => request(`${root()}/?list-type=2&max-keys=20&prefix=${prefix}`, {}),
    learnFrom(response, body) {
      const actual = response.headers.get("x-amz-bucket-region") ?? /<Region>([^<]+)</.exec(body)?.[1];
      if (!actual || !/^[a-z0-9-]{1,40}$/.test(actual) || response.status > 400) return false;
      region = actual;
      return true;
    },
  };
}
