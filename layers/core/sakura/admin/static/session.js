// Sign-in at Cognito, by authorization code with PKCE. The tokens last as long as a tab that holds them.

import { leaveQuietly } from "./drafts.js";
import { t } from "./language.js";

const { clientId, cognitoUrl, adminUrl } = document.body.dataset;
const TOKENS = "sakura.tokens";
const PENDING = "sakura.sign-in";
const UNREVOKED = "sakura.unrevoked";
const MARGIN_SECONDS = 30;
const TABS_MILLISECONDS = 3000; // the other tab may be frozen

const tabs = new BroadcastChannel(`sakura.session.${adminUrl}`);
tabs.addEventListener("message", ({ data }) => {
  if (data.wanted && recall(TOKENS)) tabs.postMessage({ tokens: recall(TOKENS) });
  if (data.ended && data.ended === recall(TOKENS)?.refresh_token) dispatchEvent(new Event("sakura:expired"));
});

const recall = (key) => JSON.parse(sessionStorage.getItem(key));
const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/** For showing only: it is the API that decides who may do what. */
export function user() {
  const claims = readClaims();
  const admin = claims?.["cognito:groups"]?.includes("super-admin");
  return claims && { name: claims.email ?? claims["cognito:username"], admin };
}

export async function signIn() {
  const pending = { verifier: random(), state: random(), from: location.href };
  sessionStorage.setItem(PENDING, JSON.stringify(pending));
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pending.verifier));
  const query = new URLSearchParams({
    client_id: clientId,
    redirect_uri: adminUrl,
    response_type: "code",
    scope: "openid email",
    state: pending.state,
    code_challenge: base64url(challenge),
    code_challenge_method: "S256",
  });
  leaveQuietly();
  location.assign(`${cognitoUrl}/oauth2/authorize?${query}`);
}

/** Finds this tab's session: its own, one that Cognito has just begun, or another tab's. Throws what must be said. */
export async function startSession() {
  if (recall(UNREVOKED)) {
    sessionStorage.removeItem(UNREVOKED);
    throw new Error(t("You are signed out, and the console refuses that session. Cognito did not confirm its end."));
  }
  await finishSignIn();
  if (!recall(TOKENS)) await borrow();
  // Held until the tab closes, so that a new tab knows whether there is one to ask.
  if (recall(TOKENS)) navigator.locks.request(tabs.name, { mode: "shared" }, () => new Promise(() => {}));
}

async function borrow() {
  if (!(await navigator.locks.query()).held.some(({ name }) => name === tabs.name)) return;
  const tokens = await new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.tokens && resolve(data.tokens));
    tabs.postMessage({ wanted: true });
    setTimeout(resolve, TABS_MILLISECONDS);
  });
  if (tokens) sessionStorage.setItem(TOKENS, JSON.stringify(tokens));
}

/** If Cognito has just sent the browser back: gets the tokens, and returns to the page that was left. */
async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("code") && !answer.has("error")) return;
  const pending = recall(PENDING);
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", pending?.from ?? adminUrl);
  const ours = pending && answer.has("code") && answer.get("state") === pending.state;
  const proof = { redirect_uri: adminUrl, code: answer.get("code"), code_verifier: pending?.verifier };
  if (!ours || !(await redeem({ grant_type: "authorization_code", ...proof }).catch(() => false))) {
    throw new Error(t("Signing in did not work. Try again."));
  }
}

/** The ID token, renewed first if it is about to expire. */
export async function idToken() {
  if (readClaims()?.exp < Date.now() / 1000 + MARGIN_SECONDS) await renew();
  return recall(TOKENS)?.id_token;
}

export async function renew() {
  const token = recall(TOKENS)?.refresh_token;
  return Boolean(token) && redeem({ grant_type: "refresh_token", refresh_token: token });
}

/** `end(form)` tells the server. If it cannot be told, this throws, and the person is still signed in. */
export async function signOut(end) {
  const { refresh_token } = recall(TOKENS);
  const { revoked } = await end({ refresh_token }).catch((failure) => {
    if (failure.status === 401) return { revoked: true }; // it has ended already
    throw new Error(t("You are still signed in: {why}", { why: failure.message }));
  });
  tabs.postMessage({ ended: refresh_token });
  sessionStorage.clear();
  if (!revoked) sessionStorage.setItem(UNREVOKED, "true");
  location.assign(`${cognitoUrl}/logout?${new URLSearchParams({ client_id: clientId, logout_uri: adminUrl })}`);
}

/** False if Cognito refuses the grant. It throws if Cognito is failing, since that ends no session. */
async function redeem(grant) {
  const body = new URLSearchParams({ client_id: clientId, ...grant });
  const response = await fetch(`${cognitoUrl}/oauth2/token`, { method: "POST", body });
  if (response.status === 400 || response.status === 401) return false;
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { id_token, refresh_token = grant.refresh_token } = await response.json();
  sessionStorage.setItem(TOKENS, JSON.stringify({ id_token, refresh_token }));
  return true;
}

function readClaims() {
  const payload = recall(TOKENS)?.id_token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/");
  return payload && JSON.parse(new TextDecoder().decode(Uint8Array.from(atob(payload), (c) => c.charCodeAt(0))));
}
