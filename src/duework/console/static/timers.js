import { action, actions, done, partly, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, by, choices, content, facts, heading, keyLink, listing, nameLink, section, stacked } from "./parts.js";
import { span, time, timeText } from "./times.js";

const inFlight = (timer) => timer.steps.some((step) => step.state === "sending");
const outcome = (timer, text) => (inFlight(timer) ? partly(`${text} A step has started, and may still arrive.`) : done(text));
const isOpen = (timer) => timer.state === "set" || timer.state === "paused";
const isOverdue = (timer) => timer.remaining_seconds < 0;
const length = (seconds) => (Number.isFinite(seconds) ? span(Math.abs(seconds)) : "an unknown time");
const remaining = (timer) => `${length(timer.remaining_seconds)} ${isOverdue(timer) ? "overdue" : "remaining"}`;
const standing = (timer) => (timer.state === "paused" ? `paused, with ${remaining(timer)}` : `set for ${timeText(timer.at)}`);

function snooze({ name }) {
  return action("Snooze", `timer ${name}`, {
    async prepare() {
      const timer = await get(`timers/${name}`);
      if (timer.state === "cancelled") return unchanged(`It is cancelled${by(timer.ended_by)}.`);
      const from = isOverdue(timer) ? "now" : timeText(timer.at);
      const counting = timer.calendar ? `, counting only the open time of ${timer.calendar}` : "";
      const lead = timer.state === "paused" ? "It stays paused, and gets more time" : `It moves on from ${from}`;
      return { revision: timer.revision, detail: `${lead}${counting}. Steps that were sent go again at their new times, if those are ahead.` };
    },
    field: { label: "Minutes later", attributes: { type: "number", min: 1, max: 525_600, value: 60 } },
    async run(minutes, { revision }) {
      const present = await get(`timers/${name}`);
      if (present.state === "cancelled") return unchanged("It has been cancelled meanwhile.");
      // A move by a span is not idempotent. This check also keeps a second confirmation from moving it again.
      if (present.revision !== revision) return unchanged(`It has been changed meanwhile, and is ${standing(present)}.`);
      const timer = await post(`timers/${name}/move`, { [isOverdue(present) ? "delay_seconds" : "by_seconds"]: minutes * 60 });
      const text = `It is ${standing(timer)}.`;
      return timer.result === "unchanged" ? unchanged(text) : outcome(timer, text);
    },
  });
}

function cancel({ name }) {
  return action("Cancel", `timer ${name}`, {
    detail: "Its steps that have not started are dropped.",
    async run() {
      const timer = await get(`timers/${name}`);
      if (!isOpen(timer)) return unchanged(`It is ${timer.state} already${by(timer.ended_by)}.`);
      return outcome(await post(`timers/${name}/cancel`), "It is cancelled.");
    },
  });
}

const timerActions = (timer) => actions(timer.state !== "cancelled" && snooze(timer), isOpen(timer) && cancel(timer));

export const timerColumns = {
  Timer: (timer) => nameLink("timer", timer.name),
  State: (timer) => badge(timer.state),
  At: (timer) => time(timer.at),
  Steps: (timer) => timer.steps.map((step) => `${step.name}: ${step.state}`).join(", "),
  Subject: (timer) => nameLink("subject", timer.subject),
  "": timerActions,
};

export async function timersView(route, screen) {
  const found = await screen.list("timers", { state: route.state ?? "set" });
  return [listing("Timers, by name", found, timerColumns, choices(route, "state", ["set", "paused", "done", "cancelled"]))];
}

export async function timerView({ name }, screen) {
  const timer = await screen.find(pathOf("timers", name));
  if (!timer) return [section(`There is no timer “${name}”.`)];
  return [
    section(bar(heading(name, timer.state), timerActions(timer)), facts({
      [timer.state === "paused" ? "At, if resumed now" : "At"]: time(timer.at),
      Countdown: isOpen(timer) && remaining(timer),
      Started: timer.started_at && time(timer.started_at),
      Paused: timer.pauses?.length > 0 && stacked(timer.pauses.map(({ from, to }) => (to ? [time(from), " to ", time(to)] : ["since ", time(from)]))),
      Subject: timer.subject && nameLink("subject", timer.subject),
      "Counts open time of": timer.calendar && nameLink("calendar", timer.calendar),
      "Event type": timer.event_type,
      Sequence: timer.sequence,
      "Cancelled by": timer.ended_by,
    })),
    listing("Steps", { items: timer.steps }, {
      Step: (step) => step.name,
      State: (step) => badge(step.state),
      Due: (step) => time(step.due_at),
      Destination: (step) => nameLink("destination", step.destination),
      Reminder: (step) => (step.key ? keyLink(step.key) : "–"),
    }),
    listing("Changes", await screen.list(`timers/${name}/revisions`), {
      When: (change) => time(change.revised_at),
      What: (change) => ({ cancelled: "Cancelled", paused: "Paused" })[change.state] ?? ["Set for ", time(change.at)],
      Who: (change) => change.revised_by,
    }),
    content(timer),
  ];
}
