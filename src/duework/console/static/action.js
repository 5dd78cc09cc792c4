// The one owner of an action: it asks, acts, and says what really happened, all in one dialog.

import { el } from "./parts.js";

const dialog = document.querySelector("dialog");

export const done = (text) => ({ tone: "good", text });
export const partly = (text) => ({ tone: "warn", text });
export const unchanged = (text) => partly(`Nothing changed. ${text}`);

/**
 * A button. `prepare` may read the service, and gives what to tell the operator; or a result, if there is nothing to ask.
 * `run` gets the field's value and what `prepare` gave, and returns a result.
 * The last argument of each is a function that shows progress. In `prepare` it throws once the operator has gone back.
 */
export function action(label, target, { detail, prepare = async () => ({ detail }), field, run }, shown = label) {
  const title = `${label} ${target}`;
  return el("button", { ariaLabel: title, onclick: () => converse(title, prepare, field, run) }, shown);
}

async function converse(title, prepare, field, run) {
  const input = field && el("input", { required: true, ...field.attributes });
  const words = el("p", {}, "Checking…");
  const result = el("p", { role: "status" });
  const back = el("button", { type: "button", onclick: () => dialog.close() }, "Go back");
  const confirm = el("button", { className: "primary", hidden: true }, "Confirm");
  const label = field && el("label", { hidden: true }, field.label, input);
  const form = el("form", {}, el("h2", { id: "question" }, title), words, label, result, el("div", { className: "actions" }, back, confirm));

  const say = ({ tone, text }) => Object.assign(result, { className: tone, textContent: text });
  const setBusy = (isBusy) => (back.disabled = confirm.disabled = isBusy);
  function end(outcome) {
    say(outcome);
    for (const node of [words, label, confirm]) node?.remove();
    back.textContent = "Close";
    back.focus();
  }

  // Closed while it acts, its result would be lost.
  dialog.oncancel = (event) => back.disabled && event.preventDefault();
  dialog.onclose = () => back.disabled && dialog.showModal();
  dialog.replaceChildren(form);
  dialog.showModal();

  function tellWhileOpen(text) {
    if (!dialog.open || !form.isConnected) throw new Error("The dialog was closed.");
    words.textContent = text;
  }

  const plan = await prepare(tellWhileOpen).catch((problem) => ({ tone: "bad", text: `Nothing was done. ${problem.message}` }));
  if (plan.tone) return end(plan);
  words.textContent = plan.detail;
  confirm.hidden = false;
  if (label) label.hidden = false;
  input?.focus();
  input?.select();

  form.onsubmit = async (event) => {
    event.preventDefault();
    setBusy(true);
    say({ tone: "quiet", text: "Working…" });
    try {
      const outcome = await run(input?.value.trim(), plan, (text) => say({ tone: "quiet", text }));
      setBusy(false);
      end(outcome);
    } catch (problem) {
      // The form stays, with what was typed in it.
      setBusy(false);
      const lead = problem.leavesDoubt ? "It is not known whether this happened." : "Refused.";
      say({ tone: "bad", text: `${lead} ${problem.message}` });
      back.focus();
    }
    dispatchEvent(new Event("changed"));
  };
}

export const actions = (...buttons) => el("div", { className: "actions" }, buttons);
