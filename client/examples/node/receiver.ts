// Receives Oncepay's webhooks. docs/webhooks.md says how to run it.
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";

type Delivery = {
  type: string;
  data: { id: string; payment?: { id: string; reference: string } };
};

const verifier = new Webhook(process.env.WEBHOOK_SECRET ?? "");
// A shop keeps these in its database, and adds each in the transaction that does the work.
const handled = new Set<string>();

function handle({ type, data }: Delivery): void {
  if (handled.has(data.id)) {
    console.log(`Already handled ${type}`);
    return;
  }
  handled.add(data.id);
  console.log(type === "payment.succeeded" ? `Ship ${data.payment?.reference}` : `Noted ${type}`);
}

createServer((request, response) => {
  // The signature covers the bytes as they were sent, so they are not parsed before it is checked.
  const chunks: Buffer[] = [];
  let size = 0;
  request.on("data", (chunk: Buffer) => {
    size += chunk.length;
    size > 2 ** 20 ? request.destroy() : chunks.push(chunk);
  });
  request.on("end", () => {
    let delivery: Delivery;
    try {
      const headers = request.headers as Record<string, string>;
      delivery = verifier.verify(Buffer.concat(chunks), headers) as Delivery;
    } catch {
      response.writeHead(401).end();
      return;
    }
    handle(delivery);
    response.writeHead(204).end();
  });
}).listen(Number(process.env.PORT ?? 4000), "127.0.0.1", () => console.log("Listening"));
