import type { UseQueryResult } from "@tanstack/react-query";
import { Component, type ReactNode, useId, useState } from "react";
import { isUnanswered } from "../api.ts";
import { stateOf } from "../words.ts";

export function Page(props: {
  title: string;
  beside?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <title>{`${props.title} · Oncepay`}</title>
      <div className="heading">
        <h1>{props.title}</h1>
        {props.beside}
        <div className="buttons">{props.actions}</div>
      </div>
      {props.children}
    </>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {children}
    </section>
  );
}

export function Badge({ state }: { state: string }): ReactNode {
  const [label, tone] = stateOf(state);
  return <span className={`badge ${tone}`}>{label}</span>;
}

export function Problem({ error, retry }: { error: Error | null; retry?: () => void }): ReactNode {
  if (!error) return null;
  return (
    <p className="note bad" role="alert">
      {error.message}{" "}
      {retry && isUnanswered(error) && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </p>
  );
}

// A page that cannot be drawn leaves the menu standing.
export class Guard extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page cannot be shown">
        <Problem error={this.state.error} />
        <p>Reload it, or choose another from the menu.</p>
      </Page>
    );
  }
}

export function Loading(): ReactNode {
  return (
    <p className="empty loading" role="status">
      Loading…
    </p>
  );
}

// What was last loaded stays beside the error of a refresh.
export function Loaded<T>({
  query,
  children,
}: {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => void };
  children: (data: T) => ReactNode;
}): ReactNode {
  return (
    <>
      <Problem error={query.error} retry={query.refetch} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading />}
    </>
  );
}

// Leaves out those that are empty.
export function Facts({ facts }: { facts: [string, ReactNode][] }): ReactNode {
  return (
    <dl>
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  return (
    <div className="copyable">
      <input readOnly aria-label={label} value={text} onFocus={(event) => event.target.select()} />
      {isSecureContext && (
        <button
          type="button"
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
        >
          {isCopied ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}
