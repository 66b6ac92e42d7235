// A change is plain data, and is stored with its idempotency key until the server has answered.
// So a second click, a reload and a lost answer all lead to the same call.
import type { paths } from "../generated/api.ts";
import { answer, api, isUnanswered, serverTime, withoutBlanks } from "./api.ts";
import { userSegment } from "./settings.ts";

type BodyOf<Path extends keyof paths> = paths[Path] extends {
  post: { requestBody?: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

interface Call {
  method: "post" | "delete";
  path: keyof paths;
  id: string;
  body?: object;
}

export interface Change {
  title: string;
  // What will happen, for the person to confirm.
  review: string;
  call: Call;
  key: string;
  firstSent?: string;
}

export interface Outcome {
  payment?: { id: string };
  secret?: string;
  state?: string;
}

export function post<Path extends keyof paths>(path: Path, id: string, body?: BodyOf<Path>): Call {
  return { method: "post", path, id, body: withoutBlanks(body ?? {}) };
}

export function remove(path: keyof paths, id: string): Call {
  return { method: "delete", path, id };
}

export function newKey(): string {
  return `console-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;
}

// Keys are a user's own, so another user's tab or credential must not send it.
const slot = (user: string): string => `unanswered ${userSegment} ${user}`;

export function unansweredChange(user: string): Change | null {
  return JSON.parse(sessionStorage.getItem(slot(user)) ?? "null");
}

export function forgetChange(user: string): void {
  sessionStorage.removeItem(slot(user));
}

export async function send(user: string, change: Change): Promise<Outcome> {
  const { method, path, id, body } = change.call;
  const firstSent = unansweredChange(user)?.firstSent;
  const stored = { ...change, firstSent: firstSent ?? serverTime() };
  sessionStorage.setItem(slot(user), JSON.stringify(stored));
  const headers = { "Idempotency-Key": change.key, "Idempotency-First-Sent": firstSent };
  try {
    const outcome = await answer<Outcome>(
      api.request(method, path as never, { params: { path: { id } }, body, headers } as never),
    );
    forgetChange(user);
    return outcome;
  } catch (error) {
    // The refusal of a later try may say nothing about an earlier one.
    if (!isUnanswered(error) && !firstSent) forgetChange(user);
    throw error;
  }
}
