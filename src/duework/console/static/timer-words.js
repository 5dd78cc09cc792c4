// How a timer stands, and what each of its changes changed, in words.

import { by } from "./parts.js";
import { span, time } from "./times.js";

export const isOverdue = (timer) => timer.remaining_seconds < 0;

export function remaining(timer) {
  const length = Number.isFinite(timer.remaining_seconds) ? span(Math.abs(timer.remaining_seconds)) : "an unknown time";
  return `${length} ${isOverdue(timer) ? "overdue" : "remaining"}`;
}

export function standing(timer) {
  if (timer.state === "paused") return `It is paused, with ${remaining(timer)}.`;
  if (timer.state === "done") return `It is set for ${timer.at}, and all its steps have ended.`;
  return timer.state === "set" ? `It is set for ${timer.at}.` : `It is ${timer.state}${by(timer.ended_by)}.`;
}

/** The zone in which its recipient reads its time. */
export const zoneOf = (timer) => [timer, ...timer.steps].map((each) => each.message?.timezone ?? each.timezone).find(Boolean);

/** `changes` are newest first, and `more` says that there are older ones. This follows the CLI's `timers revisions`. */
export function changeInWords(change, { items: changes, more }, zone) {
  const before = changes[changes.indexOf(change) + 1];
  const [at, isPaused] = [time(change.at, zone), change.state === "paused"];
  if (change.state === "cancelled") return "cancelled";
  if (before ? before.state === "cancelled" : !more) return isPaused ? "set, and paused" : ["set for ", at];
  const [parts, told] = [[], ["at", "state"]];
  if (change.changed.includes("state")) {
    parts.push(isPaused ? "paused" : [before ? "resumed, for " : "set for ", at]);
    told.push("pauses");
  } else if (change.changed.includes("at")) {
    parts.push(isPaused ? "moved while paused" : ["moved", before && [" from ", time(before.at, zone)], " to ", at]);
  }
  const others = change.changed.filter((name) => !told.includes(name));
  if (others.length) parts.push(`changed ${others.join(", ").replaceAll("_", " ")}`);
  return parts.map((part, n) => [n > 0 && "; ", part]);
}
