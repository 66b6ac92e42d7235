// What support does with payments, on an empty server.
import assert from "node:assert/strict";
import {
  act,
  api,
  button,
  call,
  download,
  expectAccessible,
  fill,
  open,
  pay,
  review,
  run,
  settled,
  shows,
  visit,
} from "./kit.js";

async function refundingOnce() {
  const page = await open();
  await page.clock.setSystemTime(Date.now() + 600_000);
  const refundOf = async (amount) => {
    const { id } = await pay();
    await visit(page, `payments/${id}`);
    return { id, dialog: await review(page, "Refund", { Amount: amount }) };
  };
  const expectOneRefund = async (id) => {
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows(page, "Refund sent to the payer");
    assert.deepEqual(
      (await api(`refunds?payment_id=${id}`)).refunds.map((one) => one.amount),
      ["1000"],
    );
  };

  let { id, dialog } = await refundOf("10");
  await expectAccessible(page);
  await button(dialog, "Confirm").evaluate((confirm) => [confirm.click(), confirm.click()]);
  await expectOneRefund(id);

  ({ id, dialog } = await refundOf("10"));
  const made = Promise.withResolvers();
  await page.route("**/v1/refunds", async (route) => made.resolve(await route.fetch()), {
    times: 1,
  });
  await button(dialog, "Confirm").click();
  await made.promise;
  await page.reload();
  await button(dialog, "Send again").click();
  await expectOneRefund(id);

  ({ id, dialog } = await refundOf("10"));
  await page.route("**/v1/refunds", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await button(dialog, "Confirm").click();
  await shows(dialog, "It may have been done");
  await button(dialog, "Close").click();
  // Someone who believes that it has failed starts over, and is led to the first one.
  await button(page, "Refund").click();
  await shows(dialog, "has not been started");
  await page.route(
    "**/v1/refunds",
    (route) => route.fulfill({ status: 403, json: { detail: "Not now" } }),
    { times: 1 },
  );
  await button(dialog, "Send again").click();
  await shows(dialog, "Not now");
  await button(dialog, "Send again").click();
  await expectOneRefund(id);

  ({ id, dialog } = await refundOf("10"));
  await api("refunds", { payment_id: id, amount: 1000 });
  await button(dialog, "Confirm").click();
  await shows(dialog, "refunded or disputed meanwhile");
  await button(dialog, "Back").click();
  await button(dialog, "Close").click();
  await expectOneRefund(id);

  await page.getByRole("link", { name: "Refunds" }).click();
  await page.locator("td[data-title=Payment] a").first().click();
  await review(page, "Refund", { Amount: "10" });
  await page.goBack();
  await dialog.waitFor({ state: "detached" });
}

async function typingAmounts() {
  const cases = [
    [
      "de-DE",
      "EUR",
      {
        "12,50": "12,50 €",
        "1.234,50": "1.234,50 €",
        "1,234.5": "1.234,50 €",
        12.5: "12,50 €",
        "1.500 eur": "1.500,00 €",
        "1 234,5 €": "1.234,50 €",
        "1,500": "two ways",
      },
    ],
    [
      "en-US",
      "EUR",
      {
        "12,50": "€12.50",
        "1.234,50": "€1,234.50",
        "1,500": "€1,500.00",
        ".5": "€0.50",
        "1.500": "two ways",
        $12: "not an amount",
        "12€50": "not an amount",
        "-5": "not an amount",
        "1,23,4": "not an amount",
        "0,00": "more than zero",
        12.3456: "2 decimals",
        5001: "too much",
      },
    ],
    [
      "ja-JP",
      "JPY",
      { "¥1,500": "￥1,500", "１５００円": "￥1,500", "1.500": "￥1,500", "12,50": "no decimals" },
    ],
    ["en-US", "KWD", { 12.345: "KWD 12.345", "12,345": "two ways" }],
    // Browsers take it for one with no decimals.
    ["en-US", "IQD", { 1.5: "IQD 1.500" }],
  ];
  for (const [locale, currency, readings] of cases) {
    const page = await open({ locale });
    await visit(page, `payments/${(await pay({ currency })).id}`);
    for (const [typed, reading] of Object.entries(readings)) {
      const dialog = await review(page, "Refund", { Amount: typed });
      const said = (await dialog.locator(".review, [role=alert]").innerText()).replace(/\s/g, " ");
      assert.ok(
        said.includes(/[a-z]/.test(reading) ? reading : `Send ${reading} back`),
        `${locale} ${typed}: ${said}`,
      );
      await page.keyboard.press("Escape");
    }
    await page.close();
  }
  assert.deepEqual((await api("refunds")).refunds, []);
}

async function keepingText() {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  const formula = "=1+1";
  const payment = await pay({
    amount: 1234,
    description: markup,
    reference: formula,
    payer: markup,
    metadata: { [markup]: formula },
    save_payment_method: true,
  });
  await api("refunds", { payment_id: payment.id, amount: 34, reason: formula, reference: "007" });
  await pay({ amount: "999999999999", currency: "JPY", payment_method: undefined });
  const page = await open({ timezoneId: "Asia/Tokyo" });
  // The key's label is a formula with markup.
  for (const view of [
    `payments/${payment.id}`,
    "payments",
    "cards",
    "audit",
    `search?q=${encodeURIComponent(`${markup} `)}`,
  ]) {
    await visit(page, view);
    await shows(page.locator("main"), "<b>bold</b>");
    assert.equal(await page.locator("img, b").count(), 0);
  }
  await visit(page, "payments");
  const [large, row] = await download(page);
  assert.deepEqual(
    [row.Description, row.Reference, row.Metadata, row.Amount, large.Amount],
    [markup, formula, `${markup}=${formula}`, 12.34, 999_999_999_999],
  );
  assert.ok(
    Math.abs(row["Created (Asia/Tokyo)"] - Date.parse(payment.create_time) - 9 * 3_600_000) < 1000,
  );
  await visit(page, "refunds");
  const [refund] = await download(page);
  assert.deepEqual([refund.Reason, refund.Reference], [formula, "007"]);
  // It would take ten thousand of the largest payments to reach such a total.
  await page.route("**/v1/summary*", async (route) => {
    const json = await (await route.fetch()).json();
    json.totals[0].captured_amount = "1234567890123456789";
    await route.fulfill({ json });
  });
  await visit(page, "finance");
  assert.equal((await download(page))[0].Captured, "12345678901234567.89");
  await visit(page, "audit");
  assert.equal((await download(page))[0].Who, "=2+2<b>bold</b>");
}

async function acting() {
  const page = await open();
  await shows(page, "No money moved");
  const openPayment = async (fields) => visit(page, `payments/${(await pay(fields)).id}`);
  const becomes = (status) => shows(page.locator(".heading"), status);

  await openPayment({ capture_method: "CAPTURE_METHOD_MANUAL", description: "For Erika" });
  await act(page, "Capture", { Amount: "40" });
  await shows(page, "Paid €40.00");
  await becomes("€40.00 of €5,000.00");
  await act(page, "Erase personal data");
  await shows(page, "Personal data erased");
  assert.equal(await page.getByText("For Erika").count(), 0);

  await openPayment({ capture_method: "CAPTURE_METHOD_MANUAL" });
  await act(page, "Cancel payment");
  await becomes("Canceled");
  await openPayment({ payment_method: "pm_sandbox_stolen" });
  await shows(page, "Never try this card again");
  await openPayment({ payment_method: undefined });
  await act(page, "Make a link", { "Page to return to": "https://shop.example/" });
  await becomes("Awaiting the payer");

  await visit(page, "payments");
  const dialog = await review(page, "New payment link", {
    Amount: "9,90",
    Currency: "eur",
    "Page to return to": "shop",
    Payer: "erika",
    "Save the card for this payer": true,
  });
  await button(dialog, "Confirm").click();
  await shows(dialog.getByRole("alert"), "return_url");
  await button(dialog, "Back").click();
  await fill(dialog, { "Page to return to": "https://shop.example/" });
  await button(dialog, "Review").click();
  await button(dialog, "Confirm").click();
  const url = await page.getByRole("textbox", { name: "Payment link" }).inputValue();
  await fetch(url, {
    method: "POST",
    body: new URLSearchParams({ result: "approve" }),
    redirect: "manual",
  });
  await shows(page, "Paid €9.90");

  await page.getByRole("link", { name: "erika" }).click();
  await act(page, "Charge", { Amount: "3", Currency: "EUR" });
  await shows(page, "Paid €3.00");
  const [method] = (await api("savedMethods")).saved_methods;
  await openPayment({ payment_method: undefined });
  await act(page, "Charge a card", { "Saved card's ID": method.id });
  await becomes("Succeeded");
  await visit(page, "cards");
  await act(page, "Delete");
  await shows(page, "No card is saved");

  await visit(page, "developers/keys");
  await call("payments", { amount: 1, currency: "EUR" }, { "idempotency-key": "sent" });
  for (const [Key, answer] of [
    ["sent", "A call has taken effect"],
    ["lost", "No call has taken effect"],
  ]) {
    await fill(page, { Key });
    await button(page, "Look up").click();
    await shows(page, answer);
  }
  await button(await review(page, "Void this key"), "Confirm").click();
  await shows(page, "This key is void");
}

async function usingKeyboard() {
  const page = await open();
  const { id } = await pay({ reference: "order-1" });
  const tabTo = async (name) => {
    for (let presses = 0; presses < 40; presses++) {
      if (
        (await page.evaluate(
          () => document.activeElement.ariaLabel ?? document.activeElement.textContent,
        )) === name
      )
        return;
      await page.keyboard.press("Tab");
    }
    assert.fail(`Tab never reaches ${name}`);
  };
  await tabTo("Search");
  await page.keyboard.type("order-1\n");
  await shows(page, "Timeline");
  await tabTo("Refund");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor();
  // A second Enter must not confirm.
  await page.keyboard.type("7\n\n");
  await shows(page, "Send €7.00");
  assert.deepEqual((await api("refunds")).refunds, []);
  await tabTo("Confirm");
  await page.keyboard.press("Enter");
  await shows(page, "Refund: sent.");
  assert.equal((await api(`refunds?payment_id=${id}`)).refunds[0].amount, "700");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Refund");

  await page.route("**/v1/disputes*", (route) => route.abort());
  await visit(page, "finance/disputes");
  await page.unroute("**/v1/disputes*");
  await button(page, "Try again").click();
  await settled(page);
  await shows(page, "No dispute matches");
}

await run({ refundingOnce, typingAmounts, keepingText, acting, usingKeyboard });
