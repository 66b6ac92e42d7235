import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, Redirect, useSearchParams } from "wouter";
import { Loaded, Page } from "../parts/basics.tsx";
import { Table } from "../parts/listing.tsx";
import { paymentColumns } from "../parts/tables.tsx";
import { search } from "../search.ts";

export function SearchResults(): ReactNode {
  const text = useSearchParams()[0].get("q") ?? "";
  const query = useQuery({
    queryKey: ["search", text],
    queryFn: () => (text ? search(text) : { payments: [] }),
    gcTime: 0,
  });
  return (
    <Page title={`Results for “${text}”`}>
      <Loaded query={query}>
        {({ payments, hasMore, path }) => {
          if (path) return <Redirect to={path} replace />;
          return (
            <>
              {hasMore && (
                <p className="note waiting">
                  These are the newest matches. The <Link href="/payments">filters</Link> reach all
                  of them.
                </p>
              )}
              {payments.length > 0 ? (
                <Table columns={paymentColumns} rows={payments} />
              ) : (
                <p className="empty">
                  Nothing matches. Give the whole of an id, an order's reference or a payer; an
                  amount, such as 49.90 or 1500 JPY; or metadata, as name=value.
                </p>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
