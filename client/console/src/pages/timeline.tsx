import type { ReactNode } from "react";
import type { Schema } from "../api.ts";
import { money } from "../money.ts";
import { moment } from "../time.ts";
import { auditActions, eventTypes, plainly } from "../words.ts";

function detailOf({ type, payment, refund, dispute }: Partial<Schema<"Event">>): string[] {
  if (refund)
    return [
      money(refund.amount, refund.currency),
      type === "refund.created" ? refund.reason : plainly(refund.failure_code),
    ];
  if (dispute) return [money(dispute.amount, dispute.currency), plainly(dispute.reason)];
  if (!payment) return [];
  if (type === "payment.succeeded")
    return [money(payment.captured_amount, payment.currency), `at ${payment.account}`];
  return [plainly(payment.failure_code)];
}

export function Timeline({
  events,
  entries,
}: {
  events: Schema<"Event">[];
  entries: Schema<"AuditEntry">[];
}): ReactNode {
  const names = new Map([
    ["processor", "the processor"],
    ["oncepay", "Oncepay"],
    ["oncepayd", "an operator"],
    ...entries.map(({ actor, actor_label }): [string, string] => [actor, actor_label]),
  ]);
  const steps = [
    // A refund has an event of its own.
    ...entries
      .filter(({ action }) => action !== "refund.create")
      .map((entry) => ({
        ...entry,
        what: auditActions[entry.action] ?? plainly(entry.action),
        detail: [],
      })),
    ...events.map((event) => ({
      ...event,
      what: eventTypes[event.type] ?? plainly(event.type),
      detail: detailOf(event),
    })),
  ].sort((a, b) => Date.parse(a.create_time ?? "") - Date.parse(b.create_time ?? ""));
  if (steps.length === 0)
    return <p className="empty">This payment's events are older than the server keeps.</p>;
  return (
    <ol className="timeline">
      {steps.map(({ id, what, detail, create_time, actor }) => (
        <li key={id}>
          <strong>{what}</strong> {detail.filter(Boolean).join(" · ")}
          <small>
            {moment(create_time)}
            {actor && ` · by ${names.get(actor) || actor}`}
          </small>
        </li>
      ))}
    </ol>
  );
}
