// Every way in which the daemon can fail at its job. A kind's name is also the type of the notice that tells of it.

import type { Args } from "../chain/xdr/value.js";

export const SUBJECT_KINDS = [
  "daemon",
  "network",
  "account",
  "sink",
  "monitor",
  "worker",
  "backstop",
  "list",
  "spec",
] as const;

export type SubjectKind = (typeof SUBJECT_KINDS)[number];

export interface ConcernKind {
  /** As a pager is told. A call or an alert that is not coming is at least an `error`, and its concern is `critical`. */
  readonly severity: "warning" | "error" | "critical";
  /** `resource` leaves it to the notice's `data.kind`. */
  readonly subject: SubjectKind | "resource";
  /** The members of a notice's `data` that tell one concern from another. The first is the subject's id. */
  readonly about: readonly string[];
  readonly description: string;
  /** The next step, where `{name}` stands for a member of the notice's `data`. */
  readonly hint: string;
  /** The type of the notice that ends it, if it has one of its own. */
  readonly endedBy?: string;
  /** No stage sends this notice. The daemon does, once the concern has lasted a minute. */
  readonly isToldByReview?: true;
  /**
   * Set where nothing shows the trouble afterwards, so that the notice itself raises the concern, until someone
   * acknowledges it. One that is `recurring` is raised by every repeat, and ends after a day without any.
   */
  readonly remembered?: "once" | "recurring";
  /** Narrows `remembered` to some of the kind's notices. */
  readonly rememberedIf?: (data: Args) => boolean;
  /** A remembered concern also ends when its monitor or worker is edited. */
  readonly endsOnEdit?: true;
}

const network = { subject: "network", about: ["network"] } as const;
const operator = { subject: "account", about: ["operator", "network"] } as const;
const account = { subject: "account", about: ["account", "network"] } as const;
const sink = { subject: "sink", about: ["sink"] } as const;
const monitor = { subject: "monitor", about: ["monitor"] } as const;
const worker = { subject: "worker", about: ["worker"] } as const;
const resource = { subject: "resource", about: ["id", "kind"] } as const;
const pastWindows = {
  remembered: "once",
  rememberedIf: (data: Args) => data.isPast === true,
  endsOnEdit: true,
} as const;

