import type { Occurrence } from "../../../decode/occurrence.js";
import type { Decimals } from "../../../notify/format/amounts.js";
import { createPresenter } from "../../../notify/format/presenter.js";
import type { TokenDecimals } from "../../../notify/format/token-decimals.js";
import type { Message } from "../../../notify/outbox/message.js";
import { type CustomSinks, closeSink, openSink, type Route, type RouteTable } from "../../../notify/outbox/route.js";
import type { Alerts } from "../../../notify/sinks/sink.js";
import { kindOf } from "../../../notify/sinks/sink-kinds.js";
import type { SinkConfig } from "../../../notify/sinks/sink-schema.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { Config, Resources } from "../../config/config-schema.js";

const byId = (monitors: readonly Monitor[]) => new Map(monitors.map((monitor) => [monitor.id, monitor]));

/** Whether a sink is kept from private addresses, as one is that came through the API. */
export function isPublicOnly({ server, sinks }: Config, sink: string): boolean {
  const trusted = server !== false && server.allowPrivateTargets;
  return !trusted && !Object.hasOwn(sinks, sink);
}

/** The open sinks. One whose settings have not changed keeps its connections. */
export class OpenSinks {
  current: RouteTable = new Map();
  private monitors = new Map<string, Monitor>();
  private peerMonitors = new Map<string, Monitor>();

  constructor(
    private readonly types: CustomSinks,
    private readonly networks: Config["networks"],
    private readonly tokens: TokenDecimals,
  ) {}

  async apply({ sinks, monitors }: Pick<Resources, "sinks" | "monitors">, publicOnly: (sink: string) => boolean) {
    const before = this.current;
    this.monitors = byId(monitors);
    this.current = new Map(
      Object.entries(sinks).map(([name, sink]) => [name, this.route(name, sink, publicOnly(name))]),
    );
    const dropped = [...before].filter(([name, route]) => this.current.get(name) !== route);
    await Promise.all(dropped.map(([, { sink }]) => closeSink(sink)));
  }

  private route(name: string, config: SinkConfig, publicOnly: boolean): Route {
    const settings = JSON.stringify([config, publicOnly]);
    const known = this.current.get(name);
    if (known?.settings === settings) return known;
    const present = createPresenter({
      template: "template" in config ? config.template : undefined,
      templateOf: (id) => this.monitor(id)?.template,
      passphraseOf: (network) => this.networks[network]?.passphrase,
      decimalsOf: (id, network, occurrence) => this.decimalsOf(id, network, occurrence),
    });
    const { maxAttempts, retryMs } = config;
    const route = { ...openSink(config, { present, publicOnly }, this.types), settings, maxAttempts, retryMs };
    const sendsJson = kindOf(config.type)?.sendsJson?.(config) || ("format" in config && config.format === "jsonl");
    const prepare = (alerts: Alerts) => this.learnDecimals(alerts);
    return sendsJson ? route : { ...route, prepare };
  }

  /** Asks the tokens in these alerts for their decimals, unless the monitor gives them or they are known. */
  learnDecimals(alerts: readonly Pick<Message, "network" | "body">[]): Promise<void> {
    return this.tokens.learn(alerts, (id) => this.monitor(id)?.decimals === undefined);
  }

  decimalsOf(monitor: string, network: string, occurrence?: Occurrence): Decimals | undefined {
    return this.monitor(monitor)?.decimals ?? (occurrence && this.tokens.of(network, occurrence));
  }

  /** A sink that two files have alike gets the alerts of both files' monitors from either daemon. */
  setPeerMonitors(monitors: Readonly<Resources["monitors"]>): void {
    this.peerMonitors = byId(monitors);
  }

  private monitor(id: string): Monitor | undefined {
    return this.monitors.get(id) ?? this.peerMonitors.get(id);
  }

  close(): Promise<void> {
    return this.apply({ sinks: {}, monitors: [] }, () => false);
  }
}
