import "./main.css";
import { QueryCache, QueryClient, QueryClientProvider, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { answer, api, isUnanswered, Refusal } from "./api.ts";
import { CallerContext } from "./caller.ts";
import { SignIn } from "./pages/sign_in.tsx";
import { Loading, Page, Problem } from "./parts/basics.tsx";
import { consoleUrl, pathFor, userSegment } from "./settings.ts";
import { Shell } from "./shell.tsx";
import { addressHasCredential, credential, takeCredentialFromAddress } from "./sign_in.ts";

const isSignedOut = (error: unknown): boolean => error instanceof Refusal && error.status === 401;

const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 1 && isUnanswered(error),
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError: (error, { queryKey }) => {
      if (isSignedOut(error) && queryKey[0] !== "caller")
        queries.invalidateQueries({ queryKey: ["caller"] });
    },
  }),
});

function App({ signInError }: { signInError: Error | null }): ReactNode {
  const {
    data: caller,
    error,
    refetch,
  } = useQuery({ queryKey: ["caller"], queryFn: () => answer(api.GET("/v1/caller")) });
  if (signInError || isSignedOut(error))
    return <SignIn error={signInError ?? (credential() ? error : null)} />;
  if (error && !caller)
    return (
      <main className="sign-in">
        <Page title="The console cannot start">
          <Problem error={error} retry={refetch} />
          <a href={consoleUrl.href}>Go to the first page</a>
        </Page>
      </main>
    );
  if (!caller)
    return (
      <main>
        <Loading />
      </main>
    );
  if (!caller.user && caller.users.length > 0) {
    const view = location.pathname.slice(consoleUrl.pathname.length) + location.search;
    location.replace(`${pathFor(caller.users[0])}/${view}`);
    return null;
  }
  return (
    <CallerContext value={caller}>
      <Router base={(consoleUrl.pathname + userSegment).replace(/\/$/, "")}>
        <Shell />
      </Router>
    </CallerContext>
  );
}

addEventListener("hashchange", () => addressHasCredential() && location.reload());
const signInError = addressHasCredential()
  ? await takeCredentialFromAddress().then(
      () => null,
      (error: Error) => error,
    )
  : null;
// The view that a sign-in returns to may be that of a user.
if (!signInError && !userSegment && location.pathname.startsWith(pathFor(""))) location.reload();
else
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queries}>
      <App signInError={signInError} />
    </QueryClientProvider>,
  );
