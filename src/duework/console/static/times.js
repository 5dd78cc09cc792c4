// Times are shown in the viewer's zone, or in UTC if they ask. Each has UTC as its tooltip.

import { el } from "./parts.js";

const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const formats = new Map();

function format(at, timeZone) {
  if (!formats.has(timeZone)) {
    const fields = { weekday: "short", year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit", second: "2-digit" };
    formats.set(timeZone, new Intl.DateTimeFormat("en-GB", { ...fields, hourCycle: "h23", timeZone, timeZoneName: "short" }));
  }
  const part = Object.fromEntries(formats.get(timeZone).formatToParts(new Date(at)).map(({ type, value }) => [type, value]));
  return { weekday: part.weekday, text: `${part.year}-${part.month}-${part.day} ${part.hour}:${part.minute}:${part.second} ${part.timeZoneName}` };
}

export const timeText = (at, zone) => format(at, zone ?? zoneName()).text;
const timeNode = (at, text) => el("time", { dateTime: at, title: timeText(at, "UTC") }, text);
export const time = (at, zone) => at && timeNode(at, timeText(at, zone));
export const dayAndTime = (at, zone) => at && timeNode(at, `${format(at, zone ?? zoneName()).weekday} ${timeText(at, zone)}`);
export const dayOf = (date) => `${format(date, "UTC").weekday} ${date}`;

export const zoneName = () => (localStorage.utc ? "UTC" : OWN_ZONE);

/** These convert to and from the value of a datetime-local input, which is in the zone that times are shown in. */
export const toInput = (at) => (at ? timeText(at).slice(0, 19).replace(" ", "T") : "");
export const fromInput = (value) => value && new Date(localStorage.utc ? `${value}Z` : value).toISOString();

/** In the viewer's zone, and in the thing's own if that reads differently. */
export function timeAlsoIn(at, zone, show = time) {
  const differs = at && zone && timeText(at, zone) !== timeText(at);
  return at && [show(at), differs && el("div", { className: "quiet" }, show(at, zone), zone !== "UTC" && ` in ${zone}`)];
}

/** One of the API's sentences, with its times as all others are shown. */
export const sentence = (text, show = time) => text.split(/(\d{4}-\d\d-\d\dT[\d:.]+Z)/).map((part, n) => (n % 2 && Date.parse(part) ? show(part) : part));

export function span(seconds) {
  const [h, m, s] = [seconds / 3600, (seconds % 3600) / 60, seconds % 60].map(Math.floor);
  return h ? `${h} h ${m} min` : m ? `${m} min${s ? ` ${s} s` : ""}` : `${s} s`;
}

/** Each step is [at, className, ...words]. Those with no time are left out. */
export function timeline(steps, { newestFirst } = {}) {
  const inOrder = steps.filter(([at]) => at).sort(([a], [b]) => Date.parse(a) - Date.parse(b));
  if (newestFirst) inOrder.reverse();
  return el("ol", { className: "timeline" }, inOrder.map(([at, className, ...words]) => el("li", { className }, time(at), words)));
}
