import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import type { Status } from "../api/types.js";
import { useQuery } from "../api/use-query.js";
import { formatClock } from "../format/time.js";
import { FeedPage } from "../pages/feed/feed-page.js";
import { LettersPage } from "../pages/letters/letters-page.js";
import { MonitorFormPage } from "../pages/monitors/monitor-form-page.js";
import { MonitorsPage } from "../pages/monitors/monitors-page.js";
import { OperatorsPage } from "../pages/operators/operators-page.js";
import { OverviewPage } from "../pages/overview/overview-page.js";
import { SinkFormPage } from "../pages/sinks/sink-form-page.js";
import { SinksPage } from "../pages/sinks/sinks-page.js";
import { WorkerPage } from "../pages/workers/worker-page.js";
import { WorkersPage } from "../pages/workers/workers-page.js";
import { Icon } from "../ui/icon.js";
import { Page } from "../ui/layout.js";
import { Empty, Failure, Loading } from "../ui/states.js";
import { Gate } from "./gate.js";
import { Rail } from "./rail.js";
import { type Route, useRoute } from "./route.js";

const STATUS_MS = 2000;
/** A request takes longer than this to time out, and a hidden tab makes none. */
const FRESH_MS = 7000;

interface ViewProps {
  route: Route;
  status: Status;
  /** The daemon has stopped answering, and `status` is its last word. */
  stale: boolean;
  onChange: () => void;
}

function View({ route: { section, id, query }, status, stale, onChange }: ViewProps) {
  if (section === "") return <OverviewPage status={status} stale={stale} />;
  if (section === "feed") return <FeedPage status={status} query={query} />;
  const form = { status, onSaved: onChange, id: id === "edit" ? (query.get("id") ?? "") : undefined };
  const isForm = id === "new" || id === "edit";
  if (section === "monitors") return isForm ? <MonitorFormPage {...form} /> : <MonitorsPage />;
  if (section === "sinks") return isForm ? <SinkFormPage {...form} /> : <SinksPage />;
  if (section === "workers")
    return id ? (
      <WorkerPage id={id} windowId={query.get("window") || undefined} status={status} onChange={onChange} />
    ) : (
      <WorkersPage status={status} />
    );
  if (section === "operators") return <OperatorsPage status={status} />;
  if (section === "dead-letters") return <LettersPage status={status} onChange={onChange} />;
  return (
    <Page title="Not found">
      <Empty icon="question" title="There is no such page">
        <a href="#/">Go to the overview</a>
      </Empty>
    </Page>
  );
}

/** A page that cannot be drawn says so, and leaves the others within reach. */
function GuardedView(props: ViewProps) {
  const [error, reset] = useErrorBoundary((cause) => console.error(cause));
  return error ? (
    <Failure error={new Error(`This page could not be drawn: ${error}`)} retry={reset} />
  ) : (
    <View {...props} />
  );
}

/** Whether an answer that arrived at this time is too old to vouch for the present. */
function useIsOld(at: number | undefined): boolean {
  const [old, setOld] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setOld(at), FRESH_MS);
    return () => clearTimeout(timer);
  }, [at]);
  return at !== undefined && old === at;
}

export function App() {
  const route = useRoute();
  const { data: status, error, at, refresh } = useQuery<Status>("status", STATUS_MS, { keepsPace: true });
  const isOld = useIsOld(at);
  const main = useRef<HTMLElement>(null);
  const focusMain = () => main.current?.focus({ preventScroll: true });

  useEffect(() => {
    const arrive = () => {
      focusMain();
      scrollTo(0, 0);
    };
    addEventListener("hashchange", arrive);
    return () => removeEventListener("hashchange", arrive);
  }, []);

  if (error?.status === 401) return <Gate onOpen={refresh} />;
  return (
    <div class="shell">
      <button type="button" class="skip" onClick={focusMain}>
        Skip to content
      </button>
      <Rail current={route.section} status={status} />
      <main ref={main} class="stack" tabIndex={-1}>
        {error && (
          <div class="notice bad offline" role="alert">
            <Icon name="alert" />
            <p>
              <strong>Disconnected.</strong> {error.message} {at && `What you see is from ${formatClock(at)} UTC. `}
              Trying again every {STATUS_MS / 1000} s.
            </p>
          </div>
        )}
        {status ? (
          <GuardedView
            key={route.visit}
            route={route}
            status={status}
            stale={error !== undefined || isOld}
            onChange={refresh}
          />
        ) : (
          !error && <Loading />
        )}
      </main>
    </div>
  );
}
