import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "../../dist/sandbox/index.js";
import { contract, sc } from "../../test/support/ledgers.js";
import { renderCrowd } from "./crowd.js";
import { DownloadCount } from "./download-count.js";
import { serve, until } from "./loopback.js";

interface Page {
  startLedger?: number;
  pagination: { cursor?: string; limit: number };
}

const PAGE = 200;

const toid = (ledger: number, order: number) => (BigInt(ledger) << 32n) | (BigInt(order) << 12n);

/**
 * A proxy that makes the ledgers that a sandbox closes from now on as large as mainnet's. In getTransactions each has
 * a crowd's transactions after its own, and in getEvents an event from which its close time can be read.
 */
export class BusyNode {
  url = "";
  downloads = new DownloadCount();
  /** Every request but the polls for the tip. */
  requests = 0;
  private readonly crowd: Buffer[];
  private readonly closeTimes = new Map<number, number>();
  private readonly own = new Map<number, Buffer[]>();
  /** The sandbox's own transactions are in `own` up to this ledger. */
  private copied: Promise<number>;
  private polledTip = 0;
  private stopServer = () => {};

  private constructor(private readonly sandbox: Sandbox) {
    this.crowd = renderCrowd(sandbox.networkPassphrase);
    this.copied = Promise.resolve(sandbox.latest.sequence);
    this.closeTimes.set(sandbox.latest.sequence, sandbox.latest.closeTime);
    sandbox.onLedger(({ sequence, closeTime }) => this.closeTimes.set(sequence, closeTime));
  }

  static async start(sandbox: Sandbox): Promise<BusyNode> {
    const node = new BusyNode(sandbox);
    ({ url: node.url, stop: node.stopServer } = await serve((body) => node.answer(body)));
    return node;
  }

  /** Closes ledgers one at a time, each once the daemon has seen the last and has had nothing to ask for a while. */
  async advance(ledgers: number, calmMs = 150): Promise<void> {
    for (let closed = 0; closed < ledgers; closed++) {
      const { sequence } = await this.sandbox.closeLedger();
      await until(`a poll for ledger ${sequence}`, () => this.polledTip >= sequence);
      for (let seen = -1; seen !== this.requests; await sleep(calmMs)) seen = this.requests;
    }
  }

  stop(): void {
    this.stopServer();
  }

  private async answer(body: string): Promise<string | Buffer> {
    const { id, method, params } = JSON.parse(body);
    if (method === "getHealth") this.polledTip = this.sandbox.latest.sequence;
    else this.requests++;
    assert(!["getLedgers", "getLatestLedger"].includes(method), `${method} would give a ledger without its crowd`);
    if (method === "getTransactions") {
      const start = Buffer.from(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`);
      return Buffer.concat([start, ...(await this.transactions(params)), Buffer.from("}")]);
    }
    const reply = await this.sandbox.node.handle(body);
    const wantsAnyEvent = method === "getEvents" && !params.filters?.length && params.pagination.limit === 1;
    return wantsAnyEvent ? this.withEvent(reply.body, params.startLedger) : reply.body;
  }

  private withEvent(body: string, ledger: number): string {
    const answer = JSON.parse(body);
    const closeTime = this.closeTimes.get(ledger);
    if (!answer.result || closeTime === undefined) return body;
    const id = `${String(toid(ledger, 0)).padStart(19, "0")}-0000000000`;
    const event = {
      type: "contract",
      id,
      ledger,
      ledgerClosedAt: new Date(closeTime * 1000).toISOString(),
      contractId: contract("lumens"),
      transactionIndex: 0,
      operationIndex: 0,
      txHash: "00".repeat(32),
      inSuccessfulContractCall: true,
      topic: [sc.symbol("fee").toXdr("base64")],
      value: sc.i128(100n).toXdr("base64"),
    };
    return JSON.stringify({ ...answer, result: { ...answer.result, events: [event], cursor: id } });
  }

  private async transactions({ startLedger = 0, pagination: { cursor, limit } }: Page): Promise<Buffer[]> {
    this.copied = this.copied.then((through) => this.copyOwn(through));
    const latest = await this.copied;
    let sequence = cursor ? Number(BigInt(cursor) >> 32n) : startLedger;
    let order = cursor ? Number((BigInt(cursor) >> 12n) & 0xfffffn) : 0;
    const parts: Buffer[] = [];
    for (let taken = 0; taken < limit; ) {
      const own = this.own.get(sequence) ?? [];
      const item = own[order] ?? this.crowd[order - own.length];
      if (item) {
        const end = `,"applicationOrder":${order + 1},"ledger":${sequence},"createdAt":${this.closeTimeOf(sequence)}}`;
        parts.push(Buffer.from(taken++ > 0 ? "," : ""), item, Buffer.from(end));
        const ledger = { sequence, transactions: own.length + this.crowd.length };
        this.downloads.add(ledger, order++, item.length + end.length);
      } else if (sequence < latest) [sequence, order] = [sequence + 1, 0];
      else break;
    }
    const [oldest = 0] = this.closeTimes.keys();
    const rest = JSON.stringify({
      cursor: String(toid(sequence, order) | 1n),
      latestLedger: latest,
      latestLedgerCloseTimestamp: this.closeTimeOf(latest),
      oldestLedger: oldest,
      oldestLedgerCloseTimestamp: this.closeTimeOf(oldest),
    });
    return [Buffer.from('{"transactions":['), ...parts, Buffer.from(`],${rest.slice(1)}`)];
  }

  /** Takes the sandbox's transactions after a ledger, and gives the ledger up to which it has them all. */
  private async copyOwn(through: number): Promise<number> {
    if (through >= this.sandbox.latest.sequence) return through;
    for (let params: Page = { startLedger: through + 1, pagination: { limit: PAGE } }; ; ) {
      const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "getTransactions", params });
      const { transactions, cursor, latestLedger } = JSON.parse((await this.sandbox.node.handle(request)).body).result;
      for (const { ledger, createdAt: _time, applicationOrder: _place, ...item } of transactions) {
        this.own.set(ledger, [...(this.own.get(ledger) ?? []), Buffer.from(JSON.stringify(item).slice(0, -1))]);
      }
      if (transactions.length < PAGE) return latestLedger;
      params = { pagination: { cursor, limit: PAGE } };
    }
  }

  private closeTimeOf(sequence: number): number {
    const closeTime = this.closeTimes.get(sequence);
    assert(closeTime !== undefined, `Ledger ${sequence} closed before the node started`);
    return closeTime;
  }
}
