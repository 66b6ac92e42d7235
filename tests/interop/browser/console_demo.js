// The console on `oncepay-dev --demo`. With SCREENSHOTS=DIRECTORY, the tour keeps a picture of each page.
import assert from "node:assert/strict";
import {
  act,
  api,
  button,
  download,
  expectAccessible,
  fill,
  home,
  open,
  pay,
  review,
  run,
  settled,
  shows,
  until,
  visit,
} from "./kit.js";

async function tour() {
  const page = await open();
  assert.equal(page.url(), home);
  await page.locator("canvas").waitFor();
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  assert.ok(bytes > 50_000 && bytes < 300_000, `the first load has ${bytes} bytes`);
  console.log(`The first load has ${bytes} bytes`);

  const views = await page
    .locator("nav a")
    .evaluateAll((links) => links.map((one) => one.href.slice(document.baseURI.length)));
  assert.equal(views.length, 18);
  const { disputes } = await api("disputes");
  const [{ payment_id }] = (await api("refunds")).refunds;
  // The sandbox makes its statement in the background.
  await until(async () => (await api("payouts")).payouts.length > 0);
  views.push(
    `payments/${payment_id}`,
    `payments/${disputes[0].payment_id}`,
    "search?q=channel%3Dapp",
  );
  const phone = await open({
    viewport: { width: 375, height: 740 },
    colorScheme: "dark",
    locale: "de-DE",
  });
  for (const [device, tab] of Object.entries({ desk: page, phone })) {
    for (const [at, view] of views.entries()) {
      await visit(tab, view);
      if (process.env.SCREENSHOTS)
        await tab.screenshot({ path: `${process.env.SCREENSHOTS}/${device}-${at}.png` });
      const asksFirst = /keys|owner/.test(view);
      assert.deepEqual(
        await tab.locator(asksFirst ? "[role=alert]" : "[role=alert], .empty").allInnerTexts(),
        [],
        view,
      );
      // The rest are like the first, and checking them is slow.
      await tab.locator("tbody tr:nth-child(n+9)").evaluateAll((rows) => {
        for (const row of rows) row.remove();
      });
      await expectAccessible(tab);
    }
  }
  await button(phone, "Menu").click();
  await phone.getByRole("link", { name: "Refunds" }).click();
  await phone.getByRole("heading", { name: "Refunds" }).waitFor();
}

async function finding() {
  const page = await open();
  const search = async (text) => {
    await visit(page, "audit");
    await page.getByRole("searchbox").fill(text);
    await page.keyboard.press("Enter");
  };
  const payment = await pay({
    amount: 123_456,
    reference: "007731",
    payer: "erika@example.org",
    customer: "cus_erika",
    metadata: { crate: "a b" },
  });
  const { refund } = await api("refunds", { payment_id: payment.id, amount: 1 });
  for (const text of [
    ` ${payment.id.toUpperCase()} `,
    `${home}payments/${payment.id}`,
    refund.id,
    "#7731",
    "Erika@Example.org",
    "cus_erika",
    payment.processor_reference,
    "crate = a b",
    "1.234,56",
    "€1,234.56",
    "1234.56 eur",
  ]) {
    await search(text);
    await page.waitForURL(`${home}payments/${payment.id}`).catch(() => assert.fail(text));
  }
  await page.goBack();
  await page.waitForURL(`${home}audit`);
  await search("$1,234.56");
  await shows(page, "Nothing matches");
  await search("visa 4242 4242 4242 4242 12/34");
  assert.equal(page.url(), `${home}audit`);
  await search(`pay_${"0".repeat(32)}`);
  await page.getByRole("alert").waitFor();

  await visit(page, "payments");
  const statuses = async () => new Set(await page.locator("td .badge").allInnerTexts());
  await fill(page, { Status: "Failed" });
  await button(page, "Apply").click();
  await page.waitForURL(/FAILED/);
  await page.reload();
  await settled(page);
  assert.deepEqual(await statuses(), new Set(["Failed"]));
  await page.goBack();
  await page.locator("td .badge.good").first().waitFor();
  assert.equal(await page.getByLabel("Status", { exact: true }).inputValue(), "");
  await button(page, "Show more").click();
  await page.locator("tbody tr").nth(99).waitFor();
  assert.equal(
    (await download(page)).length,
    (await api("payments?include_total_size=true")).total_size,
  );

  await visit(page, "developers/events");
  await button(page, "Show more").click();
  await page.locator("tbody tr").nth(99).waitFor();
  const numbers = (await page.locator("td.number").allInnerTexts()).map((text) =>
    Number(text.replace(",", "")),
  );
  assert.deepEqual(
    numbers,
    numbers.map((_, at) => numbers[0] - at),
  );

  // Kiritimati's day begins at 10:00 UTC of the day before.
  const date = (daysAgo) => new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10);
  await visit(page, `finance?from=${date(9)}&to=${date(5)}&zone=pacific/kiritimati`);
  const { totals } = await api(
    `summary?start_time=${date(10)}T10:00:00Z&end_time=${date(5)}T10:00:00Z`,
  );
  const rows = await download(page);
  assert.deepEqual(
    rows.map((row) => [row.Currency, row.Captured]),
    totals.map(({ currency, captured_amount }) => [
      currency,
      captured_amount / (currency === "JPY" ? 1 : 100),
    ]),
  );
  assert.deepEqual(rows[0]["From (Pacific/Kiritimati)"], new Date(date(9)));
  await visit(page, "payments?zone=Mars");
  await shows(page, "“Mars” is not a time zone");
}

