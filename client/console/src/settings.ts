// What the server and the address say, once for each load of the page.

export const settings: {
  issuer: string;
  client_id: string;
  authorization_endpoint: string;
  token_endpoint: string;
  codes_by_decimals: string[];
} = JSON.parse(document.getElementById("settings")?.textContent ?? "");

export const consoleUrl = new URL(document.baseURI);

// A person who may act for several users has the chosen one in each URL, as /console/@USER/.
const firstSegment = location.pathname.slice(consoleUrl.pathname.length).split("/")[0];
export const userSegment = firstSegment.startsWith("@") ? firstSegment : "";

export function pathFor(user: string): string {
  return `${consoleUrl.pathname}@${encodeURIComponent(user)}`;
}
