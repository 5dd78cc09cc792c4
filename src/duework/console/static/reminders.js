import { action, actions, done, partly, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { badge, bar, by, choices, content, counted, el, facts, heading, keyLink, listing, nameLink, number, quiet, section, tone } from "./parts.js";
import { sentence, time, timeline } from "./times.js";

const INDEXED = ["open", "failed", "unknown"];
const NOTICES = ["reservation.expired", "reservation.confirmed", "reservation.cancelled"];
const A_REQUEST = 100;

function cancel({ id, key, state, type, cancel_requested }) {
  const can = ["pending", "queued", "sending", "unknown"].includes(state) && !NOTICES.includes(type) && !cancel_requested;
  return can && action("Cancel", key, {
    detail: `This cannot be undone.${state === "unknown" ? " It may already have arrived." : ""}`,
    async run() {
      const before = await get(`reminders/${id}`);
      if (before.state === "cancelled") return unchanged(`It was cancelled already${by(before.ended_by)}.`);
      const after = await post("reminders/cancel", { id });
      if (after.state !== "cancelled") return partly("An attempt has started, and may still arrive. None will follow it.");
      return after.maybe_sent ? partly("It is cancelled, but an earlier attempt may have arrived.") : done("It is cancelled.");
    },
  });
}

function retry({ id, key, state, fallback_key, can_retry }) {
  const risk = state === "unknown" ? "It may already have arrived" : fallback_key && "Its fallback was made";
  return can_retry && action("Retry", key, {
    detail: risk ? `${risk}, so this can make a duplicate.` : "It is sent under the same id.",
    async run() {
      await post("reminders/retry", { id, allow_duplicate: Boolean(risk) });
      return done("It is open again. Its page will show how the attempt goes.");
    },
  });
}

function resolve({ id, key, fallback }, state) {
  const attributes = { maxLength: 256, pattern: ".*\\S.*", title: "A note is needed." };
  return action(`Resolve as ${state}`, key, {
    detail: state === "failed" && fallback ? `Its fallback then goes to ${fallback.destination}.` : "Nothing is sent to its recipient.",
    field: { label: "How do you know? The note is kept for good, so put no personal data in it.", attributes },
    async run(note) {
      const after = await post("reminders/resolve", { id, state, note });
      return after.note === note ? done(`It is resolved as ${state}.`) : unchanged(`It was resolved already${by(after.ended_by)}.`);
    },
  });
}

function retryAll(destination, state) {
  const ask = (more) => post("reminders/retry-all", { destination, state, allow_duplicate: state === "unknown", ...more });
  return action("Retry all", `${state} of ${destination}`, {
    async prepare() {
      const keys = new Set();
      let cursor = null;
      do {
        const page = await ask({ dry_run: true, cursor });
        page.items.forEach((key) => keys.add(key));
        cursor = page.next_cursor;
      } while (cursor);
      if (!keys.size) return unchanged("None of them can be retried together. One whose fallback was made needs a retry of its own.");
      const warning = state === "unknown" ? " Each may already have arrived." : "";
      return { left: [...keys], total: keys.size, retried: 0, inDoubt: 0, detail: `${counted(keys.size, "reminder")} will be sent again.${warning}` };
    },
    async run(_, plan) {
      const doubt = () => (plan.inDoubt ? ` ${number(plan.inDoubt)} more may have been.` : "");
      const soFar = () => `Retried ${number(plan.retried)} of ${number(plan.total)}.${doubt()}`;
      while (plan.left.length) {
        const page = await ask({ keys: plan.left.slice(0, A_REQUEST) }).catch((problem) => {
          // Asked again, one that has been retried and has failed since would be sent a second time.
          if (problem.leavesDoubt) plan.inDoubt += plan.left.splice(0, A_REQUEST).length;
          throw new Problem(`${problem.message} ${soFar()}${plan.left.length ? " Confirm again for the rest." : ""}`, problem.status);
        });
        plan.retried += page.items.length;
        plan.left.splice(0, A_REQUEST);
      }
      if (plan.retried === plan.total) return done(soFar());
      return partly(plan.retried + plan.inDoubt === plan.total ? soFar() : `${soFar()} The others were no longer ${state}.`);
    },
  });
}

/** How it is tied to other reminders. */
export const relations = ({ fallback_for, fallback_key, replay_of, report_of }) => [
  fallback_for && quiet("Fallback for ", keyLink(fallback_for.key)),
  replay_of && quiet("Replay of ", keyLink(replay_of.key)),
  report_of && quiet("Report on ", keyLink(report_of.key)),
  fallback_key && quiet("Fell back to ", keyLink(fallback_key)),
];

export const reminderColumns = {
  Key: (each) => [keyLink(each.key), relations(each)],
  State: (each) => [badge(each.state), each.receipt && badge(each.receipt.status)],
  Destination: (each) => nameLink("destination", each.destination),
  Due: (each) => time(each.due_at),
  Why: (each) => sentence(each.why),
  "": cancel,
};

export async function remindersView(route, screen) {
  const { destination, state = "open", due } = route;
  if (!INDEXED.includes(state) && !destination) screen.costly();
  const found = await screen.list("reminders", { destination, state, due });
  const order = INDEXED.includes(state) ? "longest due first" : destination && !found.warnings.length ? "oldest first" : "in no order";
  const title = `${destination ?? "Reminders"}: ${due ? "backlog" : state}, ${order}`;
  const bulk = destination && ["failed", "unknown"].includes(state) && found.items.length > 0 && retryAll(destination, state);
  return [listing(title, found, reminderColumns, choices(route, "state", [...INDEXED, "delivered", "cancelled", "suppressed"]), bulk)];
}

function steps(reminder) {
  const { receipt, state, ended_by, note } = reminder;
  const endedEarly = Date.parse(reminder.ended_at) < Date.parse(reminder.due_at);
  return [
    [reminder.created_at, "quiet", "Created"],
    [reminder.due_at, "quiet", endedEarly ? "Would have been due" : "Due"],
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
  const [reminder] = key?.trim() ? (await screen.get("reminders", { key })).items : [];
  if (!reminder) return [section(`No reminder has the key “${key}”. An overdue hold or rule may not have made it yet.`)];
  const { state, subject, fallback, window, deliver_by } = reminder;
  const owners = { hold: reminder.reservation_id, rule: reminder.rule_id, timer: reminder.timer_name };
  const [owner] = Object.entries(owners).filter(([, name]) => name);
  const settle = state === "unknown" && ["delivered", "failed"].map((as) => resolve(reminder, as));
  const unlisted = reminder.attempt_count - reminder.attempts.length;
  return [
    section(
      bar(heading(key, state), actions(retry(reminder), settle, cancel(reminder))),
      el("p", { className: "lead" }, sentence(reminder.why)),
      relations(reminder),
      facts({
        Sends: [`${reminder.event_type ?? reminder.type} to `, nameLink("destination", reminder.destination)],
        Id: reminder.id,
        Subject: subject && nameLink("subject", subject),
        "Made by": owner && [`${owner[0]} `, nameLink(...owner)],
        "Falls back to": fallback && nameLink("destination", fallback.destination),
        Window: window && nameLink("calendar", window.calendar),
        "Deliver by": deliver_by && time(deliver_by),
      })),
    section(el("h2", {}, "Timeline"), timeline(steps(reminder)),
      unlisted > 0 && quiet(`The details of ${counted(unlisted, "attempt")} are no longer kept.`)),
    content(reminder),
  ];
}
