// People sign in at provider.js. The key of CONSOLE_LINK is the user alice's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  act,
  api,
  button,
  call,
  expectAccessible,
  fill,
  home,
  open,
  pay,
  run,
  settled,
  shows,
  visit,
} from "./kit.js";

const staff = (...words) => execFileSync("oncepayd", ["staff", ...words], { stdio: "pipe" });
const tokenOf = (page) => page.evaluate(() => sessionStorage.getItem("credential"));

async function outcome(token, path, body, headers) {
  const response = await call(path, body, { authorization: `Bearer ${token}`, ...headers });
  return response.ok ? "OK" : (await response.json()).reason;
}

async function signIn(login, view = "", client) {
  const page = await open({}, home + view);
  await expectAccessible(page);
  if (client) {
    await page.addInitScript((other) => {
      const { parse } = JSON;
      JSON.parse = (text) =>
        parse(String(text).replace('"client_id":"console"', `"client_id":"${other}"`));
    }, client);
    await page.reload();
  }
  await button(page, "Sign in with your work account").click();
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
  await page.waitForURL((url) => url.href.startsWith(home) && !url.hash);
  await settled(page);
  return page;
}

async function signingIn() {
  staff("add", " Ann@Shop.example ", "--user=alice", "--scope=refund");
  const { id } = await pay();
  const page = await signIn("ANN@shop.example", `payments/${id}`);
  await act(page, "Refund", { Amount: "5" });
  await shows(page, "by ann@shop.example");
  const [entry] = (await api("auditEntries")).entries;
  assert.deepEqual(
    [entry.action, entry.actor, entry.actor_label],
    ["refund.create", "ann@shop.example", "ann@shop.example"],
  );

  const token = await tokenOf(page);
  assert.equal(await button(page, "Erase personal data").count(), 0);
  assert.equal(await outcome(token, `payments/${id}:redact`, {}), "SCOPE_MISSING");
  assert.equal(await outcome(token, "operator/replicas"), "SCOPE_MISSING");
  assert.equal(
    await outcome(token, "payments", undefined, { "oncepay-user": "bob" }),
    "USER_NOT_ALLOWED",
  );
  await visit(page, "@bob/payments");
  await shows(page, "You may not act for that user");

  await visit(page, `payments/${id}`);
  staff("remove", "ann@shop.example");
  await shows(page, "not among the staff");
  assert.equal(await outcome(token, "payments"), "CREDENTIAL_INVALID");

  await fill(page, { "API key": ` ${new URL(process.env.CONSOLE_LINK).hash.slice(5)} ` });
  await button(page, "Sign in with the key").click();
  await shows(page, "Timeline");
  await button(page, "Sign out").click();
  await shows(page, "Sign in to Oncepay");
  assert.equal(await tokenOf(page), null);
  // The provider still knows Ann, but must ask again.
  await button(page, "Sign in with your work account").click();
  await page.locator("[name=login]").waitFor();
}

async function refusingTokens() {
  for (const [login, client] of [["unverified@shop.example"], ["bea@shop.example", "other"]]) {
    staff("add", login, "--user=alice", "--scope=read");
    const page = await signIn(login, "", client);
    await page.getByRole("alert").waitFor();
    assert.match(await tokenOf(page), /^eyJ/);
    assert.equal(await outcome(await tokenOf(page), "payments"), "CREDENTIAL_INVALID");
  }
  assert.equal(await outcome(await tokenOf(await signIn("bea@shop.example")), "payments"), "OK");
}

async function choosingUsers() {
  staff("add", "cem@shop.example", "--user=alice", "--user=bob/ü %", "--scope=read");
  staff("add", "dee@shop.example", "--scope=operate");
  const { id } = await pay({ reference: "of-alice" });
  const page = await signIn("cem@shop.example", "payments");
  await shows(page, "of-alice");
  await fill(page, { User: "bob/ü %" });
  await shows(page, "No money moved");
  await page.getByRole("link", { name: "Payments" }).click();
  await page.reload();
  await shows(page, "No payment matches");
  await shows(await signIn("cem@shop.example", `@alice/payments/${id}`), "of-alice");

  const operator = await signIn("dee@shop.example");
  await shows(operator, "The processors have answered everything");
  await visit(operator, "audit");
  await shows(operator, "Added a person");
  assert.equal(await outcome(await tokenOf(operator), "payments"), "USER_NOT_ALLOWED");
}

await run({ signingIn, refusingTokens, choosingUsers });
