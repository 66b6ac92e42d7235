import { type ReactNode, useState } from "react";
import { answer, api, type Schema } from "../api.ts";
import { Page } from "../parts/basics.tsx";
import {
  amount,
  type Column,
  count,
  id,
  inDownloads,
  linked,
  state,
  text,
  time,
} from "../parts/columns.tsx";
import { choice, dayFields, useAccountField, useFilters } from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { discrepancyColumns, disputeColumns, lineColumns } from "../parts/tables.tsx";
import { span, today } from "../time.ts";
import { statesLike } from "../words.ts";

export function Summary(): ReactNode {
  const [filters, form] = useFilters([
    ...dayFields(`${today().slice(0, 8)}01`, today()),
    useAccountField(),
  ]);
  return (
    <Page title="Summary">
      {form}
      <Listing<Schema<"Summary">["totals"][number] & { final: boolean }>
        name="Summary"
        filters={filters}
        read={async () => {
          const query = { ...span(filters), account: filters.account };
          const { totals, final } = await answer(api.GET("/v1/summary", { params: { query } }));
          return [totals.map((total) => ({ ...total, final }))];
        }}
        columns={[
          text("Currency", (row) => row.currency),
          amount("Captured", (row) => row.captured_amount),
          amount("Refunded", (row) => row.refunded_amount),
          amount("Disputed", (row) => row.disputed_amount),
          amount("Fees", (row) => row.fee_amount),
          amount("Net", (row) => row.net_amount),
          state("Status", (row) => (row.final ? "final" : "may_still_change")),
          { title: "From", value: () => ({ time: span(filters).start_time }), isTime: true },
          { title: "Until", value: () => ({ time: span(filters).end_time }), isTime: true },
          { title: "Account", value: () => filters.account },
        ]}
        empty="No money moved on these days. Choose others above."
        downloads
      />
      <p className="aside">
        Money counts on the day on which it moved, and nothing is converted. Totals are final once
        the processor has booked every fee.
      </p>
    </Page>
  );
}

const payoutColumns: Column<Schema<"Payout">>[] = [
  linked(
    id("Payout", (row) => row.id),
    (row) => `/finance/lines?${new URLSearchParams({ payout: row.id })}`,
  ),
  amount("Your part", (row) => row.net_amount),
  ...inDownloads<Schema<"Payout">>(text("Currency", (row) => row.currency)),
  count("Lines", (row) => row.line_count),
  state("Status", (row) => (row.failed ? "returned" : "sent")),
  time("Latest line", (row) => row.create_time),
];

export function Payouts(): ReactNode {
  return (
    <Page title="Payouts">
      <Listing
        name="Payouts"
        read={async ({ page_size, page_token }) => {
          // The server sums each payout's lines.
          const query = { page_size: Math.min(page_size, 10), page_token };
          const found = await answer(api.GET("/v1/payouts", { params: { query } }));
          return [found.payouts, found.next_page_token];
        }}
        columns={payoutColumns}
        empty="No payout yet. One appears here once the processor has sent money to the bank."
        downloads
      />
    </Page>
  );
}

export function Lines(): ReactNode {
  const [filters, form] = useFilters([
    { name: "payout", label: "Payout" },
    useAccountField(),
    ...dayFields(),
  ]);
  const [partialPayout, setPartialPayout] = useState<string>();
  return (
    <Page title="Statement">
      {form}
      {partialPayout === filters.payout && (
        <p className="note waiting">
          This payout also holds other users' lines, so these do not add up to it.
        </p>
      )}
      <Listing
        name="Statement"
        filters={filters}
        read={async (page) => {
          const query = {
            ...page,
            ...span(filters),
            payout: filters.payout,
            account: filters.account,
          };
          const found = await answer(api.GET("/v1/settlements", { params: { query } }));
          if (found.payout_has_other_lines) setPartialPayout(filters.payout);
          return [found.settlements, found.next_page_token];
        }}
        columns={lineColumns}
        empty="The processor has booked nothing that matches. Clear a filter, or look again later."
        downloads
      />
    </Page>
  );
}

export function Disputes(): ReactNode {
  const [filters, form] = useFilters([
    choice("status", "Status", statesLike("DISPUTE_")),
    useAccountField(),
    ...dayFields(),
  ]);
  return (
    <Page title="Disputes">
      {form}
      <Listing
        name="Disputes"
        filters={filters}
        read={async (page) => {
          const query = {
            ...page,
            ...span(filters),
            status: filters.status,
            account: filters.account,
          };
          const found = await answer(api.GET("/v1/disputes", { params: { query } }));
          return [found.disputes, found.next_page_token];
        }}
        columns={disputeColumns}
        empty="No dispute matches. Clear a filter to see others."
        downloads
      />
      <p className="aside">
        Give your evidence in the processor's own dashboard, before it is due.
      </p>
    </Page>
  );
}

export function Discrepancies(): ReactNode {
  const [filters, form] = useFilters([
    useAccountField(),
    {
      name: "closed",
      label: "Show",
      options: [
        ["", "Open ones"],
        ["yes", "Closed ones too"],
      ],
    },
  ]);
  return (
    <Page title="Discrepancies">
      {form}
      <Listing<Schema<"Discrepancy">>
        name="Discrepancies"
        filters={filters}
        read={async (page) => {
          const query = {
            ...page,
            account: filters.account,
            include_closed: filters.closed !== "",
          };
          const found = await answer(api.GET("/v1/discrepancies", { params: { query } }));
          return [found.discrepancies, found.next_page_token];
        }}
        columns={[
          ...discrepancyColumns,
          time("Closed", (row) => row.close_time),
          text("Note", (row) => row.note),
        ]}
        empty="The processors' statements agree with your payments. There is nothing to do."
        downloads
      />
      <p className="aside">An operator closes a discrepancy once it has been put right.</p>
    </Page>
  );
}
