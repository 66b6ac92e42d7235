import type { ReactNode } from "react";
import { Link } from "wouter";
import { answer, api, type Schema } from "../api.ts";
import { remove } from "../changes.ts";
import { Action } from "../parts/action.tsx";
import { Page } from "../parts/basics.tsx";
import { actions, type Column, id, linked, text, time } from "../parts/columns.tsx";
import { useFilters } from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { payerPath } from "../search.ts";
import { card } from "../words.ts";
import { ChargeCard, NewLink } from "./new_payment.tsx";

const columns: Column<Schema<"SavedMethod">>[] = [
  text("Card", (row) => card(row.summary)),
  linked(
    text("Payer", (row) => row.payer),
    (row) => payerPath(row.payer),
  ),
  text("Account", (row) => row.account),
  id("ID", (row) => row.id),
  time("Saved", (row) => row.create_time),
  actions((row) => (
    <>
      <ChargeCard method={row} />
      <Action
        title="Delete"
        scope="erase"
        prepare={() => ({
          review: `Delete the card of ${row.payer} (${card(row.summary)}), here and at the processor. Renewals with it will fail. This cannot be undone.`,
          call: remove("/v1/savedMethods/{id}", row.id),
        })}
      />
    </>
  )),
];

export function Cards(): ReactNode {
  const [{ payer }, form] = useFilters([{ name: "payer", label: "Payer" }]);
  return (
    <Page
      title={payer ? `Saved cards of ${payer}` : "Saved cards"}
      actions={
        <>
          {payer && (
            <Link href={`/payments?${new URLSearchParams({ payer })}`}>Their payments</Link>
          )}
          <NewLink payer={payer} />
        </>
      }
    >
      {form}
      <Listing
        name="Cards"
        filters={{ payer }}
        read={async (page) => {
          const found = await answer(
            api.GET("/v1/savedMethods", { params: { query: { ...page, payer } } }),
          );
          return [found.saved_methods, found.next_page_token];
        }}
        columns={columns}
        empty="No card is saved. A payment link can save one."
      />
    </Page>
  );
}
