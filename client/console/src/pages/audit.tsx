import { type ReactNode, use } from "react";
import { answer, api, type Schema } from "../api.ts";
import { CallerContext } from "../caller.ts";
import { Page } from "../parts/basics.tsx";
import { id, inDownloads, linked, text, time } from "../parts/columns.tsx";
import { dayFields, useFilters } from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { span } from "../time.ts";
import { auditActions, plainly } from "../words.ts";

type Entry = Schema<"AuditEntry">;

export function Audit(): ReactNode {
  const { user } = use(CallerContext);
  const [filters, form] = useFilters([
    { name: "actor", label: "Address or key's ID" },
    { name: "resource", label: "Resource's ID" },
    ...dayFields(),
  ]);
  const pathOf = (row: Entry): string => {
    const paymentId = row.resource_id.startsWith("pay_") ? row.resource_id : row.payment_id;
    return paymentId && row.user === user ? `/payments/${paymentId}` : "";
  };
  return (
    <Page title="Audit log">
      {form}
      <Listing<Entry>
        name="Audit"
        filters={filters}
        read={async (page) => {
          const query = {
            ...page,
            ...span(filters),
            actor: filters.actor,
            resource_id: filters.resource,
          };
          const found = await answer(api.GET("/v1/auditEntries", { params: { query } }));
          return [found.entries, found.next_page_token];
        }}
        columns={[
          time("Time", (row) => row.create_time),
          linked(
            text("Who", (row) => row.actor_label || row.actor),
            (row) => `/audit?${new URLSearchParams({ actor: row.actor })}`,
          ),
          text("What", (row) => auditActions[row.action] ?? plainly(row.action)),
          linked(
            id("Resource", (row) => row.resource_id),
            pathOf,
          ),
          text("User", (row) => row.user),
          ...inDownloads<Entry>(
            text("Actor", (row) => row.actor),
            text("Action", (row) => row.action),
            text("Payment", (row) => row.payment_id),
          ),
        ]}
        empty="No entry matches. Refunds, captures, cancels, erasures and changes of settings appear here."
        downloads
      />
    </Page>
  );
}
