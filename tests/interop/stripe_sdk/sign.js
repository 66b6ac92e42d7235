// Prints the Stripe-Signature that Stripe's own SDK makes for a webhook.
import Stripe from "stripe";

const [secret, payload] = process.argv.slice(2);
process.stdout.write(Stripe.webhooks.generateTestHeaderString({ payload, secret }));
