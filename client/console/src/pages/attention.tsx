import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { answer, api } from "../api.ts";
import { useMay } from "../caller.ts";
import { Loaded, Section } from "../parts/basics.tsx";

const mostCounted = 99;

interface Concern {
  label: string;
  path: string;
  find: () => Promise<unknown[]>;
}

function page<Query>(query: Query): { params: { query: Query & { page_size: number } } } {
  return { params: { query: { ...query, page_size: mostCounted + 1 } } };
}

const ownConcerns: Concern[] = [
  {
    label: "Disputes to answer",
    path: "/finance/disputes?status=DISPUTE_STATUS_OPEN",
    find: async () =>
      (await answer(api.GET("/v1/disputes", page({ status: "DISPUTE_STATUS_OPEN" })))).disputes,
  },
  {
    label: "Holds to capture or release",
    path: "/payments?status=PAYMENT_STATUS_AUTHORIZED",
    find: async () =>
      (await answer(api.GET("/v1/payments", page({ status: "PAYMENT_STATUS_AUTHORIZED" }))))
        .payments,
  },
  {
    label: "Discrepancies with a processor",
    path: "/finance/discrepancies",
    find: async () => (await answer(api.GET("/v1/discrepancies", page({})))).discrepancies,
  },
  {
    label: "Webhook endpoints that fail",
    path: "/developers",
    find: () =>
      answer(api.GET("/v1/webhookEndpoints")).then(
        ({ endpoints }) => endpoints.filter((endpoint) => endpoint.last_error),
        // The server may send no webhooks at all.
        (error) => (error.status === 400 ? [] : Promise.reject(error)),
      ),
  },
];

const operatorConcerns: Concern[] = [
  {
    label: "Operations stuck for ten minutes",
    path: "/operations?older=600",
    find: async () =>
      (
        await answer(
          api.GET("/v1/operator/operations", { params: { query: { older_than: "600s" } } }),
        )
      ).operations,
  },
  {
    label: "Accounts in trouble",
    path: "/operations/accounts",
    find: async () =>
      (await answer(api.GET("/v1/operator/accounts"))).accounts.filter(
        ({ health }) => health === "down" || health === "key_unproven",
      ),
  },
];

export function Attention(): ReactNode {
  const concerns = useMay()("operate") ? [...ownConcerns, ...operatorConcerns] : ownConcerns;
  const query = useQuery({
    queryKey: ["attention", concerns.length],
    queryFn: async () => {
      const counted = await Promise.all(
        concerns.map(async ({ label, path, find }) => ({
          label,
          path,
          count: (await find()).length,
        })),
      );
      return counted.filter(({ count }) => count > 0);
    },
    refetchInterval: 30_000,
  });
  return (
    <Section title="Needs attention">
      <Loaded query={query}>
        {(found) =>
          found.length === 0 ? (
            <p className="empty">Nothing needs you now.</p>
          ) : (
            <ul className="concerns">
              {found.map(({ label, path, count }) => (
                <li key={label}>
                  <Link href={path}>{label}</Link>
                  <span className="badge waiting">
                    {count > mostCounted ? `${mostCounted}+` : count}
                  </span>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
