import type { Kysely, RawBuilder } from "kysely";
import { SiderealError } from "../../base/errors.js";
import { sources } from "../migrations/0001-sources.js";
import { outbox } from "../migrations/0002-outbox.js";
import { specs } from "../migrations/0003-specs.js";
import { workers } from "../migrations/0004-workers.js";
import { breakers } from "../migrations/0005-breakers.js";
import { verdicts } from "../migrations/0006-verdicts.js";
import { activity } from "../migrations/0007-activity.js";
import { resources } from "../migrations/0008-resources.js";
import { probes } from "../migrations/0009-probes.js";
import { arrears } from "../migrations/0010-arrears.js";
import { channels } from "../migrations/0011-channels.js";
import { indexes } from "../migrations/0012-indexes.js";
import { owners } from "../migrations/0013-owners.js";
import { sinks } from "../migrations/0014-sinks.js";
import { outages } from "../migrations/0015-outages.js";
import { windowKinds } from "../migrations/0016-window-kinds.js";
import { anchors } from "../migrations/0017-anchors.js";
import { watching } from "../migrations/0018-watching.js";
import { items } from "../migrations/0019-items.js";
import { controls } from "../migrations/0020-controls.js";
import { upkeep } from "../migrations/0021-upkeep.js";
import { setbacks } from "../migrations/0022-setbacks.js";
import { matchKeys } from "../migrations/0023-match-keys.js";
import { concerns } from "../migrations/0024-concerns.js";
import { closings } from "../migrations/0025-closings.js";
import { landmarks } from "../migrations/0026-landmarks.js";
import { configs } from "../migrations/0027-configs.js";
import { type Migration, schemaOf } from "../migrations/migration.js";

/** The part of `Database` that migrating uses. */
interface Store {
  readonly dialect: "sqlite" | "postgres";
  readonly now: RawBuilder<number>;
  tables<Tables>(): Kysely<Tables>;
  exclusively(name: string, work: (transaction: Store) => Promise<void>): Promise<void>;
}

const migrations: readonly Migration[] = [
  sources,
  outbox,
  specs,
  workers,
  breakers,
  verdicts,
  activity,
  resources,
  probes,
  arrears,
  channels,
  indexes,
  owners,
  sinks,
  outages,
  windowKinds,
  anchors,
  watching,
  items,
  controls,
  upkeep,
  setbacks,
  matchKeys,
  concerns,
  closings,
  landmarks,
  configs,
];

/** The store's format is the number of its last migration. */
export const STORE_FORMAT = migrations.length;

interface Tables {
  migrations: { number: number; applied_at: number };
}

/** Throws for a store that a newer version has written. */
export async function formatOf(database: Store): Promise<number> {
  const rows = database.tables<Tables>().selectFrom("migrations").select("number");
  const format = (await rows.orderBy("number", "desc").executeTakeFirst())?.number ?? 0;
  if (format <= STORE_FORMAT) return format;
  const message = `The store has format ${format}, and this version of Sidereal reads up to ${STORE_FORMAT}`;
  throw new SiderealError("store_too_new", message, { hint: "Upgrade Sidereal. The store was not changed." });
}

/** Runs the missing migrations in one transaction, so replicas that start together migrate once. */
export function migrate(database: Store, upTo = STORE_FORMAT): Promise<void> {
  return database.exclusively("migrate", async (transaction) => {
    const query = transaction.tables<Tables>();
    await query.schema
      .createTable("migrations")
      .ifNotExists()
      .addColumn("number", "bigint", (column) => column.primaryKey())
      .addColumn("applied_at", "bigint", (column) => column.notNull())
      .execute();
    const format = await formatOf(transaction);
    for (const [index, migration] of migrations.slice(0, upTo).entries()) {
      if (index < format) continue;
      await migration(schemaOf(transaction.tables(), transaction.dialect));
      await query
        .insertInto("migrations")
        .values({ number: index + 1, applied_at: transaction.now })
        .execute();
    }
  });
}
