// The one owner of an action: it asks, acts, and says what really happened, all in one dialog.

import { markOf, refocus } from "./draw.js";
import { el, plain } from "./parts.js";
import { sentence } from "./times.js";

const dialog = document.querySelector("dialog");
const CHANGED = "This has changed since the dialog opened. Read it again before you confirm.";

export const done = (text) => ({ tone: "good", text });
export const partly = (text) => ({ tone: "warn", text });
export const unchanged = (text) => partly(`Nothing changed. ${text}`);

/**
 * A button. `prepare` may read the service, and gives what to tell the operator; or a result, if there is nothing to ask.
 * With `recheck` it is called again on confirmation, and if it then tells something else, the operator is asked again.
 * `run` gets the field's value and what `prepare` gave, and returns a result.
 * The last argument of each is a function that shows progress. In `prepare` it throws once the operator has gone back.
 */
export function action(label, target, steps, shown = label) {
  const title = plain(`${label} ${target}`);
  const button = el("button", { ariaLabel: title, name: target, onclick: () => converse(title, markOf(button), steps) }, shown);
  return button;
}

/**
 * Returns a maker of buttons for one item. It makes only those that the server lists in the item's `actions`.
 * `read` gets the item afresh, and `standing` says how it stands. `run` gets the item as the operator was told of it.
 */
export function offersOf(item, target, read, standing) {
  return (verb, label, { lead, field, run }) => verb in item.actions && action(label, target, {
    field,
    recheck: true,
    async prepare() {
      const seen = await read();
      if (!(verb in seen.actions)) return unchanged(`That no longer applies. ${standing(seen)}`);
      return { seen, detail: [lead?.(seen), seen.actions[verb]].filter(Boolean).join(" ") };
    },
    run: (value, { seen }) => run(seen, value),
  });
}

async function converse(title, opener, { prepare, recheck, field, run }) {
  const input = field && el("input", { required: true, ...field.attributes });
  const words = el("p", {}, "Checking…");
  const result = el("p", { role: "status" });
  const back = el("button", { type: "button", onclick: () => dialog.close() }, "Go back");
  const confirm = el("button", { className: "primary", hidden: true }, "Confirm");
  const label = field && el("label", { hidden: true }, field.label, input);
  const form = el("form", {}, el("h2", { id: "question" }, title), words, label, result, el("div", { className: "actions" }, back, confirm));

  const write = (node, text) => node.replaceChildren(...sentence(plain(text)));
  const say = ({ tone, text }) => write(Object.assign(result, { className: tone }), text);
  const setBusy = (isBusy) => (back.disabled = confirm.disabled = isBusy);
  function show(outcome) {
    say(outcome);
    if (!outcome.keepsForm) {
      for (const node of [words, label, confirm]) node?.remove();
      back.textContent = "Close";
    }
    back.focus();
  }

  // Closed while it acts, its result would be lost. A handler that returned false would block every Escape.
  dialog.oncancel = (event) => {
    if (back.disabled) event.preventDefault();
  };
  dialog.onclose = () => (back.disabled ? dialog.showModal() : dialog.open || refocus(opener));
  dialog.replaceChildren(form);
  dialog.showModal();

  function tellWhileOpen(text) {
    if (!dialog.open || !form.isConnected) throw new Error("The dialog was closed.");
    write(words, text);
  }

  let plan = await prepare(tellWhileOpen).catch((problem) => ({ tone: "bad", text: `Nothing was done. ${problem.message}` }));
  if (plan.tone) return show(plan);
  write(words, plan.detail);
  confirm.hidden = false;
  if (label) label.hidden = false;
  input?.focus();
  input?.select();

  async function act() {
    const refusal = (lead, problem) => ({ tone: "bad", text: `${lead} ${problem.message}`, keepsForm: true });
    const present = recheck ? await prepare(tellWhileOpen).catch((problem) => refusal("This confirmation was not sent.", problem)) : plan;
    if (present.tone) return present;
    if (present.detail !== plan.detail) {
      plan = present;
      write(words, plan.detail);
      return { ...partly(CHANGED), keepsForm: true };
    }
    return run(input?.value.trim(), plan, (text) => say({ tone: "quiet", text }))
      .catch((problem) => refusal(problem.leavesDoubt ? "It is not known whether this happened." : "Refused.", problem));
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    setBusy(true);
    say({ tone: "quiet", text: "Working…" });
    const outcome = await act();
    setBusy(false);
    show(outcome);
    dispatchEvent(new Event("changed"));
  };
}

export const actions = (...buttons) => buttons.flat().some(Boolean) && el("div", { className: "actions" }, buttons);
