import { actions, done, offersOf, partly, unchanged } from "./action.js";
import { get, post } from "./api.js";
import { isOverdue, remaining, standing } from "./timer-words.js";

function outcome(timer) {
  const text = standing(timer);
  if (timer.result === "unchanged") return unchanged(text);
  return timer.steps.some((step) => step.state === "sending") ? partly(`${text} A step has started, and may still arrive.`) : done(text);
}

function outlook(timer) {
  if (timer.state === "paused") return `It would be paused, with ${remaining(timer)}.`;
  return timer.state === "cancelled" ? "It would be cancelled." : `Its time would be ${timer.at}.`;
}

/** A dry run's effects name the steps that it changes. The others are told as they would stand. */
function fates({ effects, steps, warnings }) {
  const others = steps.filter(({ name }) => !effects.some((each) => each.startsWith(`The step ${name} would`)));
  return [...effects, ...others.map(({ name, why }) => `The step ${name}: ${why}`), ...warnings];
}

export function timerActions(timer) {
  const path = `timers/${timer.name}`;
  const offer = offersOf(timer, `timer ${timer.name}`, () => get(path), standing);
  const change = (verb, label, { field, body = () => ({}) } = {}) => offer(verb, label, {
    field,
    async rehearse(seen, value) {
      const after = await post(`${path}/${verb}`, { ...body(seen, value), dry_run: true });
      // A move by a span is not idempotent, so after any change of the timer the dialog asks again.
      return { basis: [seen.revision, isOverdue(seen)], detail: `${standing(seen)} ${outlook(after)}`, effects: fates(after) };
    },
    run: (seen, value) => post(`${path}/${verb}`, body(seen, value)).then(outcome),
  });
  return actions(
    change("resume", "Resume"),
    change("move", "Snooze", {
      field: {
        label: timer.calendar ? `Open minutes of ${timer.calendar} later` : "Minutes later",
        attributes: { type: "number", min: 1, max: 525_600, value: 60 },
        isFollowed: true,
      },
      body: (seen, minutes) => ({ [isOverdue(seen) ? "delay_seconds" : "by_seconds"]: minutes * 60 }),
    }),
    change("pause", "Pause"),
    change("cancel", "Cancel"));
}
