// A shop with one product, over Oncepay's HTTP API: pay, authenticate, return, and ship on the
// webhook. docs/authentication.md says how to run it.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Webhook } from "standardwebhooks";

type Payment = {
  id: string;
  status: string;
  reference: string;
  failure_message: string;
  next_action?: { redirect_url: string };
};
type Answer = { status: number; body?: string; location?: string };

const port = Number(process.env.PORT ?? 3000);
const shop = `http://127.0.0.1:${port}`;
const oncepay = process.env.ONCEPAY_URL ?? "http://127.0.0.1:8080";
const cards = {
  pm_sandbox_3ds: "A card that needs authentication",
  pm_sandbox_ok: "A card that does not",
  pm_sandbox_declined: "A card that is declined",
};
// A real shop keeps these in its database.
const shipped = new Set<string>();

// Sends the same key again until there is an answer.
async function call<T>(path: string, key?: string, body?: object): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(oncepay + path, {
      method: key ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: {
        authorization: `Bearer ${process.env.ONCEPAY_API_KEY}`,
        "content-type": "application/json",
        prefer: "wait=10",
        ...(key && { "idempotency-key": key }),
      },
    }).catch(() => undefined);
    if (response?.ok) return (await response.json()) as T;
    if (attempt === 5 || (response && response.status < 500 && response.status !== 429)) {
      throw new Error(response ? await response.text() : `${oncepay} does not answer`);
    }
    await setTimeout(250 * 2 ** attempt);
  }
}

function html(raw: string): string {
  return raw.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function page(heading: string, content: string, status = 200): Answer {
  const body = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Tea shop</title>
    <meta name="viewport" content="width=device-width">
    <style>body { font: 1rem/1.5 system-ui, sans-serif; max-width: 28rem; margin: 4rem auto }
    select, button { font: inherit; padding: .5rem }</style><h1>${heading}</h1>${content}`;
  return { status, body };
}

// The form names its attempt, so a second click replays the first.
function checkout(order: string): string {
  const options = Object.entries(cards).map(([id, name]) => `<option value="${id}">${name}`);
  return `<form method="post" action="/pay"><input type="hidden" name="order" value="${html(order)}">
    <input type="hidden" name="attempt" value="${randomUUID()}">
    <select name="card" aria-label="Card">${options.join("")}</select> <button>Pay</button></form>`;
}

function waiting(): Answer {
  return page("Waiting for your bank", "<p>Do not pay again. Reload this page in a while.</p>");
}

async function pay(form: URLSearchParams): Promise<Answer> {
  const { payment } = await call<{ payment: Payment }>("/v1/payments", `${form.get("attempt")}`, {
    amount: 1200,
    currency: "EUR",
    reference: form.get("order"),
    payment_method: form.get("card"),
    return_url: `${shop}/return`,
  });
  const { status, next_action } = await call<Payment>(`/v1/payments/${payment.id}:wait`);
  // The bank may yet want to see the payer, and a reload comes here again under the same key.
  if (status === "PAYMENT_STATUS_PROCESSING") return waiting();
  return { status: 303, location: next_action?.redirect_url ?? `/return?payment_id=${payment.id}` };
}

// Anybody can open this page, so it believes only Oncepay, and ships nothing. A real shop also
// checks that the payment is the visitor's.
async function comeBack(id: string): Promise<Answer> {
  const payment = await call<Payment>(
    `/v1/payments/${encodeURIComponent(id)}:wait?past_action=true`,
  );
  switch (payment.status) {
    case "PAYMENT_STATUS_SUCCEEDED":
      return page("Thank you", `<p>${html(payment.reference)} is paid.</p>`);
    case "PAYMENT_STATUS_FAILED":
    case "PAYMENT_STATUS_CANCELED":
      return page(
        "Not paid",
        `<p>${html(payment.failure_message)}</p>${checkout(payment.reference)}`,
      );
    default:
      return waiting();
  }
}

// The payer may never come back, but this comes all the same; perhaps more than once.
function ship(request: IncomingMessage, body: string): Answer {
  const headers = request.headers as Record<string, string>;
  const { data } = verifier.verify(body, headers) as { data: { payment: Payment } };
  const order = data.payment.reference;
  if (order.startsWith("tea-") && !shipped.has(order)) console.log(`Ship ${JSON.stringify(order)}`);
  shipped.add(order);
  return { status: 204 };
}

async function route(request: IncomingMessage): Promise<Answer> {
  const url = new URL(request.url ?? "", shop);
  if (request.method === "GET" && url.pathname === "/") {
    return page("Green tea, 12.00 EUR", checkout(`tea-${randomUUID().slice(0, 8)}`));
  }
  if (url.pathname === "/return") return comeBack(`${url.searchParams.get("payment_id")}`);
  if (Number(request.headers["content-length"]) < 2 ** 20) {
    if (url.pathname === "/pay") return pay(new URLSearchParams(await text(request)));
    if (url.pathname === "/webhook") return ship(request, await text(request));
  }
  return page("No such page", "", 404);
}

// A key protects a create only for a day, so a restart looks for the endpoint instead. A real shop
// stores the secret; this one has nowhere to, and asks for a new one.
async function subscribe(url: string): Promise<{ secret: string }> {
  const path = "/v1/webhookEndpoints";
  const { endpoints } = await call<{ endpoints: { id: string; url: string }[] }>(path);
  const ours = endpoints.find((endpoint) => endpoint.url === url);
  if (!ours) return call(path, randomUUID(), { url, event_types: ["payment.succeeded"] });
  // Oncepay pauses an endpoint that has been away for three days.
  await call(`${path}/${ours.id}:resume`, randomUUID(), {});
  return call(`${path}/${ours.id}:rotateSecret`, randomUUID(), {});
}

const verifier = new Webhook((await subscribe(`${shop}/webhook`)).secret);

createServer(async (request, response) => {
  const { status, body, location } = await route(request).catch((error: Error) => {
    console.error(error.message);
    return page("Something went wrong", "<p>Reload this page. You will not pay twice.</p>", 502);
  });
  response
    .writeHead(status, { "content-type": "text/html", ...(location && { location }) })
    .end(body);
}).listen(port, "127.0.0.1", () => console.log(`Open ${shop}`));
