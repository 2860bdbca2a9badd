import type { ComponentChildren } from "preact";
import type { Query } from "../api/use-query.js";
import { printableLines } from "../format/text.js";
import { Icon, type IconName } from "./icon.js";

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="orbit">
        <Icon name={icon} />
      </span>
      <p class="strong">{title}</p>
      {children && <p class="muted">{children}</p>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  return (
    <div class="notice bad" role="alert">
      <Icon name="alert" />
      {/\^\s*$/m.test(error.message) ? (
        <pre tabIndex={0}>{printableLines(error.message)}</pre>
      ) : (
        <p>{printableLines(error.message)}</p>
      )}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** A query's answer, or why there is none. After a failure the last answer stays, under the reason. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, refresh } = query;
  // The shell already says once, for the whole page, that the daemon is away.
  const shown = error && (data === undefined || error.code !== "unreachable");
  return (
    <>
      {shown && <Failure error={error} retry={refresh} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export function Success({ children }: { children: ComponentChildren }) {
  return (
    <div class="notice good" role="status">
      <Icon name="check" />
      <p>{children}</p>
    </div>
  );
}
