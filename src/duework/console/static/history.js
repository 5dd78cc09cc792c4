// A destination's history: its filter, its list, and the replay of the span that is shown.

import { action, done, partly, tallied, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { bar, choices, counted, el, figure, hashOf, listing, number, quiet } from "./parts.js";
import { A_REQUEST } from "./reminder-actions.js";
import { reminderColumns } from "./reminders.js";
import { fromInput, time, timeText, toInput, zoneName } from "./times.js";

const STATES = ["all", "open", "delivered", "failed", "unknown", "cancelled", "suppressed"];
const TO_PEOPLE = ["email", "sms"];
const LEFT_OUT = {
  not_delivered: "not delivered",
  purged: "whose content is no longer kept",
  erased: "whose content was erased",
  is_replay: "made by another replay",
  key_taken: "whose replay's key belongs to another reminder",
  unreadable: "that cannot be read",
};

/** Returns what a replay's dry run lists, over all of its pages. */
async function rehearse(request, tell) {
  const found = { keys: [], effects: [], leftOut: {} };
  let cursor = null;
  do {
    const page = await post("reminders/replay", { ...request, dry_run: true, cursor });
    found.keys.push(...page.items.map((each) => each.key));
    found.effects.push(...page.effects);
    for (const [reason, count] of Object.entries(page.left_out)) found.leftOut[reason] = (found.leftOut[reason] ?? 0) + count;
    cursor = page.next_cursor;
    tell(`Counting: ${number(found.keys.length)} so far…`);
  } while (cursor);
  return found;
}

function leftOutInWords({ leftOut }) {
  const reasons = Object.entries(leftOut).map(([reason, count]) => `${number(count)} ${LEFT_OUT[reason] ?? reason}`);
  return reasons.length ? ` Left out: ${reasons.join(", ")}.` : "";
}

function replay({ name, since, until }) {
  return action("Replay", `this span of ${name}`, {
    async prepare(tell) {
      if (!since) return unchanged("Filter by a Due from date first. A replay covers what was due in the span.");
      // The dialog has one key, so a second confirmation repeats nothing. randomUUID would need a secure context.
      const key = `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
      const request = { key, destination: name, since, until };
      const found = await rehearse(request, tell);
      const total = found.keys.length;
      if (!total) return unchanged(`Nothing in this span can be replayed.${leftOutInWords(found)}`);
      const span = `due from ${timeText(since)} up to ${until ? timeText(until) : "now"}`;
      const detail = `${counted(total, "delivered reminder")}, ${span}, will be replayed.${leftOutInWords(found)}`;
      return { request, left: found.keys, total, replayed: 0, detail, effects: tallied(found.effects) };
    },
    async run(_, plan, tell) {
      while (plan.left.length) {
        const page = await post("reminders/replay", { ...plan.request, keys: plan.left.slice(0, A_REQUEST) }).catch((problem) => {
          throw new Problem(`${problem.message} Confirm again to finish. None will be sent twice.`, problem.status);
        });
        plan.replayed += page.items.length;
        plan.left.splice(0, A_REQUEST);
        tell(`Replayed ${number(plan.replayed)} so far…`);
      }
      const text = `Replayed ${counted(plan.replayed, "reminder")}.`;
      return plan.replayed === plan.total ? done(text) : partly(`${text} The others can no longer be replayed.`);
    },
  }, "Replay this span");
}

/** A date, and a time that may be left out. A date alone stands for the start of the day that is `days` later. */
function moment(label, at, days) {
  const [day = "", clock = ""] = toInput(at).split("T");
  const date = el("input", { type: "date", min: "1970-01-02", max: "2199-12-30", defaultValue: day });
  const hour = el("input", { type: "time", step: "any", defaultValue: clock, ariaLabel: `${label}, time of day` });
  // The time of an earlier filter would cut short a date that is meant to stand alone.
  date.onchange = () => hour.value === hour.defaultValue && (hour.value = "");
  const midnight = () => `${new Date(date.valueAsNumber + days * 86_400_000).toISOString().slice(0, 10)}T00:00`;
  const read = () => (date.value && !date.validity.rangeOverflow ? fromInput(hour.value ? `${date.value}T${hour.value}` : midnight()) : "");
  return { date, read, nodes: [el("label", {}, `${label} `, date), hour] };
}

function filter(route) {
  const [since, until] = [moment("Due from", route.since, 0), moment("Due up to", route.until, 1)];
  const onchange = () => until.date.setCustomValidity(since.read() && until.read() && until.read() <= since.read() ? "It must be later than Due from." : "");
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = hashOf({ ...route, since: since.read(), until: until.read() });
  };
  return el("form", { className: "actions", oninput: onchange, onchange, onsubmit },
    since.nodes, until.nodes, el("span", { className: "quiet" }, zoneName()), el("button", {}, "Filter"));
}

/** No index can count them, so a list that goes on is counted only on request. */
function total({ items, more }, query) {
  if (!more) return quiet(`${number(items.length)} in all`);
  return action("Count", "this history", {
    async prepare(tell) {
      let [count, cursor] = [0, null];
      do {
        const page = await get("reminders", { ...query, cursor });
        [count, cursor] = [count + page.items.length, page.next_cursor];
        tell(`Counting: ${number(count)} so far…`);
      } while (cursor);
      return done(`${number(count)} in all.`);
    },
  }, "Count all");
}

export async function historySections(route, screen, { channel }) {
  const { name, since, until, state = "all" } = route;
  const query = { destination: name, since, until, state: state !== "all" && state, order: "desc" };
  const found = await screen.list("reminders", query);
  // The one warning is that the list walks the table, in no order.
  const isWalk = found.warnings.length > 0;
  // What an outage held up was due just before the span, so one request usually finds all of it.
  const earlier = { ...query, since: null, until: since, state: "delivered", ended_since: since, ended_until: until };
  const late = since && ["all", "delivered"].includes(state) && await screen.list("reminders", earlier, { name: "late", maxRequests: 1 });
  if (isWalk || late?.more) screen.costly();
  const { Key, State, Why, Actions } = reminderColumns;
  const times = ({ due_at, ended_at }) => [time(due_at), ended_at && quiet(time(ended_at))];
  const columns = { "Due, and ended": times, Key, Type: (each) => figure(each.event_type ?? each.type), State, Why, Actions };
  // The filter is a section of its own, so that what is being typed outlives a change in the list.
  return [
    bar(filter(route), !TO_PEOPLE.includes(channel) && replay(route)),
    listing(isWalk ? "History" : "History, latest due first", found, columns, total(found, query), choices(route, "state", STATES)),
    (late?.items?.length > 0 || late?.more) && listing("Due earlier, and delivered in this span", late, columns),
  ];
}