const KINDS = {
  "daemon.store_away": {
    subject: "daemon",
    about: ["daemon"],
    severity: "critical",
    isToldByReview: true,
    description: "The store cannot be read or written",
    hint: "Check the database, and the disk under it. The daemon's log has the error, and it goes on by itself.",
  },
  "daemon.loop_failed": {
    subject: "daemon",
    about: ["daemon", "loop"],
    severity: "error",
    isToldByReview: true,
    description: "One of the daemon's loops has crashed, or keeps failing",
    hint: "It is tried again by itself. If this stays, see the daemon's log.",
  },
  "daemon.reload_refused": {
    subject: "daemon",
    about: ["daemon"],
    severity: "warning",
    isToldByReview: true,
    description: "The config file was refused at a reload, so the daemon still runs the old one",
    hint: "Mend the file, try it with `sidereal check`, and send the daemon SIGHUP again.",
  },
  "network.rpc_down": {
    ...network,
    severity: "critical",
    endedBy: "network.rpc_recovered",
    description: "No endpoint gives ledgers",
    hint: "Check the endpoints under `rpc`, or add another. Sidereal goes on from where it stopped.",
  },
  "network.endpoint_failing": {
    ...network,
    about: ["network", "endpoint"],
    severity: "warning",
    isToldByReview: true,
    description: "One endpoint fails, lags, limits its rate or serves another network",
    hint: "Mend the endpoint {endpoint}, or take it out of `rpc`.",
  },
  "network.tip_stale": {
    ...network,
    severity: "critical",
    isToldByReview: true,
    description: "The endpoints answer, but their newest ledger is old or does not move",
    hint: "Use a node that is in sync. If the ledger is in fact the newest, check this host's clock.",
  },
  "network.config_pending": {
    ...network,
    severity: "error",
    isToldByReview: true,
    description: "The monitors and workers cannot be put in force",
    hint: "`sidereal check` shows what is in the way. The daemon keeps trying.",
  },
  "network.protocol_newer": {
    ...network,
    severity: "warning",
    description: "The network's protocol is newer than this release reads",
    hint: "Upgrade Sidereal.",
  },
  "source.halted": {
    ...network,
    severity: "critical",
    description: "Reading has stopped at something that no retry mends, such as a wrong network",
    hint: "Mend the cause. The source tries again every 30 seconds.",
  },
  "source.behind": {
    ...network,
    severity: "warning",
    isToldByReview: true,
    description: "The source has been behind the tip, or held up, for half a minute",
    hint: "Alerts are late, and none is lost. If the lag does not shrink, use a faster endpoint.",
  },
  "source.paused": {
    ...network,
    severity: "warning",
    isToldByReview: true,
    description: "Someone has paused the source",
    hint: "Resume it with `POST /v1/networks/{network}/resume`.",
  },
  "source.gap": {
    ...network,
    severity: "error",
    description: "Ledgers were skipped",
    hint: "To send what they held, run `sidereal deliveries replay --monitor ID --from {from} --to {to}`. Old ledgers need an `archive`.",
  },
  "source.calls_unseen": {
    ...network,
    severity: "warning",
    remembered: "recurring",
    description: "Nested calls or errors cannot be seen without diagnostic events",
    hint: "Use a node that records diagnostic events, or give the monitors `nested: false`.",
  },
  "source.fees_unknown": {
    ...network,
    severity: "warning",
    remembered: "recurring",
    description: "Fee events cannot be seen",
    hint: "Use a node that serves getLedgers, or select no fee events.",
  },
  "operator.signer_down": {
    ...operator,
    severity: "critical",
    endedBy: "operator.signer_recovered",
    description: "The signer does not sign",
    hint: "Check the network's `signer` and its credentials. The calls that wait are then made.",
  },
  "operator.low_balance": {
    ...account,
    severity: "warning",
    description: "An account that pays fees is below `lowBalanceStroops`",
    hint: "Send lumens to the account.",
  },
  "operator.unusable_account": {
    ...account,
    severity: "error",
    description: "The operator's key cannot use a channel or a fee account",
    hint: "Mend the account, or take it out of the config. `sidereal channels list` shows each channel.",
  },
  "operator.channels_short": {
    ...operator,
    severity: "warning",
    description: "There are too few channel accounts for the schedules",
    hint: "`sidereal check` says how many accounts the schedules need.",
  },
  "operator.anchor_failed": {
    ...operator,
    severity: "warning",
    description: "The workers' newest terms cannot be anchored",
    hint: "Mend the cause, or set `anchor: false` on the network.",
  },
  "operator.foreign_anchor": {
    ...operator,
    severity: "error",
    description: "The operator's account has an anchor that this store does not know",
    hint: "`sidereal anchors` shows the store's log beside the account's anchor.",
  },
  "operator.keep_alive_failed": {
    ...network,
    about: ["network", "id"],
    severity: "error",
    description: "`keepAlive` cannot keep a contract alive",
    hint: "Mend the cause. The daemon looks again within an hour, and at a restart.",
  },
  "operator.fee_unknown": {
    ...network,
    severity: "warning",
    description: "The fee of a worker's next call cannot be estimated",
    hint: "`sidereal check` simulates each worker's call.",
  },
  "sink.failing": {
    ...sink,
    severity: "error",
    endedBy: "sink.recovered",
    description: "A sink's deliveries fail",
    hint: "Mend the receiver or the sink's settings. `sidereal sinks retry {sink}` tries it at once.",
  },
  "sink.stranded": {
    ...sink,
    severity: "error",
    isToldByReview: true,
    description: "Alerts wait for a sink that was renamed or removed",
    hint: "Give a sink that name again to deliver them, or drop them with `sidereal deliveries discard --sink {sink} --state {state}`.",
  },
  "delivery.dead": {
    ...sink,
    severity: "warning",
    endedBy: "delivery.cleared",
    description: "A sink has dead letters",
    hint: "Mend the receiver, then run `sidereal deliveries replay --sink {sink}`, or discard them.",
  },
  "monitor.cannot_match": {
    ...monitor,
    severity: "error",
    description: "A monitor can match nothing as it is written",
    hint: "Edit the monitor. `sidereal spec` lists what a contract declares.",
  },
  "monitor.where_error": {
    ...monitor,
    severity: "warning",
    remembered: "recurring",
    endsOnEdit: true,
    description: "A monitor's filter has failed on an occurrence",
    hint: "Mend the monitor's `where`. Then send what it left out, from the ledger of its first notice: `sidereal deliveries replay --monitor {monitor} --from LEDGER --to LEDGER`.",
  },
  "monitor.spec_outdated": {
    ...monitor,
    about: ["monitor", "contractId"],
    severity: "warning",
    remembered: "once",
    // The plan in force shows which monitors are on an old spec. It shows neither a misfit nor an unreadable spec.
    rememberedIf: (data) => "occurrenceId" in data || data.monitor === undefined,
    endsOnEdit: true,
    description: "A contract no longer fits the spec that a monitor reads it with",
    hint: "See what the contract declares with `sidereal spec {contractId}`, and edit the monitor to fit.",
  },
  "monitor.suspended": {
    ...monitor,
    about: ["monitor", "sink"],
    severity: "error",
    endedBy: "monitor.resumed",
    description: "A monitor's backlog for a sink is full",
    hint: "Mend the sink {sink}. The monitor then resumes, and what it left out can be replayed.",
  },
  "monitor.replay_due": {
    ...monitor,
    about: ["monitor", "sink"],
    severity: "error",
    isToldByReview: true,
    description: "What a suspended monitor left out has not been replayed",
    hint: "Run `sidereal deliveries replay --suspension {suspension}`.",
  },
  "monitor.replay_failed": {
    ...monitor,
    about: ["monitor", "replay"],
    severity: "error",
    remembered: "once",
    rememberedIf: (data) => "fromLedger" in data,
    description: "A replay or a look-back is held up, or has skipped ledgers",
    hint: "Old ledgers need an `archive` on the network. `sidereal deliveries replays` lists the replays, and cancels one.",
  },
  "monitor.read_failed": {
    ...monitor,
    severity: "error",
    endedBy: "monitor.read_recovered",
    description: "A monitor's `read` fails",
    hint: "Mend the monitor's `read` or its `when`. Until then its alarm stays as it is.",
  },
  "monitor.rate_overflow": {
    ...monitor,
    severity: "error",
    remembered: "recurring",
    endsOnEdit: true,
    description: "A `rate` has more to count than it can hold",
    hint: "Narrow the monitor's selector, or its `by`.",
  },
  "monitor.paused": {
    ...monitor,
    severity: "warning",
    isToldByReview: true,
    description: "A monitor is paused, and matches nothing",
    hint: "Run `sidereal monitor resume {monitor}`.",
  },
  "monitor.muted": {
    ...monitor,
    severity: "warning",
    isToldByReview: true,
    description: "A monitor is muted, and its sinks get none of its alerts",
    hint: "Run `sidereal monitor unmute {monitor}`.",
  },
  "monitor.unmatched": {
    ...monitor,
    severity: "error",
    remembered: "once",
    description: "Ledgers were read while no running daemon had the monitor",
    hint: "Replay those ledgers if you need their matches.",
  },
  "worker.missed": {
    ...worker,
    severity: "error",
    remembered: "once",
    description: "A worker has missed a window",
    hint: "Mend the cause if it lasts, and then acknowledge the miss. The verdict stays.",
  },
  "worker.rejected": {
    ...worker,
    severity: "error",
    description: "The contract refuses a worker's call",
    hint: 'Mend what the contract refuses, and the call is made. If the error means "not yet", list it in `notDueErrors`.',
  },
  "worker.failed": {
    ...worker,
    severity: "error",
    description: "A worker's call cannot be sent or has failed, as when its fee is over the cap",
    hint: "Mend the cause. `sidereal worker retry {worker}` tries again at once.",
  },
  "worker.attempts": {
    ...worker,
    severity: "error",
    description: "A window has used up its paid attempts",
    hint: "Mend the cause, then run `sidereal worker retry {worker}`.",
  },
  "worker.budget": {
    ...worker,
    severity: "error",
    description: "A worker has used up its fee budget for the day",
    hint: "Raise the worker's `limits.dailyFeeStroops`, or wait for midnight UTC.",
  },
  "worker.fee_forecast": {
    ...worker,
    severity: "warning",
    description: "A worker's next call will cost more than its limits allow",
    hint: "Raise the limit before the call is due. `sidereal cost` shows the estimate.",
  },
  "worker.unbuildable": {
    ...worker,
    ...pastWindows,
    severity: "error",
    description: "A window's arguments cannot be built",
    hint: "Mend the worker's `args`.",
  },
  "worker.condition": {
    ...worker,
    ...pastWindows,
    severity: "error",
    description: "A worker's trigger cannot read its condition or its events",
    hint: "Mend the worker's `trigger`, or the contract that it reads. `sidereal check` tries it.",
  },
  "worker.guarded": {
    ...worker,
    severity: "error",
    isToldByReview: true,
    description: "A worker's price guards hold its call back",
    hint: "Check the worker's oracles. The call is made once its guards pass.",
  },
  "worker.breaker_opened": {
    ...worker,
    severity: "error",
    description: "A worker's breaker is open",
    hint: "Once the prices can be trusted, run `sidereal breaker reenable {worker} --reason TEXT`.",
  },
  "worker.paused": {
    ...worker,
    severity: "warning",
    isToldByReview: true,
    description: "Someone has paused a worker",
    hint: "Run `sidereal worker resume {worker}`.",
  },
  "worker.stalled": {
    ...worker,
    severity: "error",
    isToldByReview: true,
    description: "A worker's windows cannot be brought up to date",
    hint: "Mend the cause. It is tried again in every ledger.",
  },
  "worker.unknown": {
    ...worker,
    severity: "error",
    description: "No history tells whether a window was settled",
    hint: "`sidereal claims list` says what to look up. Then run `sidereal claims resolve`.",
  },
  "worker.held": {
    ...worker,
    ...pastWindows,
    severity: "error",
    description: "Windows wait for a person's decision, as after an edit",
    hint: "See `sidereal claims list`, and decide with `sidereal claims resolve`.",
  },
  "worker.given_up": {
    ...worker,
    severity: "error",
    description: "Windows were given up",
    hint: "`sidereal worker retry {worker}` tries them again.",
  },
  "worker.waiting": {
    ...worker,
    severity: "error",
    description: "Windows are past their deadline behind the worker that goes first",
    hint: "See to the worker that its `after` names.",
  },
  "backstop.standing_down": {
    subject: "backstop",
    about: ["worker"],
    severity: "error",
    description: "A backstop would make no call",
    hint: "It needs the operator's newest manifest, best through a `manifestUrl`. It also waits out an open breaker.",
  },
  "backstop.manifest_failed": {
    subject: "backstop",
    about: ["backstop"],
    severity: "warning",
    isToldByReview: true,
    description: "A backstop's `manifestUrl` gives nothing usable",
    hint: "Check the `manifestUrl`. The backstop goes on under the terms that it has.",
  },
  "resource.set_aside": {
    ...resource,
    severity: "error",
    description: "Something that was made through the API cannot run",
    hint: "Correct or delete it, at /v1/{kind}/{id}.",
  },
  "resource.sink_missing": {
    ...resource,
    severity: "warning",
    description: "Something that was made through the API names a sink that is gone",
    hint: "Add that sink again, or change `notify` at /v1/{kind}/{id}.",
  },
  "resource.conflict": {
    ...resource,
    severity: "warning",
    description: "Two daemons on one store use one id for different things",
    hint: "Make the two config files agree, or rename it in one of them.",
  },
} as const satisfies Record<string, ConcernKind>;

export type ConcernType = keyof typeof KINDS;

export const CONCERN_KINDS: Readonly<Record<ConcernType, ConcernKind>> = KINDS;

export function isConcernType(type: string): type is ConcernType {
  return Object.hasOwn(CONCERN_KINDS, type);
}

/** The notice that ends a concern whose kind has no `endedBy`. Its `data.incident` is the key of what it resolves. */
export const CONCERN_ENDED = "concern.ended";
