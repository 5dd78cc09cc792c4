import { get, post } from "./api.js";
import { action, actions, badge, el, keyLink, link, notify, row, table, time, tone } from "./parts.js";
import { retryAll } from "./status.js";

const subjectLink = (subject) => (subject ? link(subject, { view: "search", q: subject }) : "–");
const stacked = (nodes) => nodes.map((node) => el("div", {}, node));

const KINDS = {
  reminders: {
    headings: ["Key", "State", "Destination", "Due", "Why"],
    cells: (each) => [keyLink(each.key), badge(each.state), each.destination, time(each.due_at), each.why],
  },
  reservations: {
    headings: ["Id", "State", "Expires", "Subject", "Reminders", ""],
    cells: (hold) => [
      hold.id, badge(hold.state), time(hold.expires_at), subjectLink(hold.subject),
      stacked(hold.reminders.slice(-6).map(keyLink)),
      hold.state === "held" &&
        action("Cancel", `hold ${hold.id}`, () => post(`reservations/${hold.id}/cancel`), { detail: "No expiry notice is sent." }),
    ],
  },
  rules: {
    headings: ["Id", "State", "Schedule", "Next runs", "Skipped", "Subject", ""],
    async cells(rule) {
      const preview = rule.next_at && (await post("schedules/preview", { schedule: rule.schedule, after: rule.next_at, count: 2 }));
      const [label, verb] = rule.state === "paused" ? ["Resume", "resume"] : ["Pause", "pause"];
      return [
        rule.id, badge(rule.state), rule.description,
        preview ? stacked([rule.next_at, ...preview.occurrences].map(time)) : "–",
        rule.skipped_count, subjectLink(rule.subject),
        action(label, `rule ${rule.id}`, () => post(`rules/${rule.id}/${verb}`), { detail: "What falls in a pause is not made up." }),
      ];
    },
  },
  audit: {
    headings: ["When", "Action", "Details", "Who"],
    cells: (entry) => [time(entry.at), entry.action, el("pre", {}, JSON.stringify(entry.details)), entry.actor],
  },
};

const rowsOf = (kind, items) => Promise.all(items.map(KINDS[kind].cells));

/** A section with the first page of a list, or null if the list is empty. */
async function listing(title, kind, query, extra) {
  const fetchPage = (cursor) => get(kind, { ...query, limit: 25, cursor });
  let page = await fetchPage();
  if (!page.items.length && !page.next_cursor) return null;
  const grid = table(KINDS[kind].headings, await rowsOf(kind, page.items));
  const more = el("button", { hidden: !page.next_cursor }, "Show more");
  more.onclick = async () => {
    try {
      page = await fetchPage(page.next_cursor);
      grid.tBodies[0].append(...(await rowsOf(kind, page.items)).map(row));
      more.hidden = !page.next_cursor;
    } catch (error) {
      notify(error.message, "bad");
    }
  };
  return el("section", {}, el("div", { className: "bar" }, el("h2", {}, title), extra), grid, more);
}

async function sections(empty, ...coming) {
  const found = (await Promise.all(coming)).filter(Boolean);
  return found.length ? found : [el("section", {}, empty)];
}

export const holdsView = () => sections("Nothing is held.", listing("Holds, soonest first", "reservations", { state: "held" }));
export const rulesView = () => sections("There are no rules.", listing("Rules", "rules"));
export const auditView = () => sections("Nothing has been recorded.", listing("Audit trail", "audit"));

export function remindersView({ destination, state }) {
  const bulk = state !== "open" && retryAll(destination, state);
  return sections("None.", listing(`${destination}: ${state}`, "reminders", { destination, state }, bulk));
}

async function byId(title, kind, id) {
  if (!/^[A-Za-z0-9][\w.:@-]{0,127}$/.test(id)) return null;
  try {
    return el("section", {}, el("h2", {}, title), table(KINDS[kind].headings, await rowsOf(kind, [await get(`${kind}/${id}`)])));
  } catch (error) {
    if (error.status !== 404) throw error;
    return null;
  }
}

