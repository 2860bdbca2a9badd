import { breathe } from "../../../base/breathe.js";
import type { AddressSet } from "../../../decode/matching/address-set.js";
import type { CustomSinks } from "../../../notify/outbox/route.js";
import { ResourceStore, type StoredResource } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { Origin } from "../../../workers/definition/ownership.js";
import type { Config, Resources } from "../../config/config-schema.js";
import { type Fault, Faults, faultOf } from "./faults.js";
import { type Fetched, fetchedIn, withFetched } from "./fetched-workers.js";
import { controlsIn, type MonitorControl, withControl } from "./monitor-controls.js";
import {
  byId,
  byPath,
  type Kind,
  keyOf,
  pathOf,
  RESOURCE_KINDS,
  type ResourceName,
  resourcesFrom,
} from "./resources.js";
import { soundResources } from "./sound-resources.js";
import { type CheckedBody, checkStoredBody } from "./stored-body.js";

/** A checked resource, or with no body its removal. A list's addresses come beside its body, which is empty. */
export type Change = StoredResource & ResourceName & { readonly addresses?: AddressSet };

/** A stored resource, with what came of checking its body. */
type Row = Change & { readonly text: string; readonly checked: CheckedBody };

interface Parts {
  readonly config: Config;
  readonly version: string;
  readonly sinks: CustomSinks | undefined;
  /** By path. */
  readonly rows: ReadonlyMap<string, Row>;
  readonly fetched: ReadonlyMap<string, Fetched>;
  readonly controls: ReadonlyMap<string, MonitorControl>;
}

function isOfKnownKind(row: StoredResource): row is Change {
  return RESOURCE_KINDS.some((kind) => kind === row.kind);
}

/** Only the bodies that `previous` did not have are checked. */
async function checkRows(stored: readonly StoredResource[], previous: Pick<Parts, "rows" | "sinks">) {
  const rows = new Map<string, Row>();
  for (const row of stored.filter(isOfKnownKind)) {
    const text = JSON.stringify(row.body);
    const known = previous.rows.get(pathOf(row));
    const checked = known?.text === text ? known.checked : await checkStoredBody(row, row.body, previous.sinks);
    rows.set(pathOf(row), { kind: row.kind, id: row.id, body: row.body, seq: row.seq, text, checked });
    await breathe();
  }
  return rows;
}

/** A body that fails its check is listed as it was stored, so that it can be read, corrected and sent back. */
function listedBody({ kind, id, body, checked }: Row): unknown {
  if (checked.ok) return checked.body;
  if (kind === "specs") return body;
  return kind === "sinks" ? { ...Object(body) } : { ...Object(body), [keyOf(kind)]: id };
}

function merge(config: Config, rows: readonly Row[]): Resources {
  return resourcesFrom((kind) => {
    const added = rows.filter((row) => row.kind === kind).map((row) => [row.id, listedBody(row)] as const);
    return new Map([...byId(config, kind), ...added]);
  });
}

/** A version of everything that the daemon is to run: the config file's part, and the part made through the API. */
export class DesiredState {
  readonly config: Config;
  /** Of the stored part. */
  readonly version: string;

  private constructor(
    private readonly parts: Parts,
    private readonly declared: ReadonlySet<string>,
    /** The paths of the workers that come from a `manifestUrl`, and of their backstops. */
    private readonly fetched: ReadonlySet<string>,
    /** Without the stored ones that are set aside for what can be told with no key and no chain. Monitors are as they run. */
    readonly resources: Resources,
    /** All of them. One that is set aside may lack what its type promises. */
    readonly listed: Resources,
    readonly faults: readonly Fault[],
  ) {
    this.config = parts.config;
    this.version = parts.version;
  }

