// Calls to the gateway, and whether it answers. Every error's message is fit to show.

const SLOW_MS = 5_000;
const TIMEOUT_MS = 40_000; // The gateway itself waits 30 s for a worker.
const RETRY_MS = 2_000; // As the gateway's `Retry-After`.

/** The server will not do this, however often it is asked. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** The server cannot answer now. It may have carried out the call all the same. */
export class Unavailable extends Error {}

/** Fires "change" when `problem` does, and "retry" a while after a call found no server. */
export const connection = Object.assign(new EventTarget(), { problem: "" });
let retry;

export async function call(path, { method, body, query = {} } = {}) {
  const abort = new AbortController();
  const timers = [
    setTimeout(() => setProblem(connection.problem || "The server is slow to answer."), SLOW_MS),
    setTimeout(() => abort.abort(), TIMEOUT_MS),
  ];
  let problem = "";
  try {
    const options = { method: method ?? (body ? "POST" : "GET"), body: JSON.stringify(body) };
    return await exchange(`${path}?${new URLSearchParams(query)}`, { ...options, signal: abort.signal });
  } catch (error) {
    if (error instanceof Unavailable) {
      problem = error.message;
      clearTimeout(retry);
      retry = setTimeout(() => connection.dispatchEvent(new Event("retry")), RETRY_MS);
    }
    throw error;
  } finally {
    timers.forEach(clearTimeout);
    setProblem(problem);
  }
}

/** For `catch`: a server that is unavailable has been reported already. */
export function unlessUnavailable(error) {
  if (!(error instanceof Unavailable)) throw error;
}

async function exchange(url, options) {
  let response, text;
  try {
    response = await fetch(url, options);
    text = await response.text();
  } catch {
    throw new Unavailable(options.signal.aborted ? "The server does not answer." : "The server cannot be reached.");
  }
  const { ok, status, headers } = response;
  const answer = headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : undefined;
  if (ok) return answer;
  if (status === 401) throw new Unavailable("The token has changed or was revoked. Reload the page to enter the new one.");
  const reason = answer?.error ?? `The server answered with status ${status}.`;
  throw status === 429 || status > 500 ? new Unavailable(reason) : new Refusal(reason, status);
}

function setProblem(problem) {
  if (problem === connection.problem) return;
  connection.problem = problem;
  connection.dispatchEvent(new Event("change"));
}
