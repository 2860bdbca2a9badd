import { InputError } from "../../errors.js";
import type { Database } from "../../store/database.js";
import { ResourceStore, type StoredResource } from "../../store/resource-store.js";
import type { Config, Resources } from "../config/config-schema.js";
import { referenceMistakes } from "../config/references.js";

export type Kind = keyof Resources;

/** A checked resource, or with no body its removal. */
export type Change = StoredResource & { readonly kind: Kind };

/** The resources of one kind, by id. */
export function byId(resources: Resources, kind: Kind): Map<string, unknown> {
  const declared = resources[kind];
  if (!Array.isArray(declared)) return new Map(Object.entries(declared));
  return new Map(declared.map((entry) => ["id" in entry ? entry.id : entry.subscriptionId, entry]));
}

/** The file's resources with the stored ones. Where both have an id, the file's stands. */
function merge(config: Config, stored: readonly StoredResource[]): Resources {
  const of = (kind: Kind) => {
    const declared = byId(config, kind);
    const added = stored.filter((row) => row.kind === kind && !declared.has(row.id));
    return new Map([...declared, ...added.map(({ id, body }) => [id, body] as const)]);
  };
  const resources = {
    specs: Object.fromEntries(of("specs")),
    sinks: Object.fromEntries(of("sinks")),
    monitors: [...of("monitors").values()],
    workers: [...of("workers").values()],
    backstops: [...of("backstops").values()],
  } as Resources;
  const [mistake] = referenceMistakes({ ...resources, networks: config.networks });
  if (!mistake) return resources;
  const [kind, place] = mistake.path as [Kind | "networks", number];
  const id = kind === "networks" ? place : [...byId(resources, kind).keys()][place];
  throw new InputError("invalid_reference", `${kind}/${id}: ${mistake.message}`, {
    hint: "What was made through the API counts too. Change or delete it before removing what it uses.",
  });
}

/** A version of everything that the daemon is to run: the config file's part, and the part made through the API. */
export class Inventory {
  readonly resources: Resources;

  private constructor(
    readonly config: Config,
    private readonly stored: readonly StoredResource[],
    readonly version: string,
  ) {
    this.resources = merge(config, stored);
  }

  static async load(database: Database, config: Config): Promise<Inventory> {
    const store = new ResourceStore(database);
    // In this order, a write in between makes the version look old, and it is loaded again.
    const version = await store.version();
    return new Inventory(config, await store.all(), version);
  }

  /** True for what the config file declares, which the API cannot change. */
  declares(kind: Kind, id: string): boolean {
    return byId(this.config, kind).has(id);
  }

  /** Throws if the change would leave a name that points at nothing. */
  with(change: Change): Inventory {
    const others = this.stored.filter(({ kind, id }) => kind !== change.kind || id !== change.id);
    return new Inventory(this.config, change.body === undefined ? others : [...others, change], this.version);
  }

  /** The change that would put a resource back as it is here. */
  storedAs({ kind, id }: Change): Change {
    return { kind, id, body: this.stored.find((row) => row.kind === kind && row.id === id)?.body };
  }

  async isCurrent(database: Database): Promise<boolean> {
    return (await new ResourceStore(database).version()) === this.version;
  }
}
