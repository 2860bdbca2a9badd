import type { Route } from "../../watch/outbox/dispatcher.js";
import { createPresenter } from "../../watch/sinks/presenter.js";
import type { Config, Resources } from "../config/config-schema.js";
import { type Components, pick } from "./components.js";

/** The open sinks. One whose settings have not changed keeps its connections. */
export class Routes {
  current: ReadonlyMap<string, Route & { readonly key: string }> = new Map();
  private decimals = new Map<string, number | undefined>();

  constructor(
    private readonly types: Components["sinks"],
    private readonly networks: Config["networks"],
  ) {}

  async apply({ sinks, monitors }: Pick<Resources, "sinks" | "monitors">, publicOnly: (sink: string) => boolean) {
    const before = this.current;
    this.decimals = new Map(monitors.map(({ id, decimals }) => [id, decimals]));
    const routes = Object.entries(sinks).map(([name, settings]) => {
      const key = JSON.stringify([settings, publicOnly(name)]);
      const known = before.get(name);
      if (known?.key === key) return [name, known] as const;
      const present = createPresenter({
        template: "template" in settings ? settings.template : undefined,
        passphraseOf: (network) => this.networks[network]?.passphrase,
        decimalsOf: (monitor) => this.decimals.get(monitor),
      });
      const open = pick(this.types, settings.type, "sinks", name, "type");
      const sink = open(settings as never, { present, publicOnly: publicOnly(name) });
      return [name, { key, sink, maxAttempts: settings.maxAttempts, retryMs: settings.retryMs }] as const;
    });
    this.current = new Map(routes);
    const dropped = [...before].filter(([name, route]) => this.current.get(name) !== route);
    await Promise.allSettled(dropped.map(async ([, { sink }]) => sink.close?.()));
  }

  close(): Promise<void> {
    return this.apply({ sinks: {}, monitors: [] }, () => false);
  }
}
