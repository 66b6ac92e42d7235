// What the console's scenarios share. CONSOLE_LINK is its URL, with #key= if there is a key.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import axe from "axe-core";
import readSheets from "read-excel-file/node";
import { launch } from "./launch.js";

export const link = new URL(process.env.CONSOLE_LINK);
export const home = link.origin + link.pathname;
const key = new URLSearchParams(link.hash.slice(1)).get("key");

export function call(path, body, headers = {}) {
  return fetch(new URL(`../v1/${path}`, link), {
    method: body ? "POST" : "GET",
    headers: {
      authorization: `Bearer ${key}`,
      ...(body && { "content-type": "application/json", "idempotency-key": randomUUID() }),
      ...headers,
    },
    body: JSON.stringify(body),
  });
}

export async function api(path, body) {
  const response = await call(path, body);
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

export async function pay(fields = {}) {
  const request = { amount: 500_000, currency: "EUR", payment_method: "pm_sandbox_ok", ...fields };
  return api(`payments/${(await api("payments", request)).payment.id}:wait`);
}

export async function until(condition) {
  for (const end = Date.now() + 60_000; !(await condition()); await setTimeout(50))
    assert.ok(Date.now() < end, `it never came true: ${condition}`);
}

const browser = await launch();
const faults = [];

// A tab in which a script error, a breach of the policy or a call to another host fails the scenario.
export async function open(options = {}, url = link.href) {
  const context = await browser.newContext({
    locale: "en-US",
    timezoneId: "UTC",
    viewport: { width: 1360, height: 860 },
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      /opk_|eyJ/.test(request.url().split("#")[0]) && faults.push("a credential is in a URL"),
  );
  await context.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => {
      if (page.url().startsWith(home)) faults.push(`it loads ${route.request().url()}`);
      return route.abort();
    },
  );
  await page.goto(url);
  await settled(page);
  return page;
}

export async function settled(page) {
  await page.locator("h1").waitFor();
  await page.waitForFunction(() => !document.querySelector(".loading"));
}

export async function visit(page, path) {
  await page.goto(home + path);
  await settled(page);
}

export function button(within, name) {
  return within.getByRole("button", { name, exact: true }).first();
}

export function shows(within, text) {
  return within.getByText(text).first().waitFor();
}

export async function fill(within, fields) {
  for (const [label, value] of Object.entries(fields)) {
    const field = within.getByLabel(label, { exact: true });
    if (value === true) await field.check();
    else if (await field.evaluate((element) => element.tagName === "SELECT"))
      await field.selectOption(value);
    else await field.fill(value);
  }
}

// Goes as far as the confirmation, and returns the dialog.
export async function review(page, action, fields, within = page) {
  await button(within, action).click();
  const dialog = page.getByRole("dialog");
  if (fields) {
    await fill(dialog, fields);
    await button(dialog, "Review").click();
  }
  return dialog;
}

export async function act(page, ...rest) {
  const dialog = await review(page, ...rest);
  await button(dialog, "Confirm").click();
  await dialog
    .waitFor({ state: "detached" })
    .catch(async () => assert.fail(await dialog.innerText()));
}

// Its rows, each by the columns' titles.
export async function download(page) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download XLSX").click(),
  ]);
  const [
    {
      data: [titles, ...rows],
    },
  ] = await readSheets(await file.path(), { trim: false });
  return rows.map((row) => Object.fromEntries(titles.map((title, at) => [title, row[at]])));
}

export async function expectAccessible(page) {
  await page.evaluate(`window.axe ?? (() => { ${axe.source} })(); null`);
  const { violations } = await page.evaluate(() => window.axe.run());
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0].html}`),
    [],
  );
  assert.ok(
    await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
    `${page.url()} scrolls sideways`,
  );
}

// Runs the one that the command line names.
export async function run(scenarios) {
  try {
    await scenarios[process.argv[2]]();
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}
