// Amounts are strings of minor units, as in the API, and never pass through a float.
import { settings } from "./settings.ts";

export const currencies = settings.codes_by_decimals.join(" ").trim().split(/ +/).sort();

export function currencyOf(typed: string): string {
  const code = typed.toUpperCase();
  if (!currencies.includes(code)) throw new Error(`“${typed}” is not a currency, such as EUR.`);
  return code;
}

export function decimalsOf(currency: string): number {
  return Math.max(
    0,
    settings.codes_by_decimals.findIndex((codes) => codes.includes(currency)),
  );
}

export function majorUnits(units: string | bigint, currency: string): `${number}` {
  return `${units}e-${decimalsOf(currency)}` as `${number}`;
}

function formatOf(currency: string, options: Intl.NumberFormatOptions = {}): Intl.NumberFormat {
  const digits = decimalsOf(currency);
  return new Intl.NumberFormat(undefined, {
    style: "currency",
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    ...options,
  });
}

export function money(units: string | bigint, currency: string): string {
  return currency ? formatOf(currency).format(majorUnits(units, currency)) : "";
}

// What people write beside an amount.
export function signsOf(currency: string): string[] {
  return (["code", "name", "symbol", "narrowSymbol"] as const)
    .flatMap((currencyDisplay) => formatOf(currency, { currencyDisplay }).formatToParts(2))
    .filter((part) => part.type === "currency")
    .map((part) => part.value.normalize("NFKC").toUpperCase());
}

const localDecimalMark = (0.5).toLocaleString(undefined, { numberingSystem: "latn" })[1];

function splitAtDecimalMark(digits: string, currency: string): string[] {
  const [, whole, mark, rest] = digits.match(/^(.*)([.,])(\d*)$/) ?? [];
  if (!mark || whole.includes(mark)) return [digits, ""];
  if (rest.length !== 3 || !/^[1-9]\d{0,2}$/.test(whole)) return [whole, rest];
  // Such as 1,500: the mark may part thousands or decimals, so the currency and the locale must agree.
  const decimals = decimalsOf(currency);
  const isLocal = mark === localDecimalMark;
  if (decimals === 0 || (decimals < 3 && !isLocal)) return [digits, ""];
  if (decimals >= 3 && isLocal) return [whole, rest];
  const fraction = `${whole}${localDecimalMark}${rest.slice(0, decimals)}`;
  throw new Error(`“${digits}” can be read in two ways. Write ${whole}${rest} or ${fraction}.`);
}

// Reads an amount as people type it, such as 12,50 or 1.234,50 or ¥1,500.
export function parseAmount(typed: string, currency: string): string {
  const text = typed.normalize("NFKC").toUpperCase();
  const [, before, digits = "", after] = text.match(/^(.*?)([.,]?\d(?:.*\d)?)(.*)$/) ?? [];
  const isSign = (part = ""): boolean => ["", ...signsOf(currency)].includes(part.trim());
  const [whole, fraction] = splitAtDecimalMark(digits, currency);
  const decimals = decimalsOf(currency);
  if (
    !/^(\d*|[1-9]\d{0,2}([., '’])(\d{2,3}\2)*\d{3})$/.test(whole) ||
    !digits ||
    !isSign(before) ||
    !isSign(after)
  )
    throw new Error(`“${typed}” is not an amount in ${currency}.`);
  if (/[1-9]/.test(fraction.slice(decimals)))
    throw new Error(`${currency} has ${decimals || "no"} decimals, and “${typed}” has more.`);
  const units = BigInt(
    whole.replace(/\D/g, "") + fraction.padEnd(decimals, "0").slice(0, decimals),
  );
  if (units === 0n) throw new Error("The amount must be more than zero.");
  return String(units);
}
