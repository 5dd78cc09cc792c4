// The pieces that views are made of. Text only ever enters the page as a text node.

export function el(tag, attributes = {}, ...children) {
  const node = Object.assign(document.createElement(tag), attributes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const link = (text, route) => el("a", { href: "#" + new URLSearchParams(route) }, text);
export const keyLink = (key) => link(key, { view: "reminder", key });
export const time = (at) => (at ? el("time", { dateTime: at }, at.slice(0, 19).replace("T", " ") + " UTC") : "–");
export const figure = (text, className = "") => el("span", { className: `figure ${className}` }, text);

const TONES = {
  good: ["on", "delivered", "confirmed", "active", "held"],
  warn: ["paused", "throttled", "slow", "unknown", "retryable"],
  bad: ["failed", "permanent"],
};
export const tone = (word) => Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "quiet";
export const badge = (word) => el("span", { className: `badge ${tone(word)}` }, word);

export function span(seconds) {
  const [h, m, s] = [seconds / 3600, (seconds % 3600) / 60, seconds % 60].map(Math.floor);
  return h ? `${h} h ${m} min` : m ? `${m} min${s ? ` ${s} s` : ""}` : `${s} s`;
}

export const row = (cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)));

export function table(headings, rows) {
  const head = el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text))));
  return el("table", {}, head, el("tbody", {}, rows.map(row)));
}

export function notify(text, className) {
  Object.assign(document.querySelector("#notice"), { textContent: text, className });
}

/** Resolves to the input's value, to "" if there is no input, or to null if the operator backs out. */
function ask(question, label, { detail, field }) {
  const dialog = document.querySelector("dialog");
  const input = field && el("input", { required: true, ...field.attributes });
  const back = el("button", { type: "button", onclick: () => dialog.close("") }, "Back");
  dialog.replaceChildren(
    el("form", { method: "dialog" },
      el("h2", { id: "question" }, question),
      el("p", {}, detail),
      field && el("label", {}, field.label, input),
      el("div", { className: "actions" }, back, el("button", { className: "primary", value: "yes" }, label))),
  );
  dialog.returnValue = "";
  dialog.showModal();
  input?.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? (input?.value ?? "") : null);
  });
}

/** A button that asks first, runs `act`, and has the view drawn again. */
export function action(label, target, act, options = {}) {
  async function onclick() {
    try {
      const detail = typeof options.detail === "function" ? await options.detail() : options.detail;
      const value = await ask(`${label}: ${target}`, label, { ...options, detail });
      if (value === null) return;
      await act(value);
      notify(`Done. ${label}: ${target}`, "good");
    } catch (error) {
      notify(error.message, "bad");
    }
    dispatchEvent(new Event("changed"));
  }
  return el("button", { onclick, ariaLabel: `${label} ${target}` }, label);
}

export const actions = (...buttons) => el("div", { className: "actions" }, buttons.flat());
