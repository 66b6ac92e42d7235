// A tea club, over Oncepay's HTTP API: a first purchase that saves the card, renewals, and a new
// card. It is the same for every processor. docs/cards.md says how to run it.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Webhook } from "standardwebhooks";

type Payment = {
  id: string;
  status: string;
  reference: string;
  payment_method: string;
  verify_only: boolean;
  failure_advice: string;
  next_action?: { redirect_url: string };
};
type Card = { id: string; payer: string; summary: { brand: string; last4: string } };
type Answer = { status: number; body?: string; location?: string };

const port = Number(process.env.PORT ?? 3000);
const shop = `http://127.0.0.1:${port}`;
const oncepay = process.env.ONCEPAY_URL ?? "http://127.0.0.1:8080";
// A real shop takes the first from whoever has signed in, and keeps the second in its database.
const payer = "member-1";
const shipped = new Set<string>();

// Sends the same key again until there is an answer.
async function call<T>(request: string, key?: string, body?: object): Promise<T> {
  const [method, path] = request.split(" ");
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(oncepay + path, {
      method,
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

// Newest first.
async function cardsOf(member: string): Promise<Card[]> {
  const query = new URLSearchParams({ payer: member });
  return (await call<{ saved_methods: Card[] }>(`GET /v1/savedMethods?${query}`)).saved_methods;
}

function page(heading: string, content = '<a href="/">Back</a>', status = 200): Answer {
  const body = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Tea club</title>
    <meta name="viewport" content="width=device-width">
    <style>body { font: 1rem/1.5 system-ui, sans-serif; max-width: 28rem; margin: 4rem auto }
    button { font: inherit; padding: .5rem }</style><h1>${heading}</h1>${content}`;
  return { status, body };
}

// The form names its order, so a second click replays the first.
async function home(): Promise<Answer> {
  const [card] = await cardsOf(payer);
  const choices = card
    ? `<p id="${card.id}">Your card: ${card.summary.brand} ${card.summary.last4}</p>
      <button formaction="/renew">Renew</button> <button formaction="/card">Replace card</button>`
    : '<button formaction="/join">Join</button>';
  const order = `<input type="hidden" name="order" value="tea-${randomUUID()}">`;
  return page("Green tea, 12.00 EUR a month", `<form method="post">${order}${choices}</form>`);
}

async function pay(order: string, how: object): Promise<Answer> {
  const request = { currency: "EUR", description: "Tea club", reference: order, payer, ...how };
  const { payment } = await call<{ payment: Payment }>("POST /v1/payments", order, request);
  const { status, next_action } = await call<Payment>(`GET /v1/payments/${payment.id}:wait`);
  // A reload comes here again under the same key.
  if (status === "PAYMENT_STATUS_PROCESSING") return page("Please wait", "Reload in a while.");
  return { status: 303, location: next_action?.redirect_url ?? `/return?payment_id=${payment.id}` };
}

const onPage = { hosted_page: true, save_payment_method: true, return_url: `${shop}/return` };
const orders: Record<string, () => Promise<object>> = {
  "/join": async () => ({ ...onPage, amount: 1200 }),
  "/card": async () => ({ ...onPage, verify_only: true }),
  // A real shop does this from a timer, under a key such as the member and the month.
  "/renew": async () => {
    const [card] = await cardsOf(payer);
    if (!card) throw new Error(`${payer} has no card`);
    return { amount: 1200, payment_method: card.id, off_session: true };
  },
};

// Anybody can open this page, so it believes only Oncepay, and ships nothing. A real shop also
// checks that the payment is the visitor's.
async function comeBack(id: string): Promise<Answer> {
  const path = `/v1/payments/${encodeURIComponent(id)}:wait?past_action=true`;
  const { status, verify_only, failure_advice } = await call<Payment>(`GET ${path}`);
  if (status === "PAYMENT_STATUS_SUCCEEDED") return page(verify_only ? "Card saved" : "Paid");
  if (status === "PAYMENT_STATUS_CANCELED") return page("Not paid");
  if (status !== "PAYMENT_STATUS_FAILED") return page("Please wait", "Reload in a while.");
  const canWait = failure_advice === "FAILURE_ADVICE_RETRY_LATER";
  return page(canWait ? "Not paid: try again tomorrow" : "Not paid: we need another card");
}

// The payer may never come back, but this comes all the same; perhaps more than once.
async function hear(request: IncomingMessage, body: string): Promise<Answer> {
  const { type, data } = verifier.verify(body, request.headers as Record<string, string>) as {
    type: string;
    data: { payment?: Payment; saved_method?: Card };
  };
  const { payment, saved_method: saved } = data;
  const forget = (id: string) => call(`DELETE /v1/savedMethods/${id}`, `forget-${id}`);
  if (saved?.payer) for (const old of (await cardsOf(saved.payer)).slice(1)) await forget(old.id);
  if (payment?.failure_advice === "FAILURE_ADVICE_NEVER_RETRY") {
    const banned = (await cardsOf(payer)).find((card) => card.id === payment.payment_method);
    if (banned) await forget(banned.id);
  }
  const order = type === "payment.succeeded" ? payment?.reference : undefined;
  if (order?.startsWith("tea-") && !shipped.has(order)) {
    shipped.add(order);
    console.log(`Ship ${JSON.stringify(order)}`);
  }
  return { status: 204 };
}

async function route(request: IncomingMessage): Promise<Answer> {
  const { pathname, searchParams } = new URL(request.url ?? "", shop);
  if (pathname === "/") return home();
  if (pathname === "/return") return comeBack(`${searchParams.get("payment_id")}`);
  if (request.method === "POST" && Number(request.headers["content-length"]) < 2 ** 20) {
    const body = await text(request);
    if (pathname === "/webhook") return hear(request, body);
    const order = new URLSearchParams(body).get("order");
    if (order && orders[pathname]) return pay(order, await orders[pathname]());
  }
  return page("No such page", "", 404);
}

// A key protects a create only for a day, so a restart looks for the endpoint instead. A real shop
// stores the secret; this one has nowhere to, and asks for a new one.
async function subscribe(url: string): Promise<{ secret: string }> {
  const path = "/v1/webhookEndpoints";
  const { endpoints } = await call<{ endpoints: { id: string; url: string }[] }>(`GET ${path}`);
  const ours = endpoints.find((endpoint) => endpoint.url === url);
  const event_types = ["payment.succeeded", "payment.failed", "saved_method.created"];
  if (!ours) return call(`POST ${path}`, randomUUID(), { url, event_types });
  // Oncepay pauses an endpoint that has been away for three days.
  await call(`POST ${path}/${ours.id}:resume`, randomUUID(), {});
  return call(`POST ${path}/${ours.id}:rotateSecret`, randomUUID(), {});
}

const verifier = new Webhook((await subscribe(`${shop}/webhook`)).secret);

createServer(async (request, response) => {
  const { status, body, location } = await route(request).catch((error: Error) => {
    console.error(error.message);
    return page("Something went wrong", "Reload this page. You will not pay twice.", 502);
  });
  response
    .writeHead(status, { "content-type": "text/html", ...(location && { location }) })
    .end(body);
}).listen(port, "127.0.0.1", () => console.log(`Open ${shop}`));
