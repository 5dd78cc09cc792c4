// One figure over the time that the page has been open.

import { el } from "./parts.js";
import { span } from "./times.js";

const [WIDTH, HEIGHT] = [300, 60];
const GAP_MS = 15_000;

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** `points` are [milliseconds, value]. The line breaks where nothing was read. */
export function chart(title, points, inWords) {
  const [first, [last, latest]] = [points[0][0], points.at(-1)];
  const most = Math.max(...points.map(([, value]) => value));
  const steps = points.map(([at, value], n) => {
    const place = `${(WIDTH * (at - first)) / Math.max(60_000, last - first)},${HEIGHT * (1 - value / (most || 1))}`;
    return n && at - points[n - 1][0] < GAP_MS ? `L${place}` : `M${place}h0`;
  });
  const caption = `${title}: ${inWords(latest)}, and at most ${inWords(most)} in the last ${span((last - first) / 1000)}`;
  const picture = { viewBox: `-2 -2 ${WIDTH + 4} ${HEIGHT + 4}`, preserveAspectRatio: "none", "aria-hidden": true };
  return el("figure", {}, svg("svg", picture, svg("path", { d: steps.join("") })), el("figcaption", { className: "quiet" }, caption));
}
