import { createPresenter } from "../../notify/format/presenter.js";
import type { TokenDecimals } from "../../notify/format/token-decimals.js";
import type { RouteTable } from "../../notify/outbox/route.js";
import { GRACE_MS, withinLimit } from "../../notify/outbox/time-limit.js";
import { builtInSinks } from "../../notify/sinks/built-in-sinks.js";
import { scrubberFor } from "../../notify/sinks/secrets.js";
import type { Sink } from "../../notify/sinks/sink.js";
import { kindOf } from "../../notify/sinks/sink-kinds.js";
import type { Config, Resources } from "../config/config-schema.js";
import { type Components, pick } from "./components.js";

/** The open sinks. One whose settings have not changed keeps its connections. */
export class Routes {
  current: RouteTable = new Map();
  private decimals = new Map<string, number | undefined>();
  private peerDecimals = new Map<string, number | undefined>();

  constructor(
    private readonly types: Components["sinks"],
    private readonly networks: Config["networks"],
    private readonly tokens: TokenDecimals,
  ) {}

  async apply({ sinks, monitors }: Pick<Resources, "sinks" | "monitors">, publicOnly: (sink: string) => boolean) {
    const before = this.current;
    this.decimals = new Map(monitors.map(({ id, decimals }) => [id, decimals]));
    const routes = Object.entries(sinks).map(([name, settings]) => {
      const key = JSON.stringify([settings, publicOnly(name)]);
      const known = before.get(name);
      if (known?.settings === key) return [name, known] as const;
      const present = createPresenter({
        template: "template" in settings ? settings.template : undefined,
        passphraseOf: (network) => this.networks[network]?.passphrase,
        decimalsOf: (monitor, network, occurrence) => this.decimalsOf(monitor) ?? this.tokens.of(network, occurrence),
      });
      const open = pick(this.types, settings.type, "sinks", name, "type");
      const opened = open(settings as never, { present, publicOnly: publicOnly(name) });
      const sendsJson = kindOf(settings.type)?.sendsJson || ("format" in settings && settings.format === "jsonl");
      const sink = sendsJson ? opened : this.withDecimals(opened);
      const { maxAttempts, retryMs } = settings;
      const custom = open === builtInSinks[settings.type] ? undefined : { scrub: scrubberFor(settings) };
      return [name, { settings: key, sink, maxAttempts, retryMs, custom }] as const;
    });
    this.current = new Map(routes);
    const dropped = [...before].filter(([name, route]) => this.current.get(name) !== route);
    await Promise.allSettled(dropped.map(([, { sink }]) => withinLimit(GRACE_MS, () => sink.close?.())));
  }

  /** A sink that two files have alike gets the alerts of both files' monitors from either daemon. */
  setPeerMonitors(monitors: Readonly<Resources["monitors"]>): void {
    this.peerDecimals = new Map(monitors.map(({ id, decimals }) => [id, decimals]));
  }

  private decimalsOf(monitor: string): number | undefined {
    return (this.decimals.has(monitor) ? this.decimals : this.peerDecimals).get(monitor);
  }

  private withDecimals(sink: Sink): Sink {
    return {
      paceMs: sink.paceMs,
      send: async (messages, signal, receipts) => {
        await this.tokens.learn(messages, (monitor) => this.decimalsOf(monitor) === undefined);
        return sink.send(messages, signal, receipts);
      },
      close: async () => sink.close?.(),
    };
  }

  close(): Promise<void> {
    return this.apply({ sinks: {}, monitors: [] }, () => false);
  }
}