  private static async of(parts: Parts): Promise<DesiredState> {
    const { config } = parts;
    const declared = new Set(byPath(config).keys());
    // Where both have an id, the file's stands.
    const rows = [...parts.rows.values()].filter((row) => !declared.has(pathOf(row)));
    const { resources: listed, inUse } = withFetched(merge(config, rows), parts.fetched);
    const covering = listed.backstops.filter(({ workerId }) => inUse.has(workerId));
    const fetched = new Set([
      ...[...inUse].map((id) => pathOf({ kind: "workers", id })),
      ...covering.map(({ subscriptionId: id }) => pathOf({ kind: "backstops", id })),
    ]);
    const isStored = (path: string) => fetched.has(path) || (parts.rows.has(path) && !declared.has(path));
    const faults = new Faults((name) => isStored(pathOf(name)));
    for (const row of rows) if (!row.checked.ok) faults.add(faultOf(row, row.checked.error));
    const sound = await soundResources(listed, config, faults);
    const monitors = sound.monitors.map((monitor) => withControl(monitor, parts.controls.get(monitor.id)));
    const resources = { ...sound, monitors };
    return new DesiredState(parts, declared, fetched, resources, listed, faults.all);
  }

  private static async read(
    database: Database,
    base: Omit<Parts, "version" | "fetched" | "controls">,
  ): Promise<DesiredState> {
    const store = new ResourceStore(database);
    // In this order, a write in between makes the version look old, and it is loaded again.
    const version = await store.version();
    const all = await store.all();
    const rows = await checkRows(all, base);
    return DesiredState.of({ ...base, version, rows, fetched: fetchedIn(all), controls: controlsIn(all) });
  }

  /** @param sinks The types that an embedding program adds. Unless this is given, no stored sink is opened to try it. */
  static load(database: Database, config: Config, sinks?: CustomSinks): Promise<DesiredState> {
    return DesiredState.read(database, { config, sinks, rows: new Map() });
  }

  /** As the store has it now, and perhaps with another config. */
  async refreshed(database: Database, config = this.config): Promise<DesiredState> {
    if (config === this.config && (await this.isCurrent(database))) return this;
    return DesiredState.read(database, { ...this.parts, config });
  }

  /** As it would be after a change. */
  async with(change: Change): Promise<DesiredState> {
    const rows = new Map(this.parts.rows);
    rows.delete(pathOf(change));
    if (change.body !== undefined) for (const [path, row] of await checkRows([change], this.parts)) rows.set(path, row);
    return DesiredState.of({ ...this.parts, rows });
  }

  /** True for what the config file declares, which the API cannot change. */
  declares(kind: Kind, id: string): boolean {
    return this.declared.has(pathOf({ kind, id }));
  }

  /** True for what rests on another operator's manifest. A fault in it is never the config file's. */
  isFetched(name: ResourceName): boolean {
    return this.fetched.has(pathOf(name));
  }

  /** What was last fetched of a worker, whether or not a backstop still asks for it. */
  lastFetched(workerId: string): Fetched | undefined {
    return this.parts.fetched.get(workerId);
  }

  controlOf(monitor: string): MonitorControl | undefined {
    return this.parts.controls.get(monitor);
  }

  /** A monitor's definition, with the pause or the mute that a person has ordered. */
  asItRuns(monitor: Monitor): Monitor {
    return withControl(monitor, this.controlOf(monitor.id));
  }

  /** Differs after each write of a resource that the API has stored. */
  versionOf(name: ResourceName): number | undefined {
    return this.declared.has(pathOf(name)) ? undefined : this.parts.rows.get(pathOf(name))?.seq;
  }

  originOf(id: string): Origin {
    const isAnchored = this.isFetched({ kind: "workers", id }) && this.lastFetched(id)?.isAnchored;
    return { stored: !this.declares("workers", id), isAnchored };
  }

  /** What the API has stored under a name, unless the config file has taken the name. */
  storedBody(name: ResourceName): unknown {
    return this.declared.has(pathOf(name)) ? undefined : this.parts.rows.get(pathOf(name))?.body;
  }

  /** What the API has stored under a name, if it passes its check, even where the config file has taken the name. */
  soundStoredBody(name: ResourceName): unknown {
    const checked = this.parts.rows.get(pathOf(name))?.checked;
    return checked?.ok ? checked.body : undefined;
  }

  async isCurrent(database: Database): Promise<boolean> {
    return (await new ResourceStore(database).version()) === this.version;
  }
}
