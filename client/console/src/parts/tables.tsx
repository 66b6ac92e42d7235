// The columns of what more than one page lists.
import type { Payment, Schema } from "../api.ts";
import { money } from "../money.ts";
import { payerPath } from "../search.ts";
import { card, discrepancyKinds, plainly } from "../words.ts";
import {
  amount,
  type Column,
  id,
  inDownloads,
  linked,
  payment,
  state,
  text,
  time,
} from "./columns.tsx";

// What has happened since a success matters more than the success.
export function standingOf(one: Payment): string {
  if (one.status !== "PAYMENT_STATUS_SUCCEEDED") return one.status;
  if (one.failure_code === "capture_failed") return one.failure_code;
  if (one.disputed_amount !== "0") return "disputed";
  if (one.verify_only) return "card_saved";
  if (one.refunded_amount === "0")
    return one.captured_amount === one.amount ? one.status : "partly_captured";
  return one.refunded_amount === one.captured_amount ? "refunded" : "partly_refunded";
}

export function amountOf({ amount: whole, captured_amount: taken, currency }: Payment): string {
  return `${taken === "0" || taken === whole ? "" : `${money(taken, currency)} of `}${money(whole, currency)}`;
}

export const paymentColumns: Column<Payment>[] = [
  ...inDownloads<Payment>(text("ID", (row) => row.id)),
  linked(
    { ...amount<Payment>("Amount", (row) => row.amount), view: amountOf },
    (row) => `/payments/${row.id}`,
  ),
  ...inDownloads<Payment>(
    text("Currency", (row) => row.currency),
    amount("Captured", (row) => row.captured_amount),
    amount("Refunded", (row) => row.refunded_amount),
    amount("Disputed", (row) => row.disputed_amount),
  ),
  state("Status", standingOf),
  text("Reference", (row) => row.reference),
  text("Description", (row) => row.description),
  linked(
    text("Payer", (row) => row.payer),
    (row) => payerPath(row.payer),
  ),
  text("Account", (row) => row.account),
  time("Created", (row) => row.create_time),
  ...inDownloads<Payment>(
    time("Captured at", (row) => row.capture_time),
    text("Failure", (row) => row.failure_code),
    text("Card", (row) => card(row.method_summary)),
    text("Processor's ID", (row) => row.processor_reference),
    text("Metadata", (row) =>
      Object.entries(row.metadata)
        .map((entry) => entry.join("="))
        .join("\n"),
    ),
  ),
];

function identity<
  Row extends { id: string; currency: string; processor_reference: string },
>(): Column<Row>[] {
  return inDownloads<Row>(
    text("Currency", (row) => row.currency),
    id("ID", (row) => row.id),
    id("Processor's ID", (row) => row.processor_reference),
  );
}

export const refundColumns: Column<Schema<"Refund">>[] = [
  amount("Amount", (row) => row.amount),
  state("Status", (row) => row.status),
  text("Reason", (row) =>
    [row.reason, row.failure_message || plainly(row.failure_code)].filter(Boolean).join(" · "),
  ),
  text("Reference", (row) => row.reference),
  linked(
    text("By", (row) => (row.external ? "Someone at the processor" : row.actor)),
    (row) => (row.external ? "" : `/audit?resource=${row.id}`),
  ),
  payment(),
  time("Created", (row) => row.create_time),
  ...identity<Schema<"Refund">>(),
];

export const disputeColumns: Column<Schema<"Dispute">>[] = [
  amount("Amount", (row) => row.amount),
  amount("Withdrawn", (row) => row.withdrawn_amount),
  state("Status", (row) => row.status),
  text("Kind", (row) => (row.inquiry ? "Inquiry" : "Chargeback")),
  text("Reason", (row) => plainly(row.reason)),
  payment(),
  time("Evidence due", (row) => row.evidence_due_time),
  time("Opened", (row) => row.create_time),
  ...identity<Schema<"Dispute">>(),
];

export const lineColumns: Column<Schema<"Settlement">>[] = [
  text("Kind", (row) => plainly(row.kind)),
  amount("Gross", (row) => row.gross_amount),
  amount("Fee", (row) => row.fee_amount),
  amount("Net", (row) => row.net_amount),
  payment(),
  text("Reference", (row) => row.reference),
  linked(
    id("Payout", (row) => row.payout),
    (row) => `/finance/lines?${new URLSearchParams({ payout: row.payout })}`,
  ),
  time("Booked", (row) => row.create_time),
  ...identity<Schema<"Settlement">>(),
];

export const discrepancyColumns: Column<Schema<"Discrepancy">>[] = [
  text("What is wrong", (row) => discrepancyKinds[row.kind] ?? plainly(row.kind)),
  amount("At the processor", (row) => row.processor_amount),
  amount("Expected", (row) => row.expected_amount),
  payment(),
  text("Account", (row) => row.account),
  time("Found", (row) => row.create_time),
  ...identity<Schema<"Discrepancy">>(),
];

export function without<Row>(columns: Column<Row>[], ...titles: string[]): Column<Row>[] {
  return columns.filter(({ title }) => !titles.includes(title));
}
