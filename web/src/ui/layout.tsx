import type { ComponentChildren } from "preact";
import { useEffect, useId } from "preact/hooks";

interface Titled {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Sidereal`;
  }, [title]);
}

interface PageProps extends Titled {
  parent?: { href: string; name: string };
  badge?: ComponentChildren;
}

export function Page({ title, note, actions, parent, badge, children }: PageProps) {
  useTitle(title);
  return (
    <>
      <header class="page-head">
        <div>
          {parent && (
            <a class="crumb" href={parent.href}>
              ← {parent.name}
            </a>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {note && <p class="muted">{note}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Card({ title, note, actions, children }: Titled) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header class="card-head">
        <div>
          <h2 id={id}>{title}</h2>
          {note && <p class="muted">{note}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** One figure. It belongs in a `<dl class="stats">`. */
export function Stat({
  label,
  note,
  children,
}: {
  label: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd class="figure">{children}</dd>
      {note && <dd class="muted">{note}</dd>}
    </div>
  );
}

export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(([name, fact]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{fact}</dd>
        </div>
      ))}
    </dl>
  );
}
