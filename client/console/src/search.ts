// Works out what a person has in hand, and asks for each thing that it could be.
import { answer, api, byId, type Payment } from "./api.ts";
import { currencies, decimalsOf, parseAmount, signsOf } from "./money.ts";

export interface Found {
  payments: Payment[];
  // Only the newest of some kind of match are there.
  hasMore?: boolean;
  // The one view that answers it.
  path?: string;
}

export function idIn(text: string): string {
  return text.toLowerCase().match(/\b(pay|ref|dis|spm)_[0-9a-f]{20,}\b/)?.[0] ?? "";
}

function isCardNumber(digits: string): boolean {
  const luhnSum = [...digits]
    .reverse()
    .reduce((sum, digit, at) => sum + Number(at % 2 ? "0246813579"[Number(digit)] : digit), 0);
  return /^[2-6]\d{13,18}$/.test(digits) && luhnSum % 10 === 0;
}

// It must not get into a URL, where logs and the history would keep it.
export function looksSecret(text: string): boolean {
  // An expiry date may follow a card's last group of digits.
  const holdsCard = (run: string): boolean =>
    run.split(/[ -]+/).some((_, last, groups) => isCardNumber(groups.slice(0, last + 1).join("")));
  return (
    (text.match(/\b\d[\d -]+\b/g) ?? []).some(holdsCard) ||
    /\b(opk|whsec|[sr]k_(live|test))_/i.test(text)
  );
}

export function payerPath(payer: string): string {
  return `/cards?${new URLSearchParams({ payer })}`;
}

async function pathOf(id: string): Promise<string> {
  if (id.startsWith("spm_"))
    return payerPath((await answer(api.GET("/v1/savedMethods/{id}", byId(id)))).payer);
  if (id.startsWith("ref_"))
    return `/payments/${(await answer(api.GET("/v1/refunds/{id}", byId(id)))).payment_id}`;
  if (id.startsWith("dis_"))
    return `/payments/${(await answer(api.GET("/v1/disputes/{id}", byId(id)))).payment_id}`;
  return `/payments/${id}`;
}

async function matching(query: object): Promise<Found> {
  const page = await answer(api.GET("/v1/payments", { params: { query } }));
  return { payments: page.payments, hasMore: page.next_page_token !== "" };
}

function byAmount(text: string): Promise<Found>[] {
  const sign = text
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[\d\s.,'’]/g, "");
  // This takes long, and a whole number is more likely an order's.
  if (!sign && !/[.,]/.test(text)) return [];
  const meant = currencies.filter((code) => !sign || signsOf(code).includes(sign));
  return [...Map.groupBy(meant, decimalsOf).values()].flatMap((codes) => {
    try {
      const units = parseAmount(text, codes[0]);
      if (units.length > 18 || (!sign && decimalsOf(codes[0]) > 2 && !/[.,]\d{3}$/.test(text)))
        return [];
      const currency = codes.length === 1 ? codes[0] : "";
      return matching({ min_amount: units, max_amount: units, currency }).then((found) => ({
        ...found,
        payments: found.payments.filter((payment) => codes.includes(payment.currency)),
      }));
    } catch {
      return [];
    }
  });
}

async function asPayout(payout: string): Promise<Found> {
  const page = await answer(
    api.GET("/v1/settlements", { params: { query: { payout, page_size: 1 } } }),
  );
  const path = `/finance/lines?${new URLSearchParams({ payout })}`;
  return { payments: [], path: page.settlements.length > 0 ? path : undefined };
}

export function metadataIn(text: string): Record<string, string> | undefined {
  const [, name, value] = text.match(/^([^=[\]]+?)\s*=\s*(.+)$/) ?? [];
  return name ? { [name]: value } : undefined;
}

export async function search(text: string): Promise<Found> {
  if (idIn(text)) return { payments: [], path: await pathOf(idIn(text)) };
  const number = text.match(/^#?(\d+)$/)?.[1];
  const metadata = metadataIn(text);
  const filters = [
    ...[...new Set([text, text.toLowerCase(), text.toUpperCase()])].flatMap((spelling) => [
      { reference: spelling },
      { payer: spelling },
    ]),
    ...(/^[\w-]+$/.test(text) ? [{ customer: text }, { processor_reference: text }] : []),
    ...(number ? [{ reference_numbers: [number] }] : []),
    ...(metadata ? [{ metadata }] : []),
  ];
  const results = await Promise.all([...filters.map(matching), ...byAmount(text), asPayout(text)]);
  const distinct = new Map(results.flatMap((found) => found.payments).map((one) => [one.id, one]));
  const created = (payment: Payment): number => Date.parse(payment.create_time ?? "");
  const payments = [...distinct.values()].sort((a, b) => created(b) - created(a));
  const hasMore = results.some((found) => found.hasMore);
  if (payments.length === 1 && !hasMore) return { payments, path: `/payments/${payments[0].id}` };
  return { payments, hasMore, path: payments.length > 0 ? undefined : results.at(-1)?.path };
}
