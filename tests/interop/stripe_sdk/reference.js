// Sends, through Stripe's own SDK, the requests that stripe_sdk_test.cc has Oncepay send.
import Stripe from "stripe";

const [url, apiKey, description, returnUrl, types] = process.argv.slice(2);
const stripe = new Stripe(apiKey, {
  host: "127.0.0.1",
  port: new URL(url).port,
  protocol: "http",
  telemetry: false,
});
const metadata = { oncepay_id: "local" };
const expand = ["latest_charge"];

async function authorize(payment_method, presence) {
  const { id } = await stripe.paymentIntents.create({
    amount: 1000,
    currency: "usd",
    payment_method,
    customer: "cus_1",
    description,
    capture_method: "manual",
    automatic_payment_methods: {
      enabled: true,
      allow_redirects: presence.return_url || presence.off_session ? "always" : "never",
    },
    metadata,
  });
  await stripe.paymentIntents.confirm(id, { ...presence, expand });
  return id;
}

await stripe.events.list({ limit: 100, created: { gte: 0 }, types: types.split(" ") });
await stripe.paymentIntents.cancel(await authorize("pm_card_visa", { off_session: true }));
const id = await authorize("pm_card_visa", {});
await stripe.paymentIntents.capture(id, { amount_to_capture: 800 });
await stripe.paymentIntents.retrieve(id, { expand });
await stripe.refunds.create({ payment_intent: id, amount: 300, metadata });
await stripe.refunds.list({ payment_intent: id, limit: 100 });

const lines = ["data.balance_transaction", "data.failure_balance_transaction"];
await stripe.refunds.list({ payment_intent: id, limit: 100, expand: lines });
await stripe.disputes.list({ payment_intent: id, limit: 100 });

const late = await authorize("pm_card_authenticationRequired", { return_url: returnUrl });
await stripe.paymentIntents.retrieve(late, { expand });
await stripe.paymentIntents.cancel(late, { cancellation_reason: "abandoned" });
