import type { ReactNode } from "react";
import { answer, api, type Schema } from "../api.ts";
import { post, remove } from "../changes.ts";
import { Action } from "../parts/action.tsx";
import { Page } from "../parts/basics.tsx";
import { actions, type Column, count, state, text } from "../parts/columns.tsx";
import { Listing } from "../parts/listing.tsx";

type Endpoint = Schema<"WebhookEndpoint">;

function EndpointActions({
  endpoint: { id, url, state: standing, delivered_sequence },
}: {
  endpoint: Endpoint;
}): ReactNode {
  const isPaused = standing === "WEBHOOK_STATE_PAUSED";
  return (
    <>
      {!isPaused && (
        <Action
          title="Pause"
          scope="manage"
          prepare={() => ({
            review: `Stop sending to ${url}. It keeps its place in the feed.`,
            call: post("/v1/webhookEndpoints/{id}:pause", id),
          })}
        />
      )}
      <Action
        title={isPaused ? "Resume" : "Resend"}
        scope="manage"
        fields={[
          {
            name: "after",
            label: "After event number",
            initial: delivered_sequence,
            required: true,
            hint: "An earlier one sends events again, and a later one skips some.",
          },
        ]}
        prepare={({ after }) => ({
          review: `Send the events after number ${after} to ${url}, starting now.`,
          call: post("/v1/webhookEndpoints/{id}:resume", id, { after_sequence: after }),
        })}
      />
      <Action
        title="New secret"
        scope="manage"
        prepare={() => ({
          review: `Replace the secret of ${url}. The old one works for one more day.`,
          call: post("/v1/webhookEndpoints/{id}:rotateSecret", id),
        })}
      />
      <Action
        title="Delete"
        scope="manage"
        prepare={() => ({
          review: `Delete the endpoint ${url}. Its events stay in the feed.`,
          call: remove("/v1/webhookEndpoints/{id}", id),
        })}
      />
    </>
  );
}

const columns: Column<Endpoint>[] = [
  text("URL", (row) => row.url),
  state("Status", (row) =>
    row.last_error && row.state === "WEBHOOK_STATE_ACTIVE" ? "failing" : row.state,
  ),
  text("Events", (row) => row.event_types.join(", ") || "All"),
  count("Delivered up to", (row) => row.delivered_sequence),
  text("Last error", (row) => row.last_error),
  actions((row) => <EndpointActions endpoint={row} />),
];

export function Webhooks(): ReactNode {
  const add = (
    <Action
      title="Add an endpoint"
      scope="manage"
      primary
      fields={[
        { name: "url", label: "URL", required: true },
        {
          name: "types",
          label: "Event types",
          hint: "Such as payment.succeeded, refund.failed. Leave it empty for all.",
        },
      ]}
      prepare={({ url, types }) => ({
        review: `Send ${types || "every event"} to ${url} from now on. Events hold payers' data.`,
        call: post("/v1/webhookEndpoints", "", {
          url,
          event_types: types.split(/[\s,]+/).filter(Boolean),
        }),
      })}
    />
  );
  return (
    <Page title="Webhooks" actions={add}>
      <Listing
        name="Webhooks"
        read={async () => [(await answer(api.GET("/v1/webhookEndpoints"))).endpoints]}
        columns={columns}
        empty="No endpoint yet. Add one, and each event is sent to it, signed."
        refreshSeconds={5}
      />
    </Page>
  );
}