export function searchView({ q }) {
  return sections(
    `Nothing in the table has the key, id or subject “${q}”. To search the archive too, run: duework why KEY`,
    listing("Reminder with this key", "reminders", { key: q }),
    byId("Reminder with this id", "reminders", q),
    listing("Reminders of this subject", "reminders", { subject: q }),
    byId("Hold with this id", "reservations", q),
    byId("Rule with this id", "rules", q),
    listing("Holds of this subject", "reservations", { subject: q }),
    listing("Rules of this subject", "rules", { subject: q }),
  );
}

function timeline(reminder) {
  const endedEarly = Date.parse(reminder.ended_at) < Date.parse(reminder.due_at);
  const steps = [
    [reminder.created_at, "quiet", "Created"],
    [reminder.due_at, "quiet", endedEarly ? "Would have been due" : "Due"],
    ...(reminder.retries ?? []).map(({ at, by }) => [at, "quiet", `Retried by ${by}`]),
    ...reminder.attempts.map((each) => [
      each.started_at, tone(each.outcome),
      `Attempt ${each.number}: ${each.outcome ?? "in flight"}${each.reason ? ` (${each.reason})` : ""}`, each.detail,
    ]),
    [reminder.attempt_count && reminder.next_attempt_at, "quiet", "Next attempt"],
    [reminder.ended_at, tone(reminder.state), `Ended as ${reminder.state}`],
  ];
  return el("ol", { className: "timeline" },
    steps.filter(([at]) => at).sort(([a], [b]) => Date.parse(a) - Date.parse(b)).map(
      ([at, className, text, detail]) => el("li", { className }, time(at), text, detail && el("pre", {}, detail))));
}

function reminderActions({ id, key, state, type }) {
  const unknown = state === "unknown";
  const field = { label: "How do you know? This goes in the audit trail.", attributes: { maxLength: 256 } };
  return actions(
    (unknown || state === "failed") &&
      action("Retry", key, () => post("reminders/retry", { id, allow_duplicate: unknown }), {
        detail: unknown ? "It may already have arrived, so this can make a duplicate." : "It is sent under the same id.",
      }),
    unknown && ["delivered", "failed"].map((state) =>
      action(`Resolve as ${state}`, key, (note) => post("reminders/resolve", { id, state, note }), { field })),
    ["pending", "queued", "sending", "unknown"].includes(state) && !/^reservation\.(expired|confirmed|cancelled)$/.test(type) &&
      action("Cancel", key, () => post("reminders/cancel", { id }), { detail: "This cannot be undone." }),
  );
}

export async function reminderView({ key }) {
  const [reminder] = (await get("reminders", { key })).items;
  if (!reminder) return [el("section", {}, `No reminder has the key “${key}”. An overdue hold or rule may not have made it yet.`)];
  const { recipient, message, payload } = reminder;
  const owner = reminder.reservation_id ?? reminder.rule_id;
  return [
    el("section", {},
      el("div", { className: "bar" }, el("h1", {}, el("bdi", {}, reminder.key), " ", badge(reminder.state)), reminderActions(reminder)),
      el("p", { className: "lead" }, reminder.why),
      el("p", { className: "quiet" }, `${reminder.type} to ${reminder.destination} · ${reminder.id}`,
        reminder.subject && [" · subject ", subjectLink(reminder.subject)], owner && [" · made by ", subjectLink(owner)])),
    el("section", {}, el("h2", {}, "Timeline"), timeline(reminder),
      reminder.attempt_count > reminder.attempts.length &&
        el("p", { className: "quiet" }, `The details of ${reminder.attempt_count - reminder.attempts.length} attempts are no longer kept.`)),
    el("section", {}, el("details", {}, el("summary", {}, "Content"), el("pre", {}, JSON.stringify({ recipient, message, payload }, null, 2)))),
  ];
}
