import { pathWith, post } from "../api/request.js";
import type { Concern, List, SubjectKind } from "../api/types.js";
import { useAction } from "../api/use-action.js";
import { useQuery } from "../api/use-query.js";
import { Icon } from "./icon.js";
import { Report } from "./report.js";
import { Time } from "./time.js";

export const toneOf = ({ severity }: Concern) => (severity === "critical" ? "bad" : "warn");

/** The daemon's concerns about one subject, or about every subject of a kind, the gravest first. */
export function useConcerns(kind: SubjectKind, id?: string): readonly Concern[] {
  return useQuery<List<Concern>>(pathWith("concerns", { kind, id })).data?.items ?? [];
}

/** The row stays until the next poll, so that a second click cannot land on the one that would move into its place. */
export function Acknowledge({ label, ids }: { label: string; ids: readonly string[] }) {
  const action = useAction<unknown>();
  if (action.result) return <span role="status">Acknowledged</span>;
  return (
    <>
      <button
        type="button"
        aria-busy={action.busy}
        onClick={() => action.run(() => post("concerns/acknowledge", { ids }))}
      >
        {label}
      </button>
      {action.error && <span role="alert">{action.error.message}</span>}
    </>
  );
}

interface ListProps {
  concerns: readonly Concern[];
  /** The page on which a concern can be dealt with. */
  linkOf?: (concern: Concern) => string | undefined;
}

/** Each concern's cause and next step. It draws nothing when there are none. */
export function ConcernList({ concerns, linkOf }: ListProps) {
  if (concerns.length === 0) return null;
  return (
    <ul class="concerns" aria-label="Concerns">
      {concerns.map((concern) => {
        const { id, severity, message, hint, since, acknowledgeable } = concern;
        const href = linkOf?.(concern);
        return (
          <li key={`${id} ${since}`} class={`notice ${toneOf(concern)}`}>
            <Icon name={severity === "critical" ? "cross" : "alert"} />
            <div>
              <p>
                <Report text={message} />
              </p>
              <p class="muted">
                <Report text={hint} />
              </p>
              <div class="concern-foot">
                <span class="muted">
                  Since <Time ms={since} />
                </span>
                {href && <a href={href}>Review</a>}
                {acknowledgeable && <Acknowledge label="Acknowledge" ids={[id]} />}
              </div>
            </div>
          </li>
        );
      })}
    </ul>
  );
}

export function SubjectConcerns({ kind, id }: { kind: SubjectKind; id?: string }) {
  return <ConcernList concerns={useConcerns(kind, id)} />;
}
