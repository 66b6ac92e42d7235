// The API's names, in words for people who have never read it.
import type { Schema } from "./api.ts";

export type Tone = "good" | "bad" | "waiting" | "plain";

const states: Record<string, [string, Tone]> = {
  PAYMENT_STATUS_PENDING: ["Awaiting a card", "waiting"],
  PAYMENT_STATUS_PROCESSING: ["Processing", "waiting"],
  PAYMENT_STATUS_REQUIRES_ACTION: ["Awaiting the payer", "waiting"],
  PAYMENT_STATUS_AUTHORIZED: ["On hold", "waiting"],
  PAYMENT_STATUS_SUCCEEDED: ["Succeeded", "good"],
  PAYMENT_STATUS_FAILED: ["Failed", "bad"],
  PAYMENT_STATUS_CANCELED: ["Canceled", "plain"],
  REFUND_STATUS_PROCESSING: ["Processing", "waiting"],
  REFUND_STATUS_SUCCEEDED: ["Succeeded", "good"],
  REFUND_STATUS_FAILED: ["Failed", "bad"],
  DISPUTE_STATUS_OPEN: ["Open", "waiting"],
  DISPUTE_STATUS_WON: ["Won", "good"],
  DISPUTE_STATUS_LOST: ["Lost", "bad"],
  DISPUTE_STATUS_CLOSED: ["Closed", "plain"],
  ATTEMPT_STATUS_OPEN: ["Awaiting an answer", "waiting"],
  ATTEMPT_STATUS_CHOSEN: ["Approved", "good"],
  ATTEMPT_STATUS_FAILED: ["Declined", "bad"],
  ATTEMPT_STATUS_ABANDONED: ["Given up; may still hold money", "waiting"],
  ATTEMPT_STATUS_RELEASED: ["Released", "plain"],
  WEBHOOK_STATE_ACTIVE: ["Active", "good"],
  WEBHOOK_STATE_PAUSED: ["Paused", "waiting"],
  ok: ["Healthy", "good"],
  down: ["Not answering", "bad"],
  key_unproven: ["Key not accepted", "bad"],
  elsewhere: ["Served by another replica", "plain"],
  sent: ["Sent to the bank", "good"],
  returned: ["Returned by the bank", "bad"],
  final: ["Final", "good"],
  failing: ["Failing", "bad"],
  running: ["Running", "good"],
  disputed: ["Disputed", "bad"],
  capture_failed: ["Money never came", "bad"],
};

// Such as insufficient_funds.
export function plainly(code: string): string {
  const words = code
    .replace(/^[A-Z]+_(STATUS|STATE)_/, "")
    .replace(/[._]/g, " ")
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function stateOf(name: string): [string, Tone] {
  return states[name] ?? [plainly(name), "plain"];
}

export function statesLike(prefix: string): string[][] {
  return Object.entries(states)
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, [label]]) => [name, label]);
}

export function card(summary: Schema<"MethodSummary"> | undefined): string {
  if (!summary) return "";
  const { type, brand, last4, expiry_month, expiry_year } = summary;
  const expiry = expiry_year ? `, expires ${expiry_month}/${expiry_year}` : "";
  return `${plainly(brand || type)}${last4 && ` •••• ${last4}`}${expiry}`;
}

export const advice: Record<string, string> = {
  FAILURE_ADVICE_RETRY_LATER: "The same card may work later.",
  FAILURE_ADVICE_ASK_PAYER: "Ask the payer to pay themselves, perhaps with another card.",
  FAILURE_ADVICE_NEVER_RETRY: "Never try this card again: the card networks forbid it.",
};

export const discrepancyKinds: Record<string, string> = {
  unknown_money: "The processor moved money that Oncepay does not know",
  missing_money: "The processor's statement lacks this money",
  different_amount: "The processor booked another amount",
  charged_after_failure: "The payer was charged although the payment or the attempt failed",
  not_released: "Money for an abandoned attempt could not be given back",
  capture_failed: "The capture failed later, so the money never came",
  refunded_after_failure: "A refund that was marked as failed was made after all",
  changes_missed: "Changes at the processor may have been missed",
};

export const eventTypes: Record<string, string> = {
  "payment.created": "Payment created",
  "payment.processing": "Sent to the processor",
  "payment.requires_action": "Waiting for the payer",
  "payment.authorized": "Put on hold on the payer's card",
  "payment.succeeded": "Paid",
  "payment.verified": "Card checked, with nothing charged",
  "payment.failed": "Payment failed",
  "payment.canceled": "Payment canceled",
  "payment.capture_failed": "The capture failed after all",
  "refund.created": "Refund begun",
  "refund.succeeded": "Refund sent to the payer",
  "refund.failed": "Refund failed",
  "dispute.created": "Disputed by the payer",
  "dispute.updated": "Dispute changed",
  "dispute.won": "Dispute won",
  "dispute.lost": "Dispute lost",
  "dispute.closed": "Dispute closed",
};

export const auditActions: Record<string, string> = {
  "refund.create": "Made a refund",
  "payment.capture": "Captured a payment",
  "payment.cancel": "Canceled a payment",
  "payment.redact": "Erased a payment's personal data",
  "saved_method.delete": "Deleted a saved card",
  "webhook.create": "Added a webhook endpoint",
  "webhook.delete": "Deleted a webhook endpoint",
  "webhook.pause": "Paused a webhook endpoint",
  "webhook.resume": "Resumed a webhook endpoint",
  "webhook.rotate": "Replaced a webhook secret",
  "webhook.adopt_key": "Changed the webhook signing key",
  "key.create": "Made an API key",
  "key.revoke": "Revoked an API key",
  "staff.add": "Added a person",
  "staff.update": "Changed a person's rights",
  "staff.remove": "Removed a person",
  "account.add": "Added an account",
  "account.adopt": "Adopted an account",
  "account.update": "Changed an account",
  "account.enable": "Enabled an account",
  "account.disable": "Disabled an account",
  "account.reseal": "Sealed an account's credentials anew",
  "account.give_customer": "Gave a customer to a user",
  "operation.retry": "Retried an operation",
  "operation.resolve": "Resolved an operation",
  "discrepancy.close": "Closed a discrepancy",
};

export const keyStates: Record<string, string> = {
  KEY_STATE_USED: "A call has taken effect under this key.",
  KEY_STATE_UNUSED: "No call has taken effect under this key lately. One may still be on its way.",
  KEY_STATE_VOIDED: "This key is void: no call can take effect under it.",
  KEY_STATE_UNKNOWN: "This key is so old that it may have been used and have expired since.",
};
