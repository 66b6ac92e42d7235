import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { answer, api, type Schema } from "./api.ts";

export type Scope = "read" | "charge" | "refund" | "erase" | "manage" | "operate";

export const CallerContext = createContext({} as Schema<"Caller">);

// Only so as to hide what the server would refuse.
export function useMay(): (scope: Scope) => boolean {
  const { user, scopes } = use(CallerContext);
  return (scope) => scopes.includes(scope) && (scope === "operate" || user !== "");
}

export function useAccountNames(): string[] {
  const { data } = useQuery({
    queryKey: ["accounts"],
    queryFn: () => answer(api.GET("/v1/accounts", { params: { query: { page_size: 1000 } } })),
    staleTime: 60_000,
  });
  return data?.accounts.map((account) => account.name) ?? [];
}
