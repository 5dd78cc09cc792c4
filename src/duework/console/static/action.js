// The one owner of an action: it asks, acts, and says what really happened, all in one dialog.

import { markOf, refocus } from "./draw.js";
import { el, number, plain } from "./parts.js";
import { sentence } from "./times.js";

const dialog = document.querySelector("dialog");
const CHANGED = "This has changed since the dialog opened. Read it again before you confirm.";
const EFFECTS_SHOWN = 8;

export const done = (text) => ({ tone: "good", text });
export const partly = (text) => ({ tone: "warn", text });
export const unchanged = (text) => partly(`Nothing changed. ${text}`);

/** Joins the equal sentences of a bulk action's dry run, which has one for each reminder. */
export const tallied = (effects) => [...Map.groupBy(effects, String)].map(([text, all]) => `${number(all.length)} of them: ${text}`);

/** What must stay the same from the question to the confirmation. A dry run's times move on with the clock, so they are left out. */
const gist = ({ basis, detail, effects = [] }) => JSON.stringify([basis ?? detail, ...new Set(effects.map((each) => each.replace(/\d{4}-[\d-]+T[\d:.]+Z/g, "")))]);

function effectList(effects) {
  const list = (some) => some.length > 0 && el("ul", {}, some.map((each) => el("li", {}, sentence(each))));
  const rest = effects.slice(EFFECTS_SHOWN);
  return [list(effects.slice(0, EFFECTS_SHOWN)), rest.length > 0 && el("details", {}, el("summary", {}, `And ${number(rest.length)} more`), list(rest))];
}

/**
 * A button. `prepare` may read the service, and gives what to tell the operator; or a result, if there is nothing to ask.
 * It tells a `detail` and any `effects`. If the field has `isFollowed`, it gets the field's value, and is called again when that changes.
 * With `recheck` it is called again on confirmation, and if it then tells something else, the operator is asked again.
 * `run` gets the field's value and what `prepare` gave, and returns a result.
 * Each also gets a function that shows progress. In `prepare` it throws once the operator has gone back.
 */
export function action(label, target, steps, shown = label) {
  const title = plain(`${label} ${target}`);
  const button = el("button", { ariaLabel: title, name: target, onclick: () => converse(title, markOf(button), steps) }, shown);
  return button;
}

/**
 * Returns a maker of buttons for one item. It makes only those that the server lists in the item's `actions`.
 * `read` gets the item afresh, and `standing` says how it stands. `run` gets the item as the operator was told of it.
 * `rehearse` gets the same, and tells what a dry run said. Without it, the server's sentence for the action is told.
 */
export function offersOf(item, target, read, standing) {
  return (verb, label, { lead, field, rehearse, run }) => verb in item.actions && action(label, target, {
    field,
    recheck: true,
    async prepare(_, value) {
      const seen = await read();
      if (!(verb in seen.actions)) return unchanged(`That no longer applies. ${standing(seen)}`);
      return { seen, ...(await rehearse?.(seen, value) ?? { detail: [lead?.(seen), seen.actions[verb]].filter(Boolean).join(" ") }) };
    },
    run: (value, { seen }) => run(seen, value),
  });
}

async function converse(title, opener, { prepare, recheck, field, verb = "Confirm", run }) {
  const input = field && el("input", { required: true, ...field.attributes });
  const words = el("div", { className: "plan", ariaLive: "polite" }, "Checking…");
  const result = el("p", { role: "status" });
  const back = el("button", { type: "button", onclick: () => dialog.close() }, "Go back");
  const confirm = el("button", { className: "primary", hidden: true }, verb);
  const label = field && el("label", { hidden: true }, field.label, input);
  const form = el("form", {}, el("h2", { id: "question" }, title), field?.isFollowed ? [label, words] : [words, label], result, el("div", { className: "actions" }, back, confirm));

  const write = (node, text) => node.replaceChildren(...sentence(plain(text)));
  const say = ({ tone, text }) => write(Object.assign(result, { className: tone }), text);
  const refusal = (lead, problem) => ({ tone: "bad", text: `${lead} ${problem.message}`, keepsForm: true });
  const tellPlan = ({ detail, effects = [] }) => words.replaceChildren(el("div", {}, el("p", {}, sentence(detail)), effectList(effects)));
  function setBusy(isBusy) {
    back.disabled = confirm.disabled = isBusy;
    if (input) input.readOnly = isBusy;
  }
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

  let plan = await prepare(tellWhileOpen, input?.value).catch((problem) => ({ tone: "bad", text: `Nothing was done. ${problem.message}` }));
  if (plan.tone) return show(plan);
  tellPlan(plan);
  confirm.hidden = false;
  if (label) label.hidden = false;
  input?.focus();
  input?.select();

  // Nothing can be confirmed until the dry run of the present value is shown. One runs at a time.
  let isFollowing = false;
  async function follow() {
    if (isFollowing) return;
    isFollowing = confirm.disabled = true;
    let value, next;
    do {
      value = input.value;
      next = input.validity.valid
        ? await prepare(tellWhileOpen, value).catch((problem) => refusal("This cannot be done.", problem))
        : { tone: "bad", text: input.validationMessage };
    } while (value !== input.value);
    [isFollowing, confirm.disabled] = [false, Boolean(next.tone)];
    say(next.tone ? next : { tone: "quiet", text: "" });
    if (next.tone) words.replaceChildren();
    else tellPlan((plan = next));
  }
  if (field?.isFollowed) input.oninput = follow;

  async function act() {
    const present = recheck ? await prepare(tellWhileOpen, input?.value).catch((problem) => refusal("This confirmation was not sent.", problem)) : plan;
    if (present.tone) return present;
    if (gist(present) !== gist(plan)) {
      tellPlan((plan = present));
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
