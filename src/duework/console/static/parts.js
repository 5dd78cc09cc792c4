// The pieces that views are made of. Text only ever enters the page as a text node.

/** Escapes the controls that set the direction of text, as the CLI does. One in a key would reverse the sentence around it. */
export const plain = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (control) => `\\u${control.charCodeAt(0).toString(16)}`);

const isGiven = (value) => Boolean(value) || value === 0;

export function el(tag, attributes = {}, ...children) {
  const node = Object.assign(document.createElement(tag), attributes);
  node.append(...children.flat(Infinity).filter(isGiven).map((child) => (typeof child === "string" ? plain(child) : child)));
  return node;
}

export const hashOf = (route) => "#" + new URLSearchParams(Object.entries(route).filter(([, value]) => value));
export const link = (text, route) => el("a", { href: hashOf(route) }, text);
export const keyLink = (key) => link(key, { view: "reminder", key });
export const nameLink = (view, name) => name && link(name, { view, name });
export const windowOf = (window) => window && [nameLink("calendar", window.calendar), window.timezone && `, in ${window.timezone}`];

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const figure = (text, className = "") => el("span", { className: `figure ${className}` }, text);
export const quiet = (...children) => el("div", { className: "quiet" }, children);
export const lead = (...children) => el("p", { className: "lead" }, children);
export const warningLines = (warnings) => warnings.filter(Boolean).map((warning) => el("p", { className: "warn" }, warning));
export const stacked = (nodes) => nodes.map((node) => el("div", {}, node));

/** Names an actor without the start of its ARN, which would fill the line. The audit trail has it whole. */
export const by = (actor) => (actor ? ` by ${actor.replace(/^arn:(?:[^:]*:){4}/, "")}` : "");

const TONES = {
  good: ["on", "open", "delivered", "confirmed", "active", "held", "set", "accepted_by_server"],
  warn: ["paused", "throttled", "slow", "unknown", "retryable", "retrying", "complained", "restoring", "missed", "overdue", "unexplained", "shadow"],
  bad: ["late", "failed", "failing", "permanent", "bounced", "unreadable", "sold out", "overbooked"],
};
export const tone = (word) => Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "quiet";
export const badge = (word, shade = tone(word)) => el("span", { className: `badge ${shade}` }, word.replaceAll("_", " "));

/** The state of a reminder or a step. An email that bounced is stored as delivered, and must not read so. */
export const outcomeOf = ({ state, receipt }) => (["bounced", "complained"].includes(receipt?.status) ? receipt.status : state);

export const section = (...children) => el("section", {}, children);
export const bar = (...children) => el("div", { className: "bar" }, children);
export const heading = (name, state) => el("h1", {}, el("bdi", {}, name), " ", state && badge(state));

export const notFound = (words, name, hint) => [section(heading("Not found"), el("p", {}, `${words} “`, el("bdi", {}, name), "”. ", hint))];

/** On a narrow screen a row is a card, whose cells carry their own labels and whose empty cells are hidden. */
function table(columns, items) {
  function cell(label, make, item) {
    const node = el("td", {}, make(item));
    node.dataset.label = label;
    return node;
  }
  const head = Object.keys(columns).map((label) => el("th", { scope: "col" }, el("span", { className: label === "Actions" ? "unseen" : "" }, label)));
  const rows = items.map((item) => el("tr", {}, Object.entries(columns).map(([label, make]) => cell(label, make, item))));
  return el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
}

/** A list that `Screen.list` read. `title` is a text, or the page's heading. `columns` gives each heading's cell. */
export function listing(title, { items, more, warnings = [] }, columns, ...extras) {
  const none = el("p", { className: "quiet" }, more ? "None so far, but the table has not been searched to its end." : "None.");
  return section(bar(title instanceof Node ? title : el("h2", {}, title), extras), warningLines(warnings), items.length ? table(columns, items) : none, more);
}

/** Those without a value are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => isGiven(value));
  return el("dl", {}, given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/** Links that set one part of the route. The first is the default. */
export function choices(route, name, values) {
  const chosen = route[name] ?? values[0];
  const one = (value) => Object.assign(link(value, { ...route, [name]: value, due: null }), { ariaCurrent: value === chosen ? "true" : null });
  return el("div", { className: "choices" }, values.map(one));
}

export function content({ recipient, message, payload, fallback, steps, erased_at }) {
  const parts = Object.entries({ recipient, message, payload, fallback, steps }).filter(([, part]) => part);
  const none = erased_at ? "It was erased." : "It has none, or it is no longer kept.";
  const text = parts.length ? JSON.stringify(Object.fromEntries(parts), null, 2) : none;
  return section(el("details", {}, el("summary", {}, "Content"), el("pre", {}, text)));
}
