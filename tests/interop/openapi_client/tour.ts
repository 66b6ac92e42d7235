// Drives a server through a client that is generated from its OpenAPI document.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "./generated/api.js";

// @ts-expect-error A refund needs its payment.
export const incomplete: components["schemas"]["CreateRefundRequest"] = { reason: "Late" };
export const later: components["schemas"]["Payment"] = {
  status: "PAYMENT_STATUS_OF_A_LATER_RELEASE",
};

const api = createClient<paths>({ baseUrl: process.argv[2], headers: { "X-User-Id": "alice" } });
const header = { "Idempotency-Key": "K" };
const create = (amount: string) =>
  api.POST("/v1/payments", {
    params: { header },
    body: {
      amount,
      currency: "USD",
      payment_method: "pm_sandbox_ok",
      capture_method: "CAPTURE_METHOD_MANUAL",
    },
  });

const created = await create("1000");
assert.equal(created.response.status, 201);
assert.equal((await create("1000")).data?.replayed, true);
assert.equal((await create("1001")).error?.reason, "IDEMPOTENCY_KEY_REUSED");

const path = { id: created.data?.payment?.id ?? "" };
const wait = async () => (await api.GET("/v1/payments/{id}:wait", { params: { path } })).data;
assert.equal((await wait())?.status, "PAYMENT_STATUS_AUTHORIZED");
await api.POST("/v1/payments/{id}:capture", { params: { path, header }, body: { amount: "900" } });
assert.equal((await wait())?.captured_amount, "900");

const query = { status: "PAYMENT_STATUS_SUCCEEDED", include_total_size: true } as const;
assert.equal((await api.GET("/v1/payments", { params: { query } })).data?.total_size, 1);
const events = await api.GET("/v1/events", { params: { query: { after_sequence: "3" } } });
assert.equal(events.data?.events?.[0].type, "payment.succeeded");

const hook = await api.POST("/v1/webhookEndpoints", {
  params: { header },
  body: { url: process.argv[2], event_types: ["refund.failed"] },
});
assert.match(hook.data?.secret ?? "", /^whsec_/);
const deleted = await api.DELETE("/v1/webhookEndpoints/{id}", {
  params: { header, path: { id: hook.data?.endpoint?.id ?? "" } },
});
assert.equal(deleted.response.status, 200);
