// Requests to the API. Each ends within a time limit, with a reply or with a Problem.

const LIMIT_SECONDS = 20;

// `duework console` puts a token in the link. It is kept out of the address bar, where it would get copied.
const token = new URLSearchParams(location.search).get("token");
if (token) {
  localStorage.token = token;
  history.replaceState(null, "", "/" + location.hash);
}

export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the request may have taken effect all the same. */
  get leavesDoubt() {
    return !this.status || this.status >= 500;
  }
}

/** A caller's id can have more digits than a JavaScript number holds. */
const keepDigits = (key, value, context) =>
  (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? JSON.rawJSON(context.source) : value);

async function send(method, path, body, signal) {
  const limit = AbortSignal.timeout(LIMIT_SECONDS * 1000);
  let response, reply;
  try {
    response = await fetch("/v1/" + path, {
      method,
      headers: { "X-Duework-Token": localStorage.token ?? "" },
      body: body && JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, limit]) : limit,
    });
    reply = JSON.parse(await response.text(), keepDigits);
  } catch {
    if (limit.aborted) throw new Problem(`There was no answer in ${LIMIT_SECONDS} s.`);
    throw new Problem(response ? `The answer (${response.status}) was cut short or unreadable.` : "The connection failed.");
  }
  if (!response.ok) throw new Problem(reply.detail ?? reply.message ?? `The answer was ${response.status}.`, response.status);
  return reply;
}

export function get(path, query = {}, signal = undefined) {
  const pairs = Object.entries(query).filter(([, value]) => value);
  const text = pairs.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&");
  return send("GET", text ? `${path}?${text}` : path, undefined, signal);
}

export const post = (path, body = {}) => send("POST", path, body);

export const isName = (text) => /^[A-Za-z0-9][\w.:@-]{0,127}$/.test(text ?? "");

/** The path of one thing. A name comes from the address bar, and must not lead to another route. */
export function pathOf(family, name) {
  if (!isName(name)) throw new Problem(`“${name}” is not a name.`, 404);
  return `${family}/${name}`;
}
