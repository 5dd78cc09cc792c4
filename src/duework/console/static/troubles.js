// What is wrong with a destination, in words. The server decides what counts as trouble.

import { badge, by, quiet } from "./parts.js";
import { time } from "./times.js";

const answer = ({ last_answer }) => (last_answer ? ` (${last_answer})` : "");

const CAUSES = {
  failing: (each) => ["Since ", time(each.health_since), answer(each)],
  retrying: (each) => `Attempts fail${answer(each)}`,
  failed: ({ causes }) => causes.failed && `Oldest failed: ${causes.failed}`,
  unknown: ({ causes }) => causes.unknown && `Oldest unknown: ${causes.unknown}`,
  paused: (each) => `Paused${by(each.paused_by)}`,
  throttled: (each) => ["Until ", time(each.throttled_until)],
  slow: (each) => `Slow to answer${answer(each)}`,
};

export function stateOf(each, status) {
  const flags = new Set([status.restoring && "restoring", ...each.troubles, each.paused && "paused", each.shadow && "shadow"].filter(Boolean));
  return [
    (flags.size ? [...flags] : ["on"]).map((word) => badge(word)),
    each.troubles.map((trouble) => trouble in CAUSES && quiet(CAUSES[trouble](each))),
    status.paused && quiet("All are paused"),
  ];
}

export const isDraining = (each, status) => !(status.restoring || each.paused || each.troubles.some((word) => ["retrying", "failing"].includes(word)));
