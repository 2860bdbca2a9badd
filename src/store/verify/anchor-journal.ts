import type { AnchorJournal } from "../../verify/anchors/log-store.js";
import type { Database } from "../database/database.js";
import { SqlChoreJournal } from "../workers/chore-journal.js";

export class SqlAnchorJournal extends SqlChoreJournal implements AnchorJournal {
  constructor(database: Database) {
    super(database, "anchor");
  }
}
