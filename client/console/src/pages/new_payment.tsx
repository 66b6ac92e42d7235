import type { ReactNode } from "react";
import type { Schema } from "../api.ts";
import { post } from "../changes.ts";
import { currencyOf, money, parseAmount } from "../money.ts";
import { Action } from "../parts/action.tsx";
import { currencyField, type Field, useAccountField, type Values } from "../parts/form.tsx";
import { card } from "../words.ts";

const saleFields: Field[] = [
  { name: "amount", label: "Amount", required: true },
  { ...currencyField, required: true },
  { name: "description", label: "Description" },
  {
    name: "reference",
    label: "Reference",
    hint: "Such as an order number. It can be paid only once.",
  },
  { name: "holds", label: "Only hold the money, to capture it later", type: "checkbox" },
];

function saleOf({ amount, currency: typed, description, reference, holds }: Values) {
  const currency = currencyOf(typed);
  const capture_method = holds ? "CAPTURE_METHOD_MANUAL" : "";
  return {
    amount: parseAmount(amount, currency),
    currency,
    description,
    reference,
    capture_method,
  };
}

export const returnField: Field = {
  name: "return_url",
  label: "Page to return to",
  hint: "Where the payer goes afterwards, such as https://shop.example/thanks",
  required: true,
};

// The longest that the API allows.
export const linkLifetime = `${23 * 3600}s`;

export function NewLink({ payer }: { payer?: string }): ReactNode {
  return (
    <Action
      title="New payment link"
      scope="charge"
      primary
      fields={[
        ...saleFields,
        returnField,
        useAccountField(),
        { name: "payer", label: "Payer", initial: payer, hint: "Your own id for the person." },
        { name: "saves", label: "Save the card for this payer", type: "checkbox" },
      ]}
      prepare={(values) => {
        const sale = saleOf(values);
        const { return_url, account, saves } = values;
        if (saves && !values.payer) throw new Error("Name the payer whose card is to be saved.");
        return {
          review: `Make a link that ${values.holds ? "holds" : "charges"} ${money(sale.amount, sale.currency)}${saves && " and saves the card"}. It can be paid once, within 23 hours.`,
          call: post("/v1/payments", "", {
            ...sale,
            return_url,
            account,
            payer: values.payer,
            save_payment_method: saves !== "",
            hosted_page: true,
            action_timeout: linkLifetime,
          }),
        };
      }}
    />
  );
}

export function ChargeCard({ method }: { method: Schema<"SavedMethod"> }): ReactNode {
  return (
    <Action
      title="Charge"
      scope="charge"
      fields={saleFields}
      prepare={(values) => {
        const sale = saleOf(values);
        return {
          review: `${values.holds ? "Hold" : "Charge"} ${money(sale.amount, sale.currency)} on the card of ${method.payer} (${card(method.summary)}), without asking them.`,
          call: post("/v1/payments", "", { ...sale, payment_method: method.id, off_session: true }),
        };
      }}
    />
  );
}
