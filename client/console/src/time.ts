import { TZDate } from "@date-fns/tz";

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

// As the zone's makers write it, whatever its letter case.
export function zoneOf(typed: string | undefined): string {
  try {
    return Intl.DateTimeFormat("en", { timeZone: typed || localZone }).resolvedOptions().timeZone;
  } catch {
    throw new Error(`“${typed}” is not a time zone, such as Europe/Berlin.`);
  }
}

export function moment(time: string | undefined, timeZone = localZone): string {
  if (!time) return "";
  return new Date(time).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone,
  });
}

// A date such as 2026-03-31, in the browser's words.
export function day(date: string): string {
  return new Date(date).toLocaleDateString(undefined, {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
  });
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
}

export function today(): string {
  return new TZDate(Date.now(), localZone).toISOString().slice(0, 10);
}

// From the first day's midnight to the end of the last day.
export function span({ from, to, zone }: Record<string, string>): {
  start_time: string;
  end_time: string;
} {
  const timeZone = zoneOf(zone);
  if (from && to && from > to) throw new Error("The first day is after the last. Swap them.");
  const midnight = (date: string, later: number): string => {
    if (!date) return "";
    if (!/^\d{4}-\d\d-\d\d$/.test(date)) throw new Error(`“${date}” is not a date.`);
    const [year, month, dayOfMonth] = date.split("-").map(Number);
    return new Date(+new TZDate(year, month - 1, dayOfMonth + later, timeZone)).toISOString();
  };
  return { start_time: midnight(from, 0), end_time: midnight(to, 1) };
}
