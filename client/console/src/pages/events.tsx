import type { ReactNode } from "react";
import { answer, api, type Refusal, type Schema } from "../api.ts";
import { Page } from "../parts/basics.tsx";
import { type Column, count, id, payment, text, time } from "../parts/columns.tsx";
import { Listing } from "../parts/listing.tsx";

type Event = Partial<Schema<"Event">>;
type Row = { event: Event; id?: string; payment_id: string };

function readAfter(sequence: number, page_size: number): Promise<Schema<"ListEventsResponse">> {
  return answer(
    api.GET("/v1/events", { params: { query: { after_sequence: String(sequence), page_size } } }),
  );
}

// The feed runs oldest first, and people read it newest first. A token is the range still to show.
async function readNewest({
  page_size,
  page_token,
}: {
  page_size: number;
  page_token: string;
}): Promise<[Row[], string]> {
  const readRange = async (): Promise<number[]> => {
    const head = await readAfter(0, 1).catch((error: Refusal) => {
      const first = error.problem.metadata?.first_sequence;
      return first ? readAfter(Number(first) - 1, 1) : Promise.reject(error);
    });
    return [Number(head.first_sequence) - 1, Number(head.last_sequence)];
  };
  const [floor, top] = page_token ? page_token.split(" ").map(Number) : await readRange();
  const bottom = Math.max(floor, top - page_size);
  const events: Event[] = [];
  // A page of large events ends early.
  while (bottom + events.length < top)
    events.push(...(await readAfter(bottom + events.length, top - bottom - events.length)).events);
  const rows = events.reverse().map((event) => ({
    event,
    id: event.id,
    payment_id: event.payment?.id ?? (event.refund ?? event.dispute)?.payment_id ?? "",
  }));
  return [rows, bottom > floor ? `${floor} ${bottom}` : ""];
}

const columns: Column<Row>[] = [
  count("Number", ({ event }) => event.sequence ?? ""),
  id("Type", ({ event }) => event.type ?? ""),
  payment(),
  text("By", ({ event }) => event.actor ?? ""),
  time("Time", ({ event }) => event.create_time),
  {
    title: "Content",
    view: ({ event }) => (
      <details>
        <summary>JSON</summary>
        <pre>{JSON.stringify(event, null, 2)}</pre>
      </details>
    ),
  },
];

export function Events(): ReactNode {
  return (
    <Page title="Events">
      <Listing
        name="Events"
        read={readNewest}
        columns={columns}
        empty="Nothing has happened yet. Each change to a payment appears here."
      />
    </Page>
  );
}
