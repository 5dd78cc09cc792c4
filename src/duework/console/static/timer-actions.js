import { actions, done, offersOf, partly, unchanged } from "./action.js";
import { get, post } from "./api.js";
import { isOverdue, standing } from "./timer-words.js";

function outcome(timer) {
  const text = standing(timer);
  if (timer.result === "unchanged") return unchanged(text);
  return timer.steps.some((step) => step.state === "sending") ? partly(`${text} A step has started, and may still arrive.`) : done(text);
}

// A move by a span is not idempotent. This names the time that it starts from, so after any move the dialog asks again.
function startOfSnooze(timer) {
  const lead = timer.state === "paused" ? `${standing(timer)} It stays paused, and gets more time` : `It moves on from ${isOverdue(timer) ? "now" : timer.at}`;
  return `${lead}${timer.calendar ? `, counting only the open time of ${timer.calendar}` : ""}.`;
}

export function timerActions(timer) {
  const path = `timers/${timer.name}`;
  const offer = offersOf(timer, `timer ${timer.name}`, () => get(path), standing);
  const simple = (verb, label) => offer(verb, label, { lead: standing, run: () => post(`${path}/${verb}`).then(outcome) });
  return actions(
    simple("resume", "Resume"),
    offer("move", "Snooze", {
      lead: startOfSnooze,
      field: { label: "Minutes later", attributes: { type: "number", min: 1, max: 525_600, value: 60 } },
      run: (seen, minutes) => post(`${path}/move`, { [isOverdue(seen) ? "delay_seconds" : "by_seconds"]: minutes * 60 }).then(outcome),
    }),
    simple("pause", "Pause"),
    simple("cancel", "Cancel"));
}
