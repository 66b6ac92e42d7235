// A member's whole story at the example shop: node shop.js URL DECLINED_CARD UNRENEWABLE_CARD
// Prints the heading of each page of the shop's that a step ends on.
import { launch } from "./launch.js";

const [shop, declined, unrenewable] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage();
const press = (name) => page.getByRole("button", { name }).click();

async function payWith(card) {
  await page.getByRole("button", { name: "Pay" }).waitFor();
  const radio = page.locator(`input[value="${card}"]`);
  if (card) await ((await radio.count()) ? radio.check() : page.selectOption("select", card));
  await Promise.all([page.waitForEvent("load"), press("Pay")]);
}

async function report() {
  await page.waitForURL(`${shop}/return?*`);
  console.log(await page.locator("h1").textContent());
}

// A processor may tell of a card only after it has told of the payment.
async function awaitCardOtherThan(earlier) {
  for (const end = Date.now() + 60_000; Date.now() < end; ) {
    await page.goto(shop);
    const [id] = await page.locator("p[id]").evaluateAll((all) => all.map((one) => one.id));
    if (id && id !== earlier) return id;
  }
  throw new Error("the shop shows no new card");
}

try {
  await page.goto(shop);
  await press("Join");
  await payWith(declined);
  await payWith(unrenewable);
  await report();
  const first = await awaitCardOtherThan();
  await press("Renew");
  await report();
  await page.goto(shop);
  await press("Replace card");
  await payWith();
  await report();
  await awaitCardOtherThan(first);
  await press("Renew");
  await report();
} finally {
  await browser.close();
}
