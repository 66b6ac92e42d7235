// XLSX with typed cells. Text is stored as text, so a spreadsheet never runs it as a formula.
import { tzOffset } from "@date-fns/tz";
import writeExcelFile, { type Cell } from "write-excel-file/browser";
import { decimalsOf, majorUnits } from "./money.ts";
import type { Column, Value } from "./parts/columns.tsx";

function cellOf(value: Value, zone: string): Cell {
  if (typeof value === "number") return { type: Number, value };
  if (typeof value === "string") return value ? { type: String, value, format: "@" } : null;
  if (!("units" in value)) {
    if (!value.time) return null;
    const time = new Date(value.time);
    // A sheet knows no zones, so it gets the clock's reading.
    const reading = new Date(time.getTime() + tzOffset(zone, time) * 60_000);
    return { type: Date, value: reading, format: "yyyy-mm-dd hh:mm:ss" };
  }
  const { units, currency } = value;
  const decimals = decimalsOf(currency);
  const format = `#,##0${decimals > 0 ? "." : ""}${"0".repeat(decimals)}`;
  const amount = majorUnits(units, currency);
  // A sheet would round anything longer.
  if (units.replace("-", "").length <= 15) return { type: Number, value: Number(amount), format };
  const exact = new Intl.NumberFormat("en", {
    useGrouping: false,
    minimumFractionDigits: decimals,
  });
  return cellOf(exact.format(amount), zone);
}

export async function saveSheet<Row>(
  name: string,
  columns: Column<Row>[],
  rows: Row[],
  zone: string,
): Promise<void> {
  const kept = columns.flatMap(({ title, value, isTime }) =>
    value ? { title: isTime ? `${title} (${zone})` : title, value } : [],
  );
  await writeExcelFile(
    [
      kept.map(({ title }): Cell => ({ value: title, fontWeight: "bold" })),
      ...rows.map((row) => kept.map(({ value }) => cellOf(value(row), zone))),
    ],
    { sheet: name, stickyRowsCount: 1, columns: kept.map(() => ({ width: 24 })) },
  ).toFile(`${name.toLowerCase()}.xlsx`);
}
