import { pathWith } from "../api/request.js";
import type { Concern, List, SubjectKind } from "../api/types.js";
import { useQuery } from "../api/use-query.js";
import { Icon } from "./icon.js";
import { Prose } from "./prose.js";
import { Time } from "./time.js";

export const toneOf = ({ severity }: Concern) => (severity === "critical" ? "bad" : "warn");

/** The daemon's concerns about one subject, or about every subject of a kind, the gravest first. */
export function useConcerns(kind: SubjectKind, id?: string): readonly Concern[] {
  return useQuery<List<Concern>>(pathWith("concerns", { kind, id })).data?.items ?? [];
}

/** Each concern's cause and next step. It draws nothing when there are none. */
export function ConcernList({ concerns }: { concerns: readonly Concern[] }) {
  if (concerns.length === 0) return null;
  return (
    <ul class="concerns" aria-label="Concerns">
      {concerns.map((concern) => (
        <li key={concern.id} class={`notice ${toneOf(concern)}`}>
          <Icon name={concern.severity === "critical" ? "cross" : "alert"} />
          <div>
            <p>
              <Prose text={concern.message} />
            </p>
            <p class="muted">
              <Prose text={concern.hint} /> Since <Time ms={concern.since} />.
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function SubjectConcerns({ kind, id }: { kind: SubjectKind; id?: string }) {
  return <ConcernList concerns={useConcerns(kind, id)} />;
}
