// An OpenID Connect provider on loopback: node provider.js ISSUER CONSOLE_URL
// Any login is taken as an address, and as a verified one unless it begins with "unverified".
import Provider from "oidc-provider";

const [issuer, home] = process.argv.slice(2);
new Provider(issuer, {
  clients: ["console", "other"].map((client_id) => ({
    client_id,
    redirect_uris: [home],
    token_endpoint_auth_method: "none",
  })),
  claims: { email: ["email", "email_verified"] },
  conformIdTokenClaims: false,
  clientBasedCORS: () => true,
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: sub, email_verified: !sub.startsWith("unverified") }),
  }),
}).listen(new URL(issuer).port, "127.0.0.1", () => console.log("Listening"));
