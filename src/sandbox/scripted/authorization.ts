import { randomBytes } from "node:crypto";
import { buildAuthorizationEntryPreimage, xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import type { SimulateRequest } from "../host.js";
import { loadAccount } from "../ledger/accounts.js";
import { sha256 } from "../ledger/bytes.js";
import { dataKey, saveData } from "../ledger/contract-entries.js";
import { isSignedBy, signersOf, Threshold } from "../ledger/signatures.js";
import { scAddress, strKeyOf, toNative } from "../ledger/values.js";
import { HostError } from "./host-error.js";
import type { Storage } from "./storage.js";

type Node = xdr.SorobanAuthorizedInvocation;

/** One call on the stack, and the nodes of authorization trees that it has used, by address. */
export interface AuthFrame {
  invoked: xdr.InvokeContractArgs;
  address: string;
  parent?: AuthFrame;
  authorized: Map<string, Node>;
}

type AuthOptions = Pick<SimulateRequest, "source" | "authMode" | "operation"> & { useUpgradedAuth?: boolean };

const accountSignatures = z.array(
  z.object({ public_key: z.instanceof(Uint8Array), signature: z.instanceof(Uint8Array) }),
);
const unauthorized = (address: string) =>
  new HostError("Auth", "InvalidAction", `Unauthorized function call for address ${address}`);

/** Answers `requireAuth`, by recording the entries that a call needs or by checking the ones that it has. */
export class Authorization {
  readonly entries: xdr.SorobanAuthorizationEntry[];
  private readonly used = new Set<Node>();

  constructor(
    private readonly storage: Storage,
    private readonly options: AuthOptions,
  ) {
    const { authMode, operation } = options;
    this.entries = authMode === "enforce" && operation.type === "invokeHostFunction" ? operation.value.auth : [];
  }

  require(address: string, frame: AuthFrame): void {
    // A contract authorizes the calls that it makes itself.
    if (frame.parent?.address === address) return;
    let above = frame.parent;
    while (above && !above.authorized.has(address)) above = above.parent;
    const parent = above?.authorized.get(address);
    const fn = xdr.SorobanAuthorizedFunction.sorobanAuthorizedFunctionTypeContractFn(frame.invoked);
    const isEnforcing = this.options.authMode === "enforce";
    const node = isEnforcing ? this.match(address, fn, parent) : this.record(address, fn, frame, parent);
    frame.authorized.set(address, node);
  }

  private record(address: string, fn: xdr.SorobanAuthorizedFunction, frame: AuthFrame, parent?: Node) {
    const node = new xdr.SorobanAuthorizedInvocation({ function: fn, subInvocations: [] });
    if (parent) parent.subInvocations.push(node);
    else if (frame.parent && this.options.authMode === "record") throw unauthorized(address);
    else
      this.entries.push(new xdr.SorobanAuthorizationEntry({ credentials: this.blank(address), rootInvocation: node }));
    return node;
  }

  private blank(address: string): xdr.SorobanCredentials {
    const Credentials = xdr.SorobanCredentials;
    if (address === this.options.source) return Credentials.sorobanCredentialsSourceAccount();
    const nonce = randomBytes(8).readBigInt64BE();
    if (address.startsWith("G")) loadAccount(this.storage, address);
    this.useNonce(address, nonce, this.storage.ledger.sequence + this.storage.ledger.maxEntryTtl - 1);
    const unsigned = {
      address: scAddress(address),
      nonce,
      signatureExpirationLedger: 0,
      signature: xdr.ScVal.scvVoid(),
    };
    const arm = this.options.useUpgradedAuth ? "sorobanCredentialsAddressV2" : "sorobanCredentialsAddress";
    return Credentials[arm](new xdr.SorobanAddressCredentials(unsigned));
  }

  private match(address: string, fn: xdr.SorobanAuthorizedFunction, parent?: Node) {
    const fits = (node: Node) => !this.used.has(node) && node.function.equals(fn);
    const entry = parent ? undefined : this.entries.find((e) => this.signerOf(e) === address && fits(e.rootInvocation));
    const node = entry?.rootInvocation ?? parent?.subInvocations.find(fits);
    if (!node) throw unauthorized(address);
    if (entry) this.verify(entry, address);
    this.used.add(node);
    return node;
  }

  private signerOf({ credentials }: xdr.SorobanAuthorizationEntry): string | undefined {
    if (credentials.type === "sorobanCredentialsAddressWithDelegates") return undefined;
    if (credentials.type === "sorobanCredentialsSourceAccount") return this.options.source;
    return strKeyOf(credentials.value.address);
  }

  private verify(entry: xdr.SorobanAuthorizationEntry, address: string): void {
    const { credentials } = entry;
    if (credentials.type !== "sorobanCredentialsAddress" && credentials.type !== "sorobanCredentialsAddressV2") return;
    const { nonce, signature, signatureExpirationLedger: expiry } = credentials.value;
    const { sequence, maxEntryTtl, networkPassphrase } = this.storage.ledger;
    const account = address.startsWith("G") ? loadAccount(this.storage, address) : undefined;
    const signatures = accountSignatures.safeParse(toNative(signature)).data;
    if (!account || !signatures) throw unauthorized(address);
    const payload = sha256(buildAuthorizationEntryPreimage(entry, expiry, networkPassphrase).toXdr());
    const weight = signersOf(account)
      .filter(({ key }) =>
        signatures.some((s) => Buffer.compare(s.public_key, key) === 0 && isSignedBy(key, payload, s.signature)),
      )
      .reduce((sum, signer) => sum + signer.weight, 0);
    if (weight < Math.max(1, account.thresholds.value[Threshold.medium] ?? 0)) throw unauthorized(address);
    if (expiry < sequence || expiry >= sequence + maxEntryTtl) {
      throw new HostError("Auth", "InvalidInput", "signature has expired, or expires too late");
    }
    this.useNonce(address, nonce, expiry);
  }

  private useNonce(address: string, nonce: bigint, liveUntil: number): void {
    const name = xdr.ScVal.scvLedgerKeyNonce(new xdr.ScNonceKey({ nonce }));
    const key = dataKey(address, name, xdr.ContractDataDurability.temporary);
    if (this.storage.get(key)) throw new HostError("Auth", "ExistingValue", "nonce already exists for address");
    saveData(this.storage, key, xdr.ScVal.scvVoid(), liveUntil);
  }
}
