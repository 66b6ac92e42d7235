// Checks requests and webhooks against Adyen's own SDK, and prints "ok" or the cause for each line:
//   {"request": ACTION, "body": {...}}
//   {"webhook": {...}, "hmac_key": HEX}
//   {"token_webhook": TEXT, "signature": BASE64, "hmac_key": HEX}
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(import.meta.url);
const library = "@adyen/api-library/lib/src";
const { default: HmacValidator } = require(`${library}/utils/hmacValidator.js`);
const { default: NotificationRequest } = require(`${library}/notification/notificationRequest.js`);

const requestModels = {
  payment_methods: "PaymentMethodsRequest",
  payments: "PaymentRequest",
  details: "PaymentDetailsRequest",
  captures: "PaymentCaptureRequest",
  cancels: "PaymentCancelRequest",
  technical_cancels: "StandalonePaymentCancelRequest",
  refunds: "PaymentRefundRequest",
  reversals: "PaymentReversalRequest",
  create_link: "PaymentLinkRequest",
  expire_link: "UpdatePaymentLinkRequest",
};

function expect(holds, cause) {
  if (!holds) throw new Error(cause);
}

function load(api, name) {
  const file = `${library}/typings/${api}/${name[0].toLowerCase()}${name.slice(1)}`;
  const exported = require(`${file}.js`);
  return {
    model: exported[name] ?? exported[`${name}Class`],
    // Only these say which attributes are required.
    declarations: readFileSync(require.resolve(`${file}.d.ts`), "utf8"),
  };
}

function check(api, declared, value, path) {
  const type = declared.replace(" | null", "");
  const wrong = `${path}: ${JSON.stringify(value)} is no ${type}`;
  if (type === "number") return expect(Number.isInteger(value), wrong);
  if (type === "Date") return expect(!Number.isNaN(Date.parse(value)), wrong);
  if (type === "string" || type === "boolean") return expect(typeof value === type, wrong);
  if (type.startsWith("Array<")) {
    expect(Array.isArray(value), wrong);
    for (const [i, item] of value.entries()) check(api, type.slice(6, -1), item, `${path}[${i}]`);
    return;
  }
  if (type.endsWith("Enum")) {
    const [owner, name] = type.split(".");
    return expect(Object.values(load(api, owner).model[name]).includes(value), wrong);
  }
  expect(value?.constructor === Object, wrong);
  if (type.startsWith("{") || type === "AdditionalData") {
    for (const name in value) check(api, "string", value[name], `${path}.${name}`);
    return;
  }
  const { model, declarations } = load(api, type);
  if (model.mapping) {
    // The spec's default type is scheme.
    const variant = model.mapping[value[model.discriminator] ?? "scheme"];
    expect(variant, wrong);
    return check(api, variant, value, path);
  }
  const attributes = model.getAttributeTypeMap();
  for (const name in value) {
    const attribute = attributes.find(({ baseName }) => baseName === name);
    expect(attribute, `${path}.${name} is unknown`);
    check(api, attribute.type, value[name], `${path}.${name}`);
  }
  for (const { name, baseName } of attributes) {
    const isRequired = new RegExp(`^ +["']${name}["']:`, "m").test(declarations);
    expect(!isRequired || baseName in value, `${path}.${baseName} is missing`);
  }
}

function checkLine({ request, body, webhook, token_webhook: text, signature, hmac_key: key }) {
  if (text) {
    check(
      "tokenizationWebhooks",
      "TokenizationCreatedDetailsNotificationRequest",
      JSON.parse(text),
      "token",
    );
    return expect(
      new HmacValidator().validateHMACSignature(key, signature, text),
      "the token has a wrong signature",
    );
  }
  if (!webhook) {
    expect(request in requestModels, `no such action: ${request}`);
    return check("checkout", requestModels[request], body, request);
  }
  check("notification", "Notification", webhook, "webhook");
  const items = new NotificationRequest(webhook).notificationItems;
  expect(items.length > 0, "the webhook has no items");
  for (const item of items)
    expect(new HmacValidator().validateHMAC(item, key), `${item.eventCode} has a wrong signature`);
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    checkLine(JSON.parse(line));
    console.log("ok");
  } catch (error) {
    console.log(error.message.split("\n")[0]);
  }
}
