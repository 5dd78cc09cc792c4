// What is wrong with a destination, in words. The server decides what counts as trouble.

import { badge, by, quiet } from "./parts.js";
import { time } from "./times.js";

const answer = ({ last_answer }) => (last_answer ? ` (${last_answer})` : "");

const CAUSES = {
  failing: (each) => ["Since ", time(each.health_since), answer(each)],
  retrying: (each) => `Attempts fail${answer(each)}`,
  paused: (each) => `Paused${by(each.paused_by)}`,
  throttled: (each) => ["Until ", time(each.throttled_until)],
  slow: (each) => `Slow to answer${answer(each)}`,
};

export function stateOf(each, status) {
  const flags = new Set([status.restoring && "restoring", ...each.troubles, each.paused && "paused"].filter(Boolean));
  return [
    (flags.size ? [...flags] : ["on"]).map((word) => badge(word)),
    each.troubles.map((trouble) => trouble in CAUSES && quiet(CAUSES[trouble](each))),
    status.paused && quiet("All are paused"),
  ];
}

export const isDraining = (each, status) => !(status.restoring || each.paused || each.troubles.some((word) => ["retrying", "failing"].includes(word)));

/** Says what holds back work that is added now, given the status of one destination. It is empty if nothing does. */
export function obstacle({ restoring, destinations: [own] }) {
  if (restoring) return " The stack is being restored, so they wait for the finish.";
  if (own?.paused) return ` ${own.name} is paused, so they wait for a resume.`;
  if (own?.troubles.includes("failing")) return ` ${own.name} is failing, so they wait until that recovers.`;
  return own?.throttled_until ? ` ${own.name} is throttled, so they wait until ${own.throttled_until}.` : "";
}
