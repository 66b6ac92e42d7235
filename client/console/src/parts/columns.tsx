// A column says how a row's cell looks on the page, and what it holds in a download.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { money } from "../money.ts";
import { moment } from "../time.ts";
import { stateOf } from "../words.ts";
import { Badge } from "./basics.tsx";

export type Value = string | number | { time?: string } | { units: string; currency: string };

export interface Column<Row> {
  title: string;
  view?: (row: Row, zone: string) => ReactNode;
  value?: (row: Row) => Value;
  isNumber?: boolean;
  isTime?: boolean;
}

export function text<Row>(title: string, value: (row: Row) => string): Column<Row> {
  return { title, view: value, value };
}

export function id<Row>(title: string, value: (row: Row) => string): Column<Row> {
  return { title, view: (row) => value(row) && <code>{value(row)}</code>, value };
}

export function count<Row>(title: string, get: (row: Row) => string): Column<Row> {
  const value = (row: Row): number => Number(get(row));
  return { title, view: (row) => value(row).toLocaleString(), value, isNumber: true };
}

export function amount<Row extends { currency: string }>(
  title: string,
  units: (row: Row) => string,
): Column<Row> {
  return {
    title,
    view: (row) => money(units(row), row.currency),
    value: (row) => ({ units: units(row), currency: row.currency }),
    isNumber: true,
  };
}

export function time<Row>(title: string, get: (row: Row) => string | undefined): Column<Row> {
  return {
    title,
    view: (row, zone) => moment(get(row), zone),
    value: (row) => ({ time: get(row) }),
    isTime: true,
  };
}

export function state<Row>(title: string, name: (row: Row) => string): Column<Row> {
  return {
    title,
    view: (row) => <Badge state={name(row)} />,
    value: (row) => stateOf(name(row))[0],
  };
}

export function linked<Row>(column: Column<Row>, path: (row: Row) => string): Column<Row> {
  const view = (row: Row, zone: string): ReactNode => {
    const content = column.view?.(row, zone);
    return content && path(row) ? <Link href={path(row)}>{content}</Link> : content;
  };
  return { ...column, view };
}

export function payment<Row extends { payment_id: string }>(): Column<Row> {
  const short = (row: Row): string => row.payment_id && `pay_…${row.payment_id.slice(-8)}`;
  return {
    ...linked(id("Payment", short), (row) => `/payments/${row.payment_id}`),
    value: (row) => row.payment_id,
  };
}

export function inDownloads<Row>(...columns: Column<Row>[]): Column<Row>[] {
  return columns.map((column) => ({ ...column, view: undefined }));
}

export function actions<Row>(view: (row: Row) => ReactNode): Column<Row> {
  return { title: "Actions", view: (row) => <div className="buttons">{view(row)}</div> };
}
