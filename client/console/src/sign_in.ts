// The credential: an API key, or the ID token of a person. It lives as long as the tab.
import { consoleUrl, settings } from "./settings.ts";

const client = { client_id: settings.client_id };

export function credential(): string | null {
  return sessionStorage.getItem("credential");
}

export function signInWith(secret: string): void {
  sessionStorage.setItem("credential", secret);
}

export function signOut(): void {
  sessionStorage.removeItem("credential");
  // Otherwise the issuer would let the next person at this browser straight back in.
  sessionStorage.setItem("signed out", "yes");
  location.assign(consoleUrl);
}

export async function goToIssuer(): Promise<void> {
  if (!settings.authorization_endpoint)
    throw new Error("The server has not reached your sign-in provider. Reload in a moment.");
  if (!isSecureContext) throw new Error("Signing in needs HTTPS. Ask an operator for its address.");
  const oauth = await import("oauth4webapi");
  const begun = {
    verifier: oauth.generateRandomCodeVerifier(),
    state: oauth.generateRandomState(),
    nonce: oauth.generateRandomNonce(),
    view: location.pathname + location.search,
  };
  sessionStorage.setItem("signing in", JSON.stringify(begun));
  const url = new URL(settings.authorization_endpoint);
  for (const [name, value] of Object.entries({
    ...client,
    redirect_uri: consoleUrl.href,
    response_type: "code",
    // A browser sends no fragment, so the code reaches no log.
    response_mode: "fragment",
    scope: "openid email",
    state: begun.state,
    nonce: begun.nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(begun.verifier),
    code_challenge_method: "S256",
    ...(sessionStorage.getItem("signed out") && { prompt: "login" }),
  }))
    url.searchParams.set(name, value);
  location.assign(url);
}

async function returnFromIssuer(answer: URLSearchParams): Promise<void> {
  const begun = JSON.parse(sessionStorage.getItem("signing in") ?? "null");
  sessionStorage.removeItem("signing in");
  if (!begun) throw new Error("That sign-in was begun in another tab. Sign in again here.");
  history.replaceState(null, "", begun.view);
  if (answer.has("error"))
    throw new Error(
      `Your provider says: ${answer.get("error_description") ?? answer.get("error")}`,
    );
  const oauth = await import("oauth4webapi");
  const issuer = { issuer: settings.issuer, token_endpoint: settings.token_endpoint };
  const response = await oauth.authorizationCodeGrantRequest(
    issuer,
    client,
    oauth.None(),
    oauth.validateAuthResponse(issuer, client, answer, begun.state),
    consoleUrl.href,
    begun.verifier,
    // The server takes plain HTTP only for an issuer on loopback.
    { [oauth.allowInsecureRequests]: true, signal: AbortSignal.timeout(30_000) },
  );
  const tokens = await oauth.processAuthorizationCodeResponse(issuer, client, response, {
    expectedNonce: begun.nonce,
  });
  sessionStorage.removeItem("signed out");
  signInWith(tokens.id_token ?? "");
}

export function addressHasCredential(): boolean {
  return /[#&](key|state)=/.test(location.hash);
}

// Also takes it out of the address bar and the history.
export async function takeCredentialFromAddress(): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  const key = fragment.get("key");
  if (key) signInWith(key);
  else await returnFromIssuer(fragment);
}
