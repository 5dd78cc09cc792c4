// The pieces that views are made of. Text only ever enters the page as a text node.

export function el(tag, attributes = {}, ...children) {
  const node = Object.assign(document.createElement(tag), attributes);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const hashOf = (route) => "#" + new URLSearchParams(Object.entries(route).filter(([, value]) => value));
export const link = (text, route) => el("a", { href: hashOf(route) }, text);
export const keyLink = (key) => link(key, { view: "reminder", key });
export const nameLink = (view, name) => (name ? link(name, { view, name }) : "–");

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const figure = (text, className = "") => el("span", { className: `figure ${className}` }, text);
export const quiet = (...children) => el("div", { className: "quiet" }, children);
export const warningLines = (warnings) => warnings.map((warning) => el("p", { className: "warn" }, warning));
export const stacked = (nodes) => nodes.map((node) => el("div", {}, node));
export const by = (actor) => (actor ? ` by ${actor}` : "");

const TONES = {
  good: ["on", "open", "delivered", "confirmed", "active", "held", "set", "accepted_by_server"],
  warn: ["paused", "throttled", "slow", "unknown", "retryable", "complained"],
  bad: ["failed", "failing", "permanent", "bounced", "unreadable", "sold out"],
};
export const tone = (word) => Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "quiet";
export const badge = (word) => el("span", { className: `badge ${tone(word)}` }, word.replaceAll("_", " "));

export const section = (...children) => el("section", {}, children);
export const bar = (...children) => el("div", { className: "bar" }, children);
export const heading = (name, state) => el("h1", {}, el("bdi", {}, name), " ", state && badge(state));

export function table(headings, rows) {
  const head = el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text))));
  const body = el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))));
  return el("div", { className: "scrolls" }, el("table", {}, head, body));
}

/** A list that `Screen.list` read. `columns` gives each heading's cell. */
export function listing(title, { items, more, warnings = [] }, columns, ...extras) {
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  const none = el("p", {}, more ? "None so far, but the table has not been searched to its end." : "None.");
  return section(bar(el("h2", {}, title), extras), warningLines(warnings), items.length ? table(Object.keys(columns), rows) : none, more);
}

/** Those without a value are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return el("dl", {}, given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/** Links that set one part of the route. The first is the default. */
export function choices(route, name, values) {
  const chosen = route[name] ?? values[0];
  const one = (value) => Object.assign(link(value, { ...route, [name]: value, due: null }), { ariaCurrent: value === chosen ? "true" : null });
  return el("div", { className: "choices" }, values.map(one));
}

export function content({ recipient, message, payload, fallback, erased_at }) {
  const parts = Object.entries({ recipient, message, payload, fallback }).filter(([, part]) => part);
  const none = erased_at ? "It was erased." : "It has none, or it is no longer kept.";
  const text = parts.length ? JSON.stringify(Object.fromEntries(parts), null, 2) : none;
  return section(el("details", {}, el("summary", {}, "Content"), el("pre", {}, text)));
}
