// Calls the API as the signed-in user.

import { address } from "./address.js";
import { language, t } from "./language.js";
import { idToken, renew } from "./session.js";

const POLL_MILLISECONDS = 2000;

export class Failure extends Error {
  constructor(status, body) {
    super(body.message);
    Object.assign(this, { status, body });
  }
}

export const get = (path, query) => call("GET", path, query);
export const post = (path, body) => call("POST", path, {}, body);
export const put = (path, body) => call("PUT", path, {}, body);
export const remove = (path, query) => call("DELETE", path, query);

/** The API's path of a run. Its parts may come from an address that someone typed. */
export const runPath = ({ repository, id }) => `repositories/${repository}/runs/${encodeURIComponent(id)}`;

/** Tells `show` of each new state of a run, until it ends or `element` leaves the page. Returns the last. */
export async function watch(run, element, show) {
  while (run.status === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (!element.isConnected) break;
    try {
      const detail = await get(runPath(run));
      show((run = detail.run), detail);
    } catch (failure) {
      if (failure.status >= 400 && failure.status < 500) break; // anything else may pass
    }
  }
  return run;
}

async function call(method, path, query, body) {
  const send = async () =>
    fetch(address(`api/${path}`, query), {
      method,
      headers: { Authorization: await idToken(), "Accept-Language": language, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
  let response;
  try {
    response = await send();
    if (response.status === 401 && (await renew())) response = await send();
  } catch {
    throw new Failure(0, { message: t("The server cannot be reached. Check your connection, and try again.") });
  }
  if (response.status === 401) {
    dispatchEvent(new Event("sakura:expired"));
    throw new Failure(401, { message: t("Your session has ended.") });
  }
  const answer = await response.json().catch(() => ({}));
  // The console's own answers carry the policy. Any other is API Gateway's, whose words are not for people.
  if (!response.ok && !response.headers.has("Content-Security-Policy")) {
    answer.message = t("The server is busy or failing (HTTP {status}). Try again in a moment.", response);
  }
  if (!response.ok) throw new Failure(response.status, answer);
  return answer;
}
