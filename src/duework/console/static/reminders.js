import { actions } from "./action.js";
import { badge, bar, by, choices, content, counted, el, facts, heading, keyLink, lead, listing, nameLink, notFound, outcomeOf, quiet, section, tone, windowOf } from "./parts.js";
import { cancel, resolve, retry, retryAll } from "./reminder-actions.js";
import { sentence, time, timeAlsoIn, timeline } from "./times.js";

const INDEXED = ["open", "failed", "unknown"];

/** How it is tied to other reminders. */
export const relations = ({ fallback_for, fallback_key, replay_of, report_of, report_keys = [] }) => [
  fallback_for && quiet("Fallback for ", keyLink(fallback_for.key)),
  replay_of && quiet("Replay of ", keyLink(replay_of.key)),
  report_of && quiet("Report on ", keyLink(report_of.key)),
  fallback_key && quiet("Fell back to ", keyLink(fallback_key)),
  report_keys.map((key) => quiet("Reported as ", keyLink(key))),
];

function doubtOf({ maybe_sent, possible_duplicate, state }) {
  if (state === "delivered") return possible_duplicate && badge("maybe sent twice", "warn");
  return maybe_sent && badge("maybe sent", "warn");
}

export const badgesOf = (reminder) => [badge(outcomeOf(reminder)), doubtOf(reminder)];

export const reminderColumns = {
  Key: (each) => [keyLink(each.key), relations(each)],
  State: badgesOf,
  Destination: (each) => nameLink("destination", each.destination),
  Due: (each) => time(each.due_at),
  Why: (each) => sentence(each.why),
  Actions: (each) => actions(retry(each), cancel(each)),
};

async function maybeSentView({ destination }, screen) {
  screen.costly();
  const found = await screen.list("reminders", { destination, maybe_sent: true, order: "desc" });
  return [listing(heading(`${destination}: maybe sent, latest due first`), found, reminderColumns)];
}

export async function remindersView(route, screen) {
  if (route.maybe_sent) return maybeSentView(route, screen);
  const { destination, state = "open", due } = route;
  if (!INDEXED.includes(state) && !destination) screen.costly();
  const found = await screen.list("reminders", { destination, state, due });
  const order = INDEXED.includes(state) ? "longest due first" : destination && !found.warnings.length ? "oldest first" : "in no order";
  const title = `${destination ?? "Reminders"}: ${due ? "backlog" : state}, ${order}`;
  const bulk = destination && ["failed", "unknown"].includes(state) && found.items.length > 0 && retryAll(destination, state);
  return [listing(heading(title), found, reminderColumns, choices(route, "state", [...INDEXED, "delivered", "cancelled", "suppressed"]), bulk)];
}

function steps(reminder) {
  const { receipt, state, ended_by, note } = reminder;
  const endedEarly = Date.parse(reminder.ended_at) < Date.parse(reminder.due_at);
  return [
    [reminder.created_at, "quiet", "Created"],
    [reminder.due_at, "quiet", endedEarly ? "Would have been due" : "Due"],
    ...reminder.earlier_resolutions.map((each) => [each.at, "quiet", `Resolved as ${each.state}${by(each.by)}`, each.note && el("pre", {}, each.note)]),
    ...reminder.retries.map((each) => [each.at, "quiet", `Retried${by(each.by)}`]),
    ...reminder.attempts.map((each) => [
      each.started_at, tone(each.outcome),
      `Attempt ${each.number}: ${each.outcome ?? "in flight"}${each.reason ? ` (${each.reason})` : ""}`,
      each.detail && el("pre", {}, each.detail),
    ]),
    [reminder.attempt_count && reminder.next_attempt_at, "quiet", "Next attempt"],
    [reminder.ended_at, tone(state), `${note ? "Resolved" : "Ended"} as ${state}${by(ended_by)}`, note && el("pre", {}, note)],
    [receipt?.at, tone(receipt?.status), `Receipt: ${receipt?.status.replaceAll("_", " ")}`],
    [reminder.erased_at, "quiet", "Its content was erased"],
  ];
}

export async function reminderView({ key }, screen) {
  const [reminder] = key ? (await screen.get("reminders", { key })).items : [];
  if (!reminder) return notFound("No reminder has the key", key, "An overdue hold or rule may not have made it yet.");
  const { subject, fallback, timer_step } = reminder;
  const withheld = Object.values(reminder.would_send ?? {}).some(Boolean) && reminder.would_send;
  const owners = { hold: reminder.reservation_id, rule: reminder.rule_id, timer: reminder.timer_name };
  const [owner] = Object.entries(owners).filter(([, name]) => name);
  const settle = ["delivered", "failed"].map((as) => resolve(reminder, as));
  const unlisted = reminder.attempt_count - reminder.attempts.length;
  return [
    section(
      bar(el("h1", {}, el("bdi", {}, key), " ", badgesOf(reminder)), actions(retry(reminder), settle, cancel(reminder))),
      lead(sentence(reminder.why)),
      relations(reminder),
      facts({
        Sends: [`${reminder.event_type ?? reminder.type} to `, nameLink("destination", reminder.destination)],
        Subject: nameLink("subject", subject),
        "Made by": owner && [timer_step && `step ${timer_step} of `, `${owner[0]} `, nameLink(...owner)],
        "Time that it names": timeAlsoIn(reminder.timer_at, reminder.message?.timezone ?? reminder.timezone),
        "Falls back to": nameLink("destination", fallback?.destination),
        Window: windowOf(reminder.window_in_force ?? reminder.window),
        Receipt: reminder.receipt && badge(reminder.receipt.status),
        "Deliver by": time(reminder.deliver_by),
        Id: reminder.id,
        Trace: reminder.trace_id,
      })),
    withheld && section(el("h2", {}, "What it would have sent"),
      facts({ To: withheld.recipient, Title: withheld.title, Text: withheld.text && el("pre", {}, withheld.text) })),
    section(el("h2", {}, "Timeline"), timeline(steps(reminder)),
      unlisted > 0 && quiet(`The details of ${counted(unlisted, "attempt")} are no longer kept.`)),
    content(reminder),
  ];
}
