import { action, actions, done, partly, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, by, choices, content, facts, heading, keyLink, listing, nameLink, section } from "./parts.js";
import { time, timeText } from "./times.js";

const inFlight = (timer) => timer.steps.some((step) => step.state === "sending");
const outcome = (timer, text) => (inFlight(timer) ? partly(`${text} A step has started, and may still arrive.`) : done(text));

function snooze({ name }) {
  return action("Snooze", `timer ${name}`, {
    async prepare() {
      const timer = await get(`timers/${name}`);
      if (timer.state === "cancelled") return unchanged(`It is cancelled${by(timer.ended_by)}.`);
      // The service's clock, not this machine's. Fixed here, so that confirming twice moves it once.
      const { now } = await get("status", { prefix: name });
      const from = Math.max(Date.parse(timer.at), Date.parse(now));
      return { from, was: timer.at, detail: `It moves on from ${timeText(from)}. Steps that were sent go again at their new times, if those are ahead.` };
    },
    field: { label: "Minutes later", attributes: { type: "number", min: 1, max: 525_600, value: 60 } },
    async run(minutes, { from, was }) {
      const [at, present] = [new Date(from + minutes * 60_000), await get(`timers/${name}`)];
      if (present.state === "cancelled") return unchanged("It has been cancelled meanwhile.");
      if (present.at !== was) return unchanged(`It has been moved meanwhile, to ${timeText(present.at)}.`);
      const timer = await post(`timers/${name}/move`, { at });
      const text = `It is set for ${timeText(timer.at)}.`;
      return timer.result === "unchanged" ? unchanged(text) : outcome(timer, text);
    },
  });
}

function cancel({ name }) {
  return action("Cancel", `timer ${name}`, {
    detail: "Its steps that have not started are dropped.",
    async run() {
      const { state, ended_by } = await get(`timers/${name}`);
      if (state !== "set") return unchanged(`It is ${state} already${by(ended_by)}.`);
      return outcome(await post(`timers/${name}/cancel`), "It is cancelled.");
    },
  });
}

const timerActions = (timer) => actions(timer.state !== "cancelled" && snooze(timer), timer.state === "set" && cancel(timer));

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
  return [listing("Timers, by name", found, timerColumns, choices(route, "state", ["set", "done", "cancelled"]))];
}

export async function timerView({ name }, screen) {
  const timer = await screen.find(pathOf("timers", name));
  if (!timer) return [section(`There is no timer “${name}”.`)];
  return [
    section(bar(heading(name, timer.state), timerActions(timer)), facts({
      At: time(timer.at),
      Subject: timer.subject && nameLink("subject", timer.subject),
      "Counts open time of": timer.calendar && nameLink("calendar", timer.calendar),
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
      What: (change) => (change.state === "cancelled" ? "Cancelled" : ["Set for ", time(change.at)]),
      Who: (change) => change.revised_by,
    }),
    content(timer),
  ];
}
