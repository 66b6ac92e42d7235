// The frame around every page: the menu, the search box, and which path shows which page.
import { type ComponentType, type ReactNode, use, useEffect, useRef, useState } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { CallerContext, useMay } from "./caller.ts";
import { Audit } from "./pages/audit.tsx";
import { Cards } from "./pages/cards.tsx";
import { Events } from "./pages/events.tsx";
import { Discrepancies, Disputes, Lines, Payouts, Summary } from "./pages/finance.tsx";
import { Keys } from "./pages/keys.tsx";
import {
  Accounts,
  FindOwner,
  OpenDiscrepancies,
  Operations,
  Replicas,
} from "./pages/operations.tsx";
import { Overview } from "./pages/overview.tsx";
import { PaymentPage } from "./pages/payment.tsx";
import { Payments, Refunds } from "./pages/payments.tsx";
import { SearchResults } from "./pages/search.tsx";
import { Webhooks } from "./pages/webhooks.tsx";
import { Actions } from "./parts/action.tsx";
import { Guard, Page } from "./parts/basics.tsx";
import { looksSecret } from "./search.ts";
import { pathFor } from "./settings.ts";
import { credential, signOut } from "./sign_in.ts";

type View = [label: string, path: string, page: ComponentType];

const menu: Record<string, View[]> = {
  Support: [
    ["Overview", "/", Overview],
    ["Payments", "/payments", Payments],
    ["Refunds", "/refunds", Refunds],
    ["Saved cards", "/cards", Cards],
  ],
  Finance: [
    ["Summary", "/finance", Summary],
    ["Payouts", "/finance/payouts", Payouts],
    ["Statement", "/finance/lines", Lines],
    ["Disputes", "/finance/disputes", Disputes],
    ["Discrepancies", "/finance/discrepancies", Discrepancies],
  ],
  Developers: [
    ["Webhooks", "/developers", Webhooks],
    ["Events", "/developers/events", Events],
    ["Idempotency keys", "/developers/keys", Keys],
  ],
  Operators: [
    ["Operations", "/operations", Operations],
    ["Accounts", "/operations/accounts", Accounts],
    ["Open discrepancies", "/operations/discrepancies", OpenDiscrepancies],
    ["Replicas", "/operations/replicas", Replicas],
    ["Find a user", "/operations/owner", FindOwner],
  ],
  Auditors: [["Audit log", "/audit", Audit]],
};

function Menu({ isOpen }: { isOpen: boolean }): ReactNode {
  const [path] = useLocation();
  const may = useMay();
  const isOffered = (group: string): boolean =>
    group === "Auditors" || may(group === "Operators" ? "operate" : "read");
  return (
    <nav aria-label="Pages" className={isOpen ? "open" : ""}>
      {Object.entries(menu)
        .filter(([group]) => isOffered(group))
        .map(([group, views]) => (
          <div key={group}>
            <small>{group}</small>
            {views.map(([label, href]) => (
              <Link key={href} href={href} aria-current={href === path && "page"}>
                {label}
              </Link>
            ))}
          </div>
        ))}
    </nav>
  );
}

function SearchBox(): ReactNode {
  const [, navigate] = useLocation();
  const [text, setText] = useState("");
  const check = (input: HTMLInputElement): void => {
    input.setCustomValidity(
      looksSecret(input.value)
        ? "This looks like a card number or a secret, so it was not sent. If it is a reference, use the filters under Payments."
        : "",
    );
    setText(input.value);
  };
  return (
    <search>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          navigate(`/search?${new URLSearchParams({ q: text.trim() })}`);
        }}
      >
        <input
          type="search"
          aria-label="Search"
          placeholder="Search by order, payer, amount or any id"
          maxLength={255}
          value={text}
          onChange={(event) => check(event.target)}
        />
      </form>
    </search>
  );
}

function Person(): ReactNode {
  const { actor, actor_label, user, users } = use(CallerContext);
  return (
    <div className="person">
      {users.length > 1 ? (
        <select
          aria-label="User"
          value={user}
          onChange={(event) => location.assign(pathFor(event.target.value))}
        >
          {users.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      ) : (
        <strong>{user}</strong>
      )}
      <span>{actor_label || actor}</span>
      {credential() && (
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      )}
    </div>
  );
}

export function Shell(): ReactNode {
  const [path] = useLocation();
  const may = useMay();
  const main = useRef<HTMLElement>(null);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const shownPath = useRef(path);
  // A new page starts at its top, for the keyboard and for screen readers too.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    setMenuOpen(false);
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);
  return (
    <div className="shell">
      <header>
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Link href="/" className="brand">
          Oncepay
        </Link>
        <button
          type="button"
          className="menu"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        >
          Menu
        </button>
        {may("read") && <SearchBox />}
        <Person />
      </header>
      <Menu isOpen={isMenuOpen} />
      <main ref={main} tabIndex={-1}>
        <Actions>
          <Guard key={path}>
            <Switch>
              {!may("read") && may("operate") && (
                <Route path="/">
                  <Redirect to="/operations" replace />
                </Route>
              )}
              {Object.values(menu)
                .flat()
                .map(([, href, page]) => (
                  <Route key={href} path={href} component={page as ComponentType<object>} />
                ))}
              <Route path="/payments/:id" component={PaymentPage} />
              <Route path="/search" component={SearchResults} />
              <Route>
                <Page title="No such page">
                  <p className="empty">Check the address, or choose a page from the menu.</p>
                </Page>
              </Route>
            </Switch>
          </Guard>
        </Actions>
      </main>
    </div>
  );
}
