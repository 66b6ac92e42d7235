// Sends, through Stripe's own SDK, the operations that stripe_sdk_test.cc has Oncepay send.
import Stripe from "stripe";

const [url, apiKey, description] = process.argv.slice(2);
const stripe = new Stripe(apiKey, {
  host: "127.0.0.1",
  port: new URL(url).port,
  protocol: "http",
  telemetry: false,
});
const metadata = { oncepay_id: "local" };

async function authorize() {
  const { id } = await stripe.paymentIntents.create({
    amount: 1000,
    currency: "usd",
    payment_method: "pm_card_visa",
    customer: "cus_1",
    description,
    capture_method: "manual",
    automatic_payment_methods: { enabled: true, allow_redirects: "never" },
    metadata,
  });
  await stripe.paymentIntents.confirm(id, { error_on_requires_action: true });
  return id;
}

await stripe.paymentIntents.cancel(await authorize());
const id = await authorize();
await stripe.paymentIntents.capture(id, { amount_to_capture: 800 });
await stripe.paymentIntents.retrieve(id);
await stripe.refunds.create({ payment_intent: id, amount: 300, metadata });
await stripe.refunds.list({ payment_intent: id, limit: 100 });
