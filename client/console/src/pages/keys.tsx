import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { answer, api } from "../api.ts";
import { post } from "../changes.ts";
import { Action } from "../parts/action.tsx";
import { Facts, Page, Section } from "../parts/basics.tsx";
import { Form, type Values } from "../parts/form.tsx";
import { idIn } from "../search.ts";
import { moment } from "../time.ts";
import { keyStates } from "../words.ts";

const methods =
  `CreatePayment ConfirmPayment CapturePayment CancelPayment RedactPayment CreateRefund
  DeleteSavedMethod CreateOrder CreateWebhookEndpoint PauseWebhookEndpoint ResumeWebhookEndpoint
  RotateWebhookSecret DeleteWebhookEndpoint`.split(/\s+/);

// Alone among the views, its input stays out of the URL: keys are never logged.
export function Keys(): ReactNode {
  const lookup = useMutation({
    mutationFn: ({ method, key }: Values) =>
      answer(api.POST("/v1/keys:lookup", { body: { method, key } })),
  });
  const { data, variables } = lookup;
  return (
    <Page title="Idempotency keys">
      <Form
        className="filters"
        fields={[
          {
            name: "method",
            label: "Method",
            initial: methods[0],
            options: methods.map((name) => [name, name]),
          },
          { name: "key", label: "Key", required: true },
        ]}
        submit="Look up"
        onSubmit={lookup.mutateAsync}
      />
      <div role="status">
        {data && variables ? (
          <Section title="What became of it">
            <p>{keyStates[data.state]}</p>
            <Facts
              facts={[
                [
                  "It made or changed",
                  idIn(data.resource_id) ? (
                    <Link key="resource" href={`/search?q=${data.resource_id}`}>
                      {data.resource_id}
                    </Link>
                  ) : (
                    data.resource_id
                  ),
                ],
                ["It expires", moment(data.key_expire_time)],
              ]}
            />
            {data.state === "KEY_STATE_UNUSED" && (
              <Action
                title="Void this key"
                scope="charge"
                prepare={() => ({
                  review: `Make sure that no ${variables.method} call that is still on its way takes effect under this key.`,
                  call: post("/v1/keys:void", "", { method: variables.method, key: variables.key }),
                })}
              />
            )}
          </Section>
        ) : (
          <p className="empty">
            Give the key of a call that got no answer, to learn whether it took effect.
          </p>
        )}
      </div>
    </Page>
  );
}
