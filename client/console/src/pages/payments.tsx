import type { ReactNode } from "react";
import { answer, api } from "../api.ts";
import { currencyOf, parseAmount } from "../money.ts";
import { Page } from "../parts/basics.tsx";
import {
  choice,
  currencyField,
  dayFields,
  useAccountField,
  useFilters,
  type Values,
} from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { paymentColumns, refundColumns } from "../parts/tables.tsx";
import { metadataIn } from "../search.ts";
import { span } from "../time.ts";
import { statesLike } from "../words.ts";
import { NewLink } from "./new_payment.tsx";

function queryOf(filters: Values): object {
  const { status, account, reference, payer, least, most, metadata } = filters;
  const currency = filters.currency && currencyOf(filters.currency);
  if ((least || most) && !currency) throw new Error("Give a currency with an amount.");
  if (metadata && !metadataIn(metadata)) throw new Error("Write metadata as NAME=VALUE.");
  return {
    ...{ status, account, reference, payer, currency },
    ...span(filters),
    min_amount: least && parseAmount(least, currency),
    max_amount: most && parseAmount(most, currency),
    metadata: metadataIn(metadata),
  };
}

export function Payments(): ReactNode {
  const [filters, form] = useFilters([
    choice("status", "Status", statesLike("PAYMENT_")),
    useAccountField(),
    ...dayFields(),
    currencyField,
    { name: "least", label: "At least" },
    { name: "most", label: "At most" },
    { name: "reference", label: "Reference" },
    { name: "payer", label: "Payer" },
    { name: "metadata", label: "Metadata (name=value)" },
  ]);
  return (
    <Page title="Payments" actions={<NewLink />}>
      {form}
      <Listing
        name="Payments"
        filters={filters}
        read={async (page) => {
          const found = await answer(
            api.GET("/v1/payments", { params: { query: { ...page, ...queryOf(filters) } } }),
          );
          return [found.payments, found.next_page_token];
        }}
        columns={paymentColumns}
        empty="No payment matches. Clear a filter, or make a payment link."
        downloads
      />
    </Page>
  );
}

export function Refunds(): ReactNode {
  const [filters, form] = useFilters([
    choice("status", "Status", statesLike("REFUND_")),
    useAccountField(),
    ...dayFields(),
  ]);
  return (
    <Page title="Refunds">
      {form}
      <Listing
        name="Refunds"
        filters={filters}
        read={async (page) => {
          const query = {
            ...page,
            ...span(filters),
            status: filters.status,
            account: filters.account,
          };
          const found = await answer(api.GET("/v1/refunds", { params: { query } }));
          return [found.refunds, found.next_page_token];
        }}
        columns={refundColumns}
        empty="No refund matches. To make one, open its payment."
        downloads
      />
    </Page>
  );
}
