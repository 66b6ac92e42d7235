// Calls Oncepay through generated stubs. docs/clients.md says how to run it.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { loadSync, type MessageTypeDefinition } from "@grpc/proto-loader";
import type { ProtoGrpcType as Events } from "./generated/event_service.js";
import type { ErrorInfo__Output as ErrorInfo } from "./generated/google/rpc/ErrorInfo.js";
import type { Status__Output as Status } from "./generated/google/rpc/Status.js";
import type { ProtoGrpcType as Payments } from "./generated/payment_service.js";
import type { CreatePaymentResponse__Output as Created } from "./generated/payments/v1/CreatePaymentResponse.js";
import type { Event__Output as Event } from "./generated/payments/v1/Event.js";

const definitions = loadSync(
  [
    "payments/v1/payment_service.proto",
    "payments/v1/event_service.proto",
    "google/rpc/error_details.proto",
  ],
  {
    includeDirs: [process.env.ONCEPAY_PROTOS ?? "."],
    longs: String,
    enums: String,
    defaults: true,
  },
);
const { v1 } = (grpc.loadPackageDefinition(definitions) as unknown as Payments & Events).payments;

function decode<T>(name: string, bytes: Buffer): T {
  return (definitions[name] as MessageTypeDefinition<object, object>).deserialize(bytes) as T;
}

function reasonOf(error: grpc.ServiceError): string {
  const [bytes] = error.metadata.get("grpc-status-details-bin") as Buffer[];
  const info =
    bytes &&
    decode<Status>("google.rpc.Status", bytes).details.find((detail) =>
      detail.type_url.endsWith("ErrorInfo"),
    );
  return info ? decode<ErrorInfo>("google.rpc.ErrorInfo", info.value).reason : error.message;
}

// With the service config, gRPC itself retries UNAVAILABLE, under the same key.
const options = {
  "grpc.service_config": readFileSync(
    join(import.meta.dirname, "../../service_config.json"),
    "utf8",
  ),
  // Without pings, a watch on a connection that has gone silent waits for ever.
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 5_000,
};
const address = process.env.ONCEPAY_ADDRESS ?? "127.0.0.1:50051";
const payments = new v1.PaymentService(address, grpc.credentials.createInsecure(), options);
const events = new v1.EventService(address, grpc.credentials.createInsecure(), options);

const user = new grpc.Metadata();
user.set("authorization", `Bearer ${process.env.ONCEPAY_API_KEY}`);
const keyed = user.clone();
keyed.set("idempotency-key", randomUUID());

const create = promisify((amount: number, done: grpc.requestCallback<Created>) => {
  payments.createPayment(
    { amount, currency: "USD", paymentMethod: "pm_sandbox_ok" },
    keyed,
    { deadline: Date.now() + 30_000 },
    done,
  );
});

let id: string | undefined;
for (let i = 0; i < 2; i++) {
  const answer = await create(1999);
  id = answer?.payment?.id;
  console.log(answer?.replayed ? "replayed" : "created", id);
}

await create(2000).catch((error: grpc.ServiceError) => console.log("refused", reasonOf(error)));

const stream = events.watchEvents({ afterSequence: 0 }, user);
for await (const event of stream as AsyncIterable<Event>) {
  if (event.payment?.id !== id) continue;
  console.log("event", event.type);
  if (event.type === "payment.succeeded") break;
}
stream.on("error", () => {}).cancel();
