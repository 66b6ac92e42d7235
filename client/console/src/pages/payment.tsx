import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { answer, api, byId, type Payment, type Schema } from "../api.ts";
import { money } from "../money.ts";
import { Badge, Copyable, Facts, Loaded, Page, Section } from "../parts/basics.tsx";
import { type Column, id, state, text, time } from "../parts/columns.tsx";
import { Table } from "../parts/listing.tsx";
import {
  amountOf,
  disputeColumns,
  lineColumns,
  refundColumns,
  standingOf,
  without,
} from "../parts/tables.tsx";
import { payerPath } from "../search.ts";
import { moment } from "../time.ts";
import { advice, card, plainly } from "../words.ts";
import { PaymentActions, refundable } from "./payment_actions.tsx";
import { Timeline } from "./timeline.tsx";

async function readStory(payment_id: string) {
  const parts = { params: { query: { payment_id, page_size: 1000 } } };
  const [payment, { events }, { refunds }, { disputes }, { settlements }, { entries }] =
    await Promise.all([
      answer(api.GET("/v1/payments/{id}", byId(payment_id))),
      answer(api.GET("/v1/events", parts)),
      answer(api.GET("/v1/refunds", parts)),
      answer(api.GET("/v1/disputes", parts)),
      answer(api.GET("/v1/settlements", parts)),
      answer(
        api.GET("/v1/auditEntries", {
          params: { query: { resource_id: payment_id, page_size: 1000 } },
        }),
      ),
    ]);
  return { payment, events, refunds, disputes, settlements, entries };
}

const attemptColumns: Column<Schema<"Attempt">>[] = [
  text("Account", (row) => row.account),
  state("Outcome", (row) => row.status),
  text("Why", (row) => plainly(row.failure_code)),
  id("Processor's ID", (row) => row.processor_reference),
  time("Begun", (row) => row.create_time),
];

function Explanation({ payment }: { payment: Payment }): ReactNode {
  const { status, failure_code, failure_message, next_action, capture_expire_time } = payment;
  const failure = `${plainly(failure_code)}. ${failure_message}`;
  if (next_action)
    return (
      <div className="note waiting">
        The payer has until {moment(next_action.expire_time)} to pay at this link. Give it to nobody
        else.
        <Copyable label="Payment link" text={next_action.redirect_url} />
      </div>
    );
  if (status === "PAYMENT_STATUS_FAILED")
    return (
      <p className="note bad">
        Nothing was charged. {failure} {advice[payment.failure_advice]}
      </p>
    );
  if (failure_code === "capture_failed")
    return <p className="note bad">The money never arrived. Ask the payer to pay again.</p>;
  if (status === "PAYMENT_STATUS_PROCESSING")
    return (
      <p className="note waiting">
        The processor has yet to answer. Do not charge the payer again: this page shows the answer
        when it comes.
      </p>
    );
  if (status !== "PAYMENT_STATUS_AUTHORIZED") return null;
  return (
    <p className="note waiting">
      The money is held on the payer's card. Capture it
      {capture_expire_time && ` by ${moment(capture_expire_time)}`}, or cancel to release it.{" "}
      {failure_code && `The last try was refused: ${failure}`}
    </p>
  );
}

function Details({ payment }: { payment: Payment }): ReactNode {
  const sum = (units: string | bigint): string =>
    BigInt(units) > 0n ? money(units, payment.currency) : "";
  const code = (value: string): ReactNode => value && <code>{value}</code>;
  return (
    <Facts
      facts={[
        ["Reference", payment.reference],
        ["Description", payment.description],
        [
          "Payer",
          payment.payer && (
            <Link key="payer" href={payerPath(payment.payer)}>
              {payment.payer}
            </Link>
          ),
        ],
        ["Card", card(payment.method_summary)],
        ["Captured", sum(payment.captured_amount)],
        ["Refunded", sum(payment.refunded_amount)],
        ["Being refunded", sum(payment.pending_refund_amount)],
        ["Taken by disputes", sum(payment.disputed_amount)],
        ["Left to refund", sum(refundable(payment))],
        ["Account", payment.account && `${payment.account} (${plainly(payment.processor)})`],
        ["Created", moment(payment.create_time)],
        ["Personal data erased", moment(payment.redact_time)],
        ["ID", code(payment.id)],
        ["Processor's ID", code(payment.processor_reference)],
        ["Processor's customer", code(payment.customer)],
        ["Card saved as", code(payment.saved_method)],
      ]}
    />
  );
}

function Part<Row>({
  title,
  rows,
  columns,
}: {
  title: string;
  rows: Row[];
  columns: Column<Row>[];
}): ReactNode {
  return (
    rows.length > 0 && (
      <Section title={title}>
        <Table columns={without(columns, "Payment")} rows={rows} />
      </Section>
    )
  );
}

export function PaymentPage({ params }: { params: { id: string } }): ReactNode {
  const query = useQuery({
    queryKey: ["payment", params.id],
    queryFn: () => readStory(params.id),
    refetchInterval: ({ state: { data } }) =>
      data &&
      (data.payment.status === "PAYMENT_STATUS_PROCESSING" ||
        data.payment.pending_refund_amount !== "0")
        ? 1000
        : 5000,
  });
  if (!query.data)
    return (
      <Page title="Payment">
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  return (
    <Loaded query={query}>
      {({ payment, events, entries, refunds, disputes, settlements }) => (
        <Page
          title={amountOf(payment)}
          beside={<Badge state={standingOf(payment)} />}
          actions={<PaymentActions payment={payment} />}
        >
          <Explanation payment={payment} />
          <div className="cards">
            <Section title="Timeline">
              <Timeline events={events} entries={entries} />
            </Section>
            <Section title="Details">
              <Details payment={payment} />
            </Section>
          </div>
          <Part title="Attempts" rows={payment.attempts} columns={attemptColumns} />
          <Part
            title="Refunds"
            rows={refunds.map((refund) => ({
              ...refund,
              actor:
                entries.find((entry) => entry.resource_id === refund.id)?.actor_label ||
                refund.actor,
            }))}
            columns={refundColumns}
          />
          <Part title="Disputes" rows={disputes} columns={disputeColumns} />
          <Part
            title="Fees and payouts"
            rows={settlements}
            columns={without(lineColumns, "Reference")}
          />
          <Part<[string, string]>
            title="Metadata"
            rows={Object.entries(payment.metadata).sort()}
            columns={[text("Name", ([name]) => name), text("Value", ([, value]) => value)]}
          />
        </Page>
      )}
    </Loaded>
  );
}