async function operating() {
  const page = await open();
  await page.getByRole("link", { name: "Operations stuck for ten minutes" }).click();
  const stuckOperation = async () => (await api("operator/operations")).operations[0];
  // Neither action is taken during a try, and the next try is seconds away.
  const afterNextTry = async ({ tries }) =>
    until(async () => {
      const now = await stuckOperation();
      return now.tries !== tries && !now.sending;
    });
  const stuck = await stuckOperation();
  await act(page, "Retry");
  await afterNextTry(stuck);
  await act(page, "Resolve", {
    "What the payment now is": "failed",
    "Failure code": "checked_by_hand",
  });
  await shows(page, "The processors have answered everything");
  assert.equal((await api(`payments/${stuck.payment_id}`)).failure_code, "checked_by_hand");

  await visit(page, "operations/discrepancies");
  await act(page, "Close", { "What was done about it": "Refunded by hand" });
  await visit(page, "finance/discrepancies?closed=yes");
  await shows(page, "Refunded by hand");
  await visit(page, `operations/owner?id=${stuck.payment_id}`);
  await page.getByRole("link", { name: stuck.payment_id }).waitFor();

  await visit(page, "developers");
  await shows(page, "Failing");
  await act(page, "Pause");
  await shows(page, "Paused");
  await act(page, "Resume", {});
  for (const [action, fields] of [
    ["New secret"],
    ["Add an endpoint", { URL: `${home}hooks`, "Event types": "refund.failed, Dispute.Lost" }],
  ]) {
    const dialog = await review(page, action, fields);
    await button(dialog, "Confirm").click();
    assert.match(await dialog.getByRole("textbox", { name: "Secret" }).inputValue(), /^whsec_/);
    await button(dialog, "Close").click();
  }
  await shows(page, "dispute.lost, refund.failed");
  await act(page, "Delete");
  assert.equal((await api("webhookEndpoints")).endpoints.length, 1);

  await visit(page, "audit");
  assert.deepEqual(
    (await download(page)).slice(0, 8).map((row) => `${row.Who} ${row.Action}`),
    [
      "webhook.delete",
      "webhook.create",
      "webhook.rotate",
      "webhook.resume",
      "webhook.pause",
      "discrepancy.close",
      "operation.resolve",
      "operation.retry",
    ].map((action) => `Console ${action}`),
  );
}

await run({ tour, finding, operating });
