import createClient, { createQuerySerializer } from "openapi-fetch";
import type { components, paths } from "../generated/api.ts";
import { consoleUrl, userSegment } from "./settings.ts";
import { credential } from "./sign_in.ts";

type Omittable = `${string}_time` | "next_action" | "method_summary" | "summary";

// The document calls every field optional, but answers leave out only some messages.
export type Whole<T> = T extends (infer Item)[]
  ? Whole<Item>[]
  : T extends object
    ? { [K in keyof Required<T>]: K extends Omittable ? Whole<T[K]> : Whole<Required<T>[K]> }
    : T;

export type Schema<Name extends keyof components["schemas"]> = Whole<components["schemas"][Name]>;
export type Payment = Schema<"Payment">;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<Schema<"Problem">>,
  ) {
    super(problem.detail ?? `The server answered with HTTP status ${status}.`);
  }
}

// The call may have taken effect, or may work if it is sent again.
export function isUnanswered(error: unknown): boolean {
  return error instanceof Refusal && (error.status >= 499 || [0, 408, 429].includes(error.status));
}

export function withoutBlanks<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== "")) as T;
}

let clockError = 0;

// The browser's own clock may be far off.
export function serverTime(): string {
  return new Date(Date.now() - clockError).toISOString();
}

export const api = createClient<paths>({
  baseUrl: new URL("..", consoleUrl).href,
  querySerializer: (query) => createQuerySerializer()(withoutBlanks(query)),
  fetch: async (request) => {
    if (credential()) request.headers.set("Authorization", `Bearer ${credential()}`);
    if (userSegment) request.headers.set("Oncepay-User", userSegment.slice(1));
    const response = await fetch(request, { signal: AbortSignal.timeout(30_000) });
    clockError = Date.now() - Date.parse(response.headers.get("Date") ?? "") || 0;
    return response;
  },
});

export async function answer<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<Whole<T>> {
  const { data, error, response } = await call.catch(() => {
    throw new Refusal(0, { detail: "The server did not answer. Check your connection." });
  });
  if (!response.ok) throw new Refusal(response.status, error ?? {});
  return data as Whole<T>;
}

export function byId(id: string): { params: { path: { id: string } } } {
  return { params: { path: { id } } };
}
