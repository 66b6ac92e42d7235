import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense, useEffect, useMemo } from "react";
import { Link, useSearchParams } from "wouter";
import { answer, api, type Schema } from "../api.ts";
import { money } from "../money.ts";
import { Loaded, Loading, Page, Section } from "../parts/basics.tsx";
import { amount, count, text } from "../parts/columns.tsx";
import { dayFields, useAccountField, useFilters, type Values } from "../parts/form.tsx";
import { Table } from "../parts/listing.tsx";
import { addDays, day, span, today, zoneOf } from "../time.ts";
import { plainly } from "../words.ts";
import { Attention } from "./attention.tsx";

type Activity = Schema<"Activity">;

const loadChart = () => import("../parts/day_chart.tsx");
const DayChart = lazy(loadChart);

function Money({
  days,
  filters: { from, to },
}: {
  days: Activity["days"];
  filters: Values;
}): ReactNode {
  const [query] = useSearchParams();
  const dates = useMemo(() => {
    const all = [from];
    while (all[all.length - 1] < to) all.push(addDays(from, all.length));
    return all;
  }, [from, to]);
  const totals = [...Map.groupBy(days, (one) => one.currency)]
    .map(([currency, own]) => ({
      currency,
      captured: own.reduce((sum, one) => sum + BigInt(one.captured_amount), 0n),
      payments: own.reduce((sum, one) => sum + Number(one.captured_count), 0),
    }))
    .sort((a, b) => b.payments - a.payments);
  if (totals.length === 0)
    return <p className="empty">No money moved on these days. Choose others above.</p>;
  const shown = (totals.find(({ currency }) => currency === query.get("currency")) ?? totals[0])
    .currency;
  return (
    <>
      <div className="totals">
        {totals.map(({ currency, captured, payments }) => (
          <Link
            key={currency}
            href={`/?${new URLSearchParams({ ...Object.fromEntries(query), currency })}`}
            aria-current={currency === shown}
          >
            <small>{currency} captured</small>
            <strong>{money(captured, currency)}</strong>
            <small>Payments: {payments.toLocaleString()}</small>
          </Link>
        ))}
      </div>
      <div className="chart">
        <Suspense fallback={<Loading />}>
          <DayChart dates={dates} days={days} currency={shown} />
        </Suspense>
      </div>
      <details>
        <summary>Figures by day</summary>
        <Table<Activity["days"][number]>
          rows={days.filter(({ currency }) => currency === shown)}
          columns={[
            text("Day", (row) => day(row.date)),
            count("Payments", (row) => row.captured_count),
            amount("Captured", (row) => row.captured_amount),
            amount("Refunded", (row) => row.refunded_amount),
          ]}
        />
      </details>
    </>
  );
}

function Bars({
  bars,
  empty,
}: {
  bars: { label: string; share: number; figure: string }[];
  empty: string;
}): ReactNode {
  if (bars.length === 0) return <p className="empty">{empty}</p>;
  return (
    <ul className="bars">
      {bars.map(({ label, share, figure }) => (
        <li key={label}>
          <span>{label}</span>
          <span>{figure}</span>
          <progress aria-label={label} value={share} />
        </li>
      ))}
    </ul>
  );
}

function Outcomes({ activity: { accounts, declines } }: { activity: Activity }): ReactNode {
  return (
    <>
      <Section title="Charges that succeed">
        <Bars
          empty="No charge ended on these days."
          bars={accounts.map(({ account, succeeded_count, failed_count }) => {
            const all = Number(succeeded_count) + Number(failed_count);
            const share = Number(succeeded_count) / all;
            const percent = share.toLocaleString(undefined, {
              style: "percent",
              maximumFractionDigits: 1,
            });
            return {
              label: account || "No account",
              share,
              figure: `${percent} of ${all.toLocaleString()}`,
            };
          })}
        />
      </Section>
      <Section title="Commonest declines">
        <Bars
          empty="Nothing was declined on these days."
          bars={declines.map(({ failure_code, count: times }) => ({
            label: plainly(failure_code),
            share: Number(times) / Number(declines[0].count),
            figure: Number(times).toLocaleString(),
          }))}
        />
      </Section>
    </>
  );
}

export function Overview(): ReactNode {
  // While the server counts.
  useEffect(() => void loadChart(), []);
  const [filters, form] = useFilters([
    ...dayFields(addDays(today(), -29), today()),
    useAccountField(),
  ]);
  const activity = useQuery({
    queryKey: ["activity", filters],
    queryFn: () => {
      const query = { ...span(filters), time_zone: zoneOf(filters.zone), account: filters.account };
      return answer(api.GET("/v1/activity", { params: { query } }));
    },
    staleTime: 30_000,
  });
  return (
    <Page title="Overview">
      {form}
      <Section title="Money by day">
        <Loaded query={activity}>{({ days }) => <Money days={days} filters={filters} />}</Loaded>
      </Section>
      <div className="cards">
        <Attention />
        {activity.data && <Outcomes activity={activity.data} />}
      </div>
    </Page>
  );
}
