// A destination's history: its filter, its list, and the replay of the span that is shown.

import { action, done, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { bar, choices, counted, el, figure, hashOf, listing, number } from "./parts.js";
import { reminderColumns } from "./reminders.js";
import { fromInput, timeText, toInput, zoneName } from "./times.js";
import { obstacle } from "./troubles.js";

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

const newTally = () => ({ cursor: null, count: 0, leftOut: {} });

/** Asks for the pages that `tally` has not counted yet, so that a second call goes on where the first one failed. */
async function walk(request, tally, onPage) {
  do {
    const page = await post("reminders/replay", { ...request, cursor: tally.cursor });
    tally.count += page.items.length;
    for (const [reason, count] of Object.entries(page.left_out)) tally.leftOut[reason] = (tally.leftOut[reason] ?? 0) + count;
    tally.cursor = page.next_cursor;
    onPage();
  } while (tally.cursor);
}

function leftOutInWords({ leftOut }) {
  const reasons = Object.entries(leftOut).map(([reason, count]) => `${number(count)} ${LEFT_OUT[reason] ?? reason}`);
  return reasons.length ? ` Left out: ${reasons.join(", ")}.` : "";
}

function replay({ name, since, until }) {
  return action("Replay", `this span of ${name}`, {
    async prepare(tell) {
      if (!since) return unchanged("Filter by a From time first. A replay covers the span that is shown.");
      // The dialog has one key, so a second confirmation repeats nothing. randomUUID would need a secure context.
      const key = `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
      const [request, found] = [{ key, destination: name, since, until }, newTally()];
      await walk({ ...request, dry_run: true }, found, () => tell(`Counting: ${number(found.count)} so far…`));
      if (!found.count) return unchanged(`Nothing in this span can be replayed.${leftOutInWords(found)}`);
      const span = `due from ${timeText(since)} up to ${until ? timeText(until) : "now"}`;
      const effect = "Each has its first body and id, so a receiver that has recorded the id ignores it. They join the backlog, and can delay newer reminders.";
      const wait = obstacle(await get("status", { destination: name }));
      return { request, wait, sent: newTally(), detail: `${counted(found.count, "delivered reminder")}, ${span}, will be sent again.${wait}${leftOutInWords(found)} ${effect}` };
    },
    async run(_, { request, wait, sent }, tell) {
      await walk(request, sent, () => tell(`Replayed ${number(sent.count)} so far…`)).catch((problem) => {
        throw new Problem(`${problem.message} Confirm again to finish. None will be sent twice.`, problem.status);
      });
      return done(`Replayed ${counted(sent.count, "reminder")}, to go out at the rate of ${name}.${wait}${leftOutInWords(sent)}`);
    },
  }, "Replay this span");
}

function filter(route) {
  const limits = { type: "datetime-local", min: "1970-01-02T00:00", max: "2199-12-30T00:00", step: "any" };
  const [since, until] = [route.since, route.until].map((at) => el("input", { ...limits, defaultValue: toInput(at) }));
  const oninput = () => until.setCustomValidity(since.value && until.value && fromInput(until.value) <= fromInput(since.value) ? "It must be later than From." : "");
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = hashOf({ ...route, since: fromInput(since.value), until: fromInput(until.value) });
  };
  return el("form", { className: "actions", oninput, onsubmit },
    el("label", {}, "From ", since), el("label", {}, "Up to ", until), el("span", { className: "quiet" }, zoneName()), el("button", {}, "Filter"));
}

export async function historySections(route, screen, { channel }) {
  const { name, since, until, state } = route;
  const found = await screen.list("reminders", { destination: name, since, until, state: state !== "all" && state, order: "desc" });
  // The one warning is that the list walks the table, in no order.
  const isWalk = found.warnings.length > 0;
  if (isWalk) screen.costly();
  const { Due, Key, State, Why, Actions } = reminderColumns;
  const columns = { Due, Key, Type: (each) => figure(each.event_type ?? each.type), State, Why, Actions };
  // The filter is a section of its own, so that what is being typed outlives a change in the list.
  return [
    bar(filter(route), !TO_PEOPLE.includes(channel) && replay(route)),
    listing(isWalk ? "History" : "History, newest first", found, columns, choices(route, "state", STATES)),
  ];
}
