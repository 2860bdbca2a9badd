import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** One alert that the receiver took. */
export interface Arrival {
  at: number;
  sink: string;
  id: string;
  body: { type: string; data: any };
}

/** `lose-answer` takes the alert and breaks the connection, so its sender has to repeat it. */
export type Reaction = "accept" | "lose-answer" | "reset" | 429 | 500;

/** The webhook receiver. Its path names the sink, and a header the replica that is sending. */
export class Inbox {
  readonly log: Arrival[] = [];
  refused = 0;
  react: (sink: string, sender: string) => Reaction | Promise<Reaction> = () => "accept";

  private readonly server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Arrival["body"] | undefined;
    if (!body) return;
    const sink = request.url.slice(1);
    const reaction = await this.react(sink, String(request.headers["x-replica"]));
    if (reaction === "accept" || reaction === "lose-answer") {
      this.log.push({ at: Date.now(), sink, id: String(request.headers["webhook-id"]), body });
    } else this.refused++;
    if (reaction === "accept") response.end();
    else if (reaction === 429) response.writeHead(429, { "retry-after": "1" }).end();
    else if (reaction === 500) response.writeHead(500).end();
    else response.destroy();
  });

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
