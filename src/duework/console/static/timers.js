import { pathOf } from "./api.js";
import { badge, bar, choices, content, el, facts, heading, keyLink, lead, listing, nameLink, notFound, outcomeOf, quiet, section, stacked, windowOf } from "./parts.js";
import { badgesOf, relations } from "./reminders.js";
import { timerActions } from "./timer-actions.js";
import { changeInWords, remaining, standing, zoneOf } from "./timer-words.js";
import { sentence, time, timeAlsoIn } from "./times.js";

export const timerColumns = {
  Timer: (timer) => nameLink("timer", timer.name),
  State: (timer) => badge(timer.state),
  At: (timer) => (timer.state === "paused" ? remaining(timer) : timeAlsoIn(timer.at, zoneOf(timer))),
  Steps: (timer) => timer.steps.map((step) => `${step.name}: ${outcomeOf(step)}`).join(", "),
  Subject: (timer) => nameLink("subject", timer.subject),
  Actions: timerActions,
};

export async function timersView(route, screen) {
  const found = await screen.list("timers", { state: route.state ?? "set" });
  return [listing(heading("Timers, by name"), found, timerColumns, choices(route, "state", ["set", "paused", "done", "cancelled"]))];
}

export const readChanges = (name, screen) => screen.list(`timers/${name}/revisions`, { order: "desc" });

export async function timerView({ name }, screen) {
  const timer = await screen.find(pathOf("timers", name));
  if (!timer) return notFound("There is no timer", name);
  const [sent, changes] = [await screen.list(`timers/${name}/sent`), await readChanges(name, screen)];
  const [zone, isPaused] = [zoneOf(timer), timer.state === "paused"];
  const ownContent = timer.steps.filter((step) => step.recipient || step.message).map(({ name, recipient, message }) => ({ name, recipient, message }));
  return [
    section(bar(heading(name, timer.state), timerActions(timer)),
      lead(timer.state === "set" ? `It is running, with ${remaining(timer)}.` : sentence(standing(timer))),
      facts({
        [isPaused ? "At, if resumed now" : "At"]: timeAlsoIn(timer.at, zone),
        Started: time(timer.started_at),
        Paused: timer.pauses.length > 0 && stacked(timer.pauses.map(({ from, to }) => (to ? [time(from), " to ", time(to)] : ["since ", time(from)]))),
        Subject: nameLink("subject", timer.subject),
        "Counts open time of": nameLink("calendar", timer.calendar),
        Window: windowOf(timer.window),
        "Event type": timer.event_type,
        Sequence: timer.sequence,
      })),
    listing("Steps", { items: timer.steps }, {
      Step: (step) => step.name,
      State: (step) => badge(outcomeOf(step)),
      Why: (step) => sentence(step.why),
      [isPaused ? "Due, if resumed now" : "Due"]: (step) => timeAlsoIn(step.due_at, zone),
      "Sent, or sends": ({ sent_at, sends_at }) => (sent_at || sends_at) && stacked([sent_at && ["Sent ", time(sent_at)], sends_at && ["Sends ", time(sends_at)]].filter(Boolean)),
      Reminder: (step) => [step.key && keyLink(step.key), quiet("To ", nameLink("destination", step.destination)), relations(step)],
    }),
    listing("Everything sent or tried, newest first", sent, {
      Reminder: (each) => [keyLink(each.key), each.recipient && quiet("To ", el("bdi", {}, each.recipient)), relations(each)],
      State: badgesOf,
      "Time that it named": (each) => timeAlsoIn(each.timer_at, each.message?.timezone ?? zone),
      Why: (each) => sentence(each.why),
    }),
    listing("Changes, newest first", changes, {
      When: (change) => time(change.revised_at),
      What: (change) => el("div", { className: "sentence" }, changeInWords(change, changes, zone)),
      Who: (change) => change.revised_by,
    }),
    content({ ...timer, steps: ownContent.length > 0 && ownContent }),
  ];
}
