// `duework console` puts a token in the link. It is kept out of the address bar, where it would get copied.
const token = new URLSearchParams(location.search).get("token");
if (token) {
  sessionStorage.token = token;
  history.replaceState(null, "", "/" + location.hash);
}

// One request at a time: a new account has ten Lambda invocations in all, and the workers need them more.
let last = Promise.resolve();

function call(...request) {
  last = last.catch(() => {}).then(() => send(...request));
  return last;
}

async function send(method, path, body) {
  const headers = { "X-Duework-Token": sessionStorage.token ?? "" };
  const response = await fetch("/v1/" + path, { method, headers, body: body && JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.detail ?? reply.message), { status: response.status });
  return reply;
}

export function get(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value);
  // Spaces as %20: a signature is computed over the query as AWS reads it.
  const text = pairs.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&");
  return call("GET", text ? `${path}?${text}` : path);
}

export const post = (path, body = {}) => call("POST", path, body);

export async function postAll(path, body) {
  const items = [];
  let cursor = null;
  do {
    const page = await post(path, { ...body, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}
