import type { Args } from "../../../chain/xdr/value.js";
import {
  CONCERN_KINDS,
  type ConcernType,
  isConcernType,
  SUBJECT_KINDS,
  type SubjectKind,
} from "../../../notify/concern-kinds.js";
import { clip } from "../../../notify/format/clip.js";
import { oneLine } from "../../../notify/format/one-line.js";
import type { Notice } from "../../../notify/notice.js";
import type { Concern } from "../../server/schemas/concerns.js";

const MAX_MESSAGE = 1_000;

/** Trouble as it is found. It has a notice's form, so that a concern and its notice get one id. */
export interface Finding {
  readonly type: ConcernType;
  /** Whose sinks hear of it. What is about no one network goes by the first. */
  readonly network: string;
  readonly workerId?: string;
  readonly message: string;
  readonly data?: Args;
  /** These three default to what its kind gives. */
  readonly subject?: Concern["subject"];
  readonly severity?: Concern["severity"];
  readonly hint?: string;
  /** When it began, if that is stored. Default: when it was first found. */
  readonly since?: number;
  /** It is no concern until it has lasted this long. */
  readonly afterMs?: number;
  /** Set on a past loss that the store shows. It rises with each new loss, and an acknowledgement holds up to it. */
  readonly mark?: number;
  /** The key of the daemon that found it, where only daemons with that key are concerned. */
  readonly operator?: string;
  /** Of a remembered one: what its monitor or worker was then, and when it last happened. */
  readonly basis?: string;
  readonly happenedAt?: number;
}

/** Undefined for a notice that tells of no trouble. */
export function findingOf(network: string, { type, workerId, message, data }: Notice): Finding | undefined {
  return isConcernType(type) ? { type, network, workerId, message, data } : undefined;
}

function membersOf({ network, workerId, data }: Finding): Record<string, unknown> {
  return { daemon: "sidereal", ...data, network, worker: workerId };
}

/** Empty for a finding that is about no monitor. */
export function monitorOf({ data }: Finding): string {
  return typeof data?.monitor === "string" ? data.monitor : "";
}

export function isRemembered({ type, data = {} }: Finding): boolean {
  const { remembered, rememberedIf } = CONCERN_KINDS[type];
  return remembered !== undefined && (rememberedIf?.(data) ?? true);
}

const isName = (member: unknown) => typeof member === "string" || typeof member === "number";

export function idOf(finding: Finding): string {
  const { about, rememberedIf } = CONCERN_KINDS[finding.type];
  const members = membersOf(finding);
  const parts = [finding.type, ...about.map((name) => members[name]).filter(isName)];
  // One subject can have both a past loss and present trouble of one kind.
  if (rememberedIf && isRemembered(finding)) parts.push("past");
  return parts.join(":").replace(/[^\w.:-]+/g, "-");
}

export function subjectOf(finding: Finding): Concern["subject"] {
  if (finding.subject) return finding.subject;
  const { subject, about } = CONCERN_KINDS[finding.type];
  const members = membersOf(finding);
  const id = members[about[0] ?? ""];
  const kind: SubjectKind | undefined =
    subject === "resource" ? SUBJECT_KINDS.find((one) => `${one}s` === members.kind) : subject;
  return kind && typeof id === "string" ? { kind, id } : { kind: "network", id: finding.network };
}

export function concernOf(id: string, finding: Finding, foundAt: number): Concern {
  const kind = CONCERN_KINDS[finding.type];
  const members = membersOf(finding);
  const isLoss = finding.mark !== undefined || isRemembered(finding);
  const isRepeat = kind.remembered === "once" && (finding.happenedAt ?? 0) > foundAt;
  const message = clip(oneLine(finding.message), MAX_MESSAGE);
  return {
    id,
    severity: finding.severity ?? (kind.severity === "warning" ? "warning" : "critical"),
    subject: subjectOf(finding),
    message: isRepeat ? `${message.replace(/\.$/, "")}. This is the latest of several` : message,
    since: finding.since ?? foundAt,
    hint: (finding.hint ?? kind.hint).replace(/\{(\w+)\}/g, (_tag, name: string) => String(members[name])),
    ...(isLoss && { acknowledgeable: true }),
  };
}

const rankOf = ({ severity, subject }: Concern) =>
  (severity === "critical" ? 0 : SUBJECT_KINDS.length) + SUBJECT_KINDS.indexOf(subject.kind);

/** The gravest first, and a cause before what follows from it: a network before its workers, a refusal before a miss. */
export function byGravity(a: Concern, b: Concern): number {
  const pastLast = Number(a.acknowledgeable ?? false) - Number(b.acknowledgeable ?? false);
  return rankOf(a) - rankOf(b) || pastLast || a.since - b.since || (a.id < b.id ? -1 : 1);
}
