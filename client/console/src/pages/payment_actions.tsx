import type { ReactNode } from "react";
import { answer, api, byId, type Payment } from "../api.ts";
import { post } from "../changes.ts";
import { money, parseAmount } from "../money.ts";
import { Action } from "../parts/action.tsx";
import type { Field } from "../parts/form.tsx";
import { looksSecret } from "../search.ts";
import { linkLifetime, returnField } from "./new_payment.tsx";

export function refundable(payment: Payment): bigint {
  if (payment.failure_code === "capture_failed") return 0n;
  return [payment.refunded_amount, payment.pending_refund_amount, payment.disputed_amount].reduce(
    (left, gone) => left - BigInt(gone),
    BigInt(payment.captured_amount),
  );
}

export function PaymentActions({ payment }: { payment: Payment }): ReactNode {
  const { id, currency } = payment;
  const is = (...states: string[]): boolean =>
    states.some((state) => payment.status === `PAYMENT_STATUS_${state}`);
  const whole = money(payment.amount, currency);
  const named = payment.reference || id;
  const amountField = (most: bigint): Field => ({
    name: "amount",
    label: "Amount",
    hint: `Leave it empty for all ${money(most, currency)}.`,
  });
  const partOf = (most: bigint, typed: string): string => {
    const units = typed ? parseAmount(typed, currency) : String(most);
    if (BigInt(units) > most)
      throw new Error(
        `${money(units, currency)} is too much: the most is ${money(most, currency)}.`,
      );
    return units;
  };
  const returned = BigInt(payment.refunded_amount) + BigInt(payment.pending_refund_amount);
  const before = returned > 0n ? ` ${money(returned, currency)} has gone back already.` : "";
  const recheck = async (): Promise<void> => {
    if (refundable(await answer(api.GET("/v1/payments/{id}", byId(id)))) !== refundable(payment))
      throw new Error(
        "Nothing was sent: this payment has been refunded or disputed meanwhile. Close this, and look at it again.",
      );
  };
  return (
    <>
      {refundable(payment) > 0n && (
        <Action
          title="Refund"
          scope="refund"
          recheck={recheck}
          primary
          fields={[
            amountField(refundable(payment)),
            {
              name: "reason",
              label: "Reason",
              hint: "For your own records. The payer does not see it.",
            },
          ]}
          prepare={({ amount: typed, reason }) => {
            const amount = partOf(refundable(payment), typed);
            return {
              review: `Send ${money(amount, currency)} back to the payer of ${named}.${before} This cannot be undone.`,
              call: post("/v1/refunds", "", { payment_id: id, amount, reason }),
            };
          }}
        />
      )}
      {is("AUTHORIZED") && (
        <Action
          title="Capture"
          scope="charge"
          primary
          fields={[amountField(BigInt(payment.amount))]}
          prepare={({ amount: typed }) => {
            const amount = partOf(BigInt(payment.amount), typed);
            const rest =
              amount === payment.amount ? "" : " The rest is released, and cannot be taken later.";
            return {
              review: `Take ${money(amount, currency)} of the ${whole} on hold for ${named}.${rest}`,
              call: post("/v1/payments/{id}:capture", id, { amount }),
            };
          }}
        />
      )}
      {is("PENDING") && (
        <>
          <Action
            title="Make a link"
            scope="charge"
            primary
            fields={[returnField]}
            prepare={({ return_url }) => ({
              review: `Make a link on which the payer can pay ${whole} for ${named}, within 23 hours.`,
              call: post("/v1/payments/{id}:confirm", id, {
                return_url,
                hosted_page: true,
                action_timeout: linkLifetime,
              }),
            })}
          />
          <Action
            title="Charge a card"
            scope="charge"
            fields={[
              {
                name: "payment_method",
                label: "Saved card's ID",
                hint: "Or a processor's token. Never a card number.",
                required: true,
              },
            ]}
            prepare={({ payment_method }) => {
              if (looksSecret(payment_method))
                throw new Error("Never type a card number. Make a link, on which the payer can.");
              return {
                review: `Charge ${whole} for ${named} to ${payment_method}, without asking the payer.`,
                call: post("/v1/payments/{id}:confirm", id, { payment_method, off_session: true }),
              };
            }}
          />
        </>
      )}
      {is("PENDING", "PROCESSING", "REQUIRES_ACTION", "AUTHORIZED") && (
        <Action
          title="Cancel payment"
          scope="charge"
          prepare={() => ({
            review: `Cancel the payment of ${whole} for ${named}, and release any hold. If the processor has just charged it, it succeeds instead.`,
            call: post("/v1/payments/{id}:cancel", id),
          })}
        />
      )}
      {!is("PROCESSING", "REQUIRES_ACTION") && (
        <Action
          title="Erase personal data"
          scope="erase"
          prepare={() => ({
            review: `Erase the description, metadata, payer and card details of ${named}, and its refunds' reasons. Amounts and references stay. This cannot be undone.`,
            call: post("/v1/payments/{id}:redact", id),
          })}
        />
      )}
    </>
  );
}
