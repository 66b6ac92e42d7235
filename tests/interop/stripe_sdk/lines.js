// Sends, through Stripe's own SDK, the requests of the reconciliation in stripe_sdk_test.cc.
import Stripe from "stripe";

const [url, apiKey] = process.argv.slice(2);
const port = new URL(url).port;
const stripe = new Stripe(apiKey, { host: "127.0.0.1", port, protocol: "http", telemetry: false });
const page = { limit: 100, expand: ["data.source"] };

const created = { gte: Date.UTC(2020, 0) / 1000, lt: Date.UTC(2100, 0) / 1000 };
await stripe.balanceTransactions.list({ created, ...page });
await stripe.payouts.retrieve("po_1");
await stripe.balanceTransactions.list({ payout: "po_1", ...page });
await stripe.balanceTransactions.list({ source: "ch_1", ...page });
