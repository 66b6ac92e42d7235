import { useQuery } from "@tanstack/react-query";
import { type ReactNode, use } from "react";
import { Link } from "wouter";
import { answer, api, byId, type Schema } from "../api.ts";
import { CallerContext } from "../caller.ts";
import { post } from "../changes.ts";
import { money, parseAmount } from "../money.ts";
import { Action } from "../parts/action.tsx";
import { Facts, Loaded, Page, Section } from "../parts/basics.tsx";
import { actions, amount, type Column, count, id, state, text, time } from "../parts/columns.tsx";
import { useFilters } from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { discrepancyColumns, without } from "../parts/tables.tsx";
import { pathFor } from "../settings.ts";
import { plainly } from "../words.ts";

type Owned = { user: string; payment_id: string };

// An operator sees every user's ids, but may open only their own users' payments.
function OwnedPayment({ user, payment_id }: Owned): ReactNode {
  const caller = use(CallerContext);
  const code = <code>{payment_id}</code>;
  if (!payment_id || !caller.users.includes(user)) return code;
  const path = `/payments/${payment_id}`;
  return user === caller.user ? (
    <Link href={path}>{code}</Link>
  ) : (
    <a href={pathFor(user) + path}>{code}</a>
  );
}

function owner<Row extends Owned>(): Column<Row> {
  return {
    title: "User and payment",
    view: (row) => (
      <span>
        {row.user} <OwnedPayment {...row} />
      </span>
    ),
  };
}

function OperationActions({ operation }: { operation: Schema<"Operation"> }): ReactNode {
  const { kind, currency, account } = operation;
  const named = `${kind} of ${money(operation.amount, currency)}`;
  return (
    <>
      <Action
        title="Retry"
        scope="operate"
        prepare={() => ({
          review: `Send the ${named} to ${account} again now. It cannot happen twice.`,
          call: post("/v1/operator/operations/{id}:retry", operation.id),
        })}
      />
      <Action
        title="Resolve"
        scope="operate"
        fields={[
          {
            name: "outcome",
            label: `What the ${kind === "refund" ? kind : "payment"} now is`,
            hint: "Look in the processor's own dashboard first.",
            required: true,
            options: [
              "",
              "succeeded",
              "failed",
              ...(kind === "refund" ? [] : ["authorized", "canceled"]),
            ].map((name) => [name, plainly(name)]),
          },
          {
            name: "processor_reference",
            label: "Processor's ID",
            initial: operation.processor_reference,
          },
          ...(kind === "refund"
            ? []
            : [
                {
                  name: "taken",
                  label: "Amount taken",
                  hint: "Only if it is less than was asked for.",
                },
              ]),
          {
            name: "failure_code",
            label: "Failure code",
            hint: "Only for a failure. The user sees it.",
          },
        ]}
        prepare={({ outcome, processor_reference, failure_code, taken }) => {
          const captured_amount = taken ? parseAmount(taken, currency) : "";
          return {
            review: `Record that the ${named} ended as ${outcome}${captured_amount && `, with only ${money(captured_amount, currency)} taken`}. Oncepay stops asking the processor, and tells the user. This cannot be undone.`,
            call: post("/v1/operator/operations/{id}:resolve", operation.id, {
              outcome,
              processor_reference,
              failure_code,
              captured_amount,
              confirm_partial: captured_amount !== "",
            }),
          };
        }}
      />
    </>
  );
}

export function Operations(): ReactNode {
  const [filters, form] = useFilters([
    {
      name: "older",
      label: "Waiting for",
      initial: "0",
      options: [
        ["0", "Any time"],
        ["60", "Over a minute"],
        ["600", "Over ten minutes"],
        ["86400", "Over a day"],
      ],
    },
  ]);
  return (
    <Page title="Unanswered operations">
      {form}
      <Listing<Schema<"Operation">>
        name="Operations"
        most={1000}
        filters={filters}
        read={async () => [
          (
            await answer(
              api.GET("/v1/operator/operations", {
                params: { query: { older_than: `${filters.older}s` } },
              }),
            )
          ).operations,
        ]}
        columns={[
          text("Kind", (row) => plainly(row.kind)),
          amount("Amount", (row) => row.amount),
          owner(),
          text("Account", (row) => row.account),
          time("Since", (row) => row.create_time),
          count("Tries", (row) => row.tries),
          text("Last error", (row) => row.last_error),
          actions((row) => <OperationActions operation={row} />),
        ]}
        empty="The processors have answered everything. There is nothing to do."
        refreshSeconds={5}
      />
    </Page>
  );
}

