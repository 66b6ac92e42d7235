// For scripts/bench: prints how long each view takes, from asking for its URL until it is whole.
import assert from "node:assert/strict";
import { home, open, run, visit } from "./kit.js";

const july = "from=2026-07-01&to=2026-07-31";
const views = {
  "overview of a month": `?${july}`,
  payments: "payments",
  "failed payments of a month": `payments?status=PAYMENT_STATUS_FAILED&${july}`,
  "a payment": `payments/pay_${"0".repeat(29)}3e8`,
  "search for an order": "search?q=order-1000",
  "search for a payer": "search?q=member-1000",
  refunds: "refunds",
  "summary of a month": `finance?${july}`,
  "summary of a month at one account": `finance?${july}&account=stripe`,
  payouts: "finance/payouts",
  statement: "finance/lines",
  "a payout": "finance/lines?payout=po_EUR0715",
  disputes: "finance/disputes",
  events: "developers/events",
  "audit log": "audit",
};

async function timing() {
  const page = await open({}, process.env.CONSOLE_LINK.replace(home, `${home}audit`));
  for (let round = 0; round < 5; round++) {
    for (const [name, view] of Object.entries(views)) {
      await page.goto("about:blank");
      await visit(page, view);
      if (name.startsWith("overview")) await page.locator("canvas").waitFor();
      console.log(`${name}\t${await page.evaluate(() => performance.now())}`);
      assert.deepEqual(await page.locator("[role=alert], main > .empty").allInnerTexts(), [], name);
    }
  }
}

await run({ timing });