export function Accounts(): ReactNode {
  return (
    <Page title="Accounts">
      <Listing<Schema<"OperatedAccount">>
        name="Accounts"
        read={async () => [(await answer(api.GET("/v1/operator/accounts"))).accounts]}
        columns={[
          text("Name", (row) => row.account.name),
          state("Health", (row) => row.health),
          text("Processor", (row) => plainly(row.account.processor)),
          text("Money", (row) => (row.account.live ? "Real" : "Test")),
          text("New payments", (row) => (row.account.disabled ? "Disabled" : "Taken")),
          text("Users", (row) => row.users.join(", ") || "All"),
          text("Currencies", (row) => row.account.currencies.join(", ") || "All"),
          count("Priority", (row) => String(row.account.priority)),
        ]}
        empty="There is no account yet."
        refreshSeconds={5}
      />
      <p className="aside">
        Credentials never pass through the console. Add and change accounts with{" "}
        <code>oncepayd accounts</code>.
      </p>
    </Page>
  );
}

export function OpenDiscrepancies(): ReactNode {
  return (
    <Page title="Open discrepancies">
      <Listing<Schema<"Discrepancy">>
        name="Open discrepancies"
        most={1000}
        read={async () => [(await answer(api.GET("/v1/operator/discrepancies"))).discrepancies]}
        columns={[
          ...without(discrepancyColumns, "Payment", "Processor's ID"),
          id("Processor's ID", (row) => row.processor_reference),
          owner(),
          actions((row) => (
            <Action
              title="Close"
              scope="operate"
              fields={[
                {
                  name: "note",
                  label: "What was done about it",
                  hint: "Its user can read this.",
                  required: true,
                },
              ]}
              prepare={({ note }) => ({
                review: `Close this discrepancy, with the note “${note}”. No money moves.`,
                call: post("/v1/operator/discrepancies/{id}:close", row.id, { note }),
              })}
            />
          )),
        ]}
        empty="Every statement agrees with the payments. There is nothing to do."
        refreshSeconds={30}
      />
    </Page>
  );
}

export function Replicas(): ReactNode {
  return (
    <Page title="Replicas">
      <Listing<Schema<"Replica">>
        name="Replicas"
        read={async () => [(await answer(api.GET("/v1/operator/replicas"))).replicas]}
        columns={[
          id("ID", (row) => row.id),
          state("Status", (row) => (row.running ? "running" : "stopped")),
          text("Version", (row) => row.version),
          time("Last seen", (row) => row.seen_time),
        ]}
        empty="No replica has reported yet. Look again in a few seconds."
        refreshSeconds={5}
      />
    </Page>
  );
}

export function FindOwner(): ReactNode {
  const [filters, form] = useFilters([{ name: "id", label: "ID", required: true }]);
  const query = useQuery({
    queryKey: ["owner", filters.id],
    queryFn: () => answer(api.GET("/v1/operator/owners/{id}", byId(filters.id))),
    enabled: filters.id !== "",
  });
  return (
    <Page title="Find a user">
      {form}
      {filters.id ? (
        <Loaded query={query}>
          {(found) => (
            <Section title="Whose it is">
              <Facts
                facts={[
                  ["User", found.user],
                  ["Payment", found.payment_id && <OwnedPayment key="payment" {...found} />],
                ]}
              />
            </Section>
          )}
        </Loaded>
      ) : (
        <p className="empty">
          Give the id of a payment, a refund or a dispute, to learn whose it is.
        </p>
      )}
    </Page>
  );
}
