import { counted, el, heading, keyLink, listing, nameLink, number, stacked } from "./parts.js";
import { time } from "./times.js";

const TOGETHER_MS = 10_000;

const destination = (name) => (name ? nameLink("destination", name) : "all destinations");
const of = (name) => name && [" of ", destination(name)]; // Entries of earlier releases name none.
const isRateOnly = ({ changed }) => changed.join() === "rate_per_second";
const ofRule = (verb) => ({ rule }) => [`${verb} the rule `, nameLink("rule", rule)];

const SENTENCES = {
  pause: (details) => ["Paused ", destination(details.destination)],
  resume: (details) => ["Resumed ", destination(details.destination)],
  "destination.put": (details) => isRateOnly(details)
    ? ["Set the rate of ", destination(details.destination), ` to ${details.rate_per_second} a second`]
    : ["Saved the destination ", destination(details.destination), `, setting ${details.changed.join(", ").replaceAll("_", " ")}`],
  "destination.rotate_secret": (details) => ["Rotated the secret of ", destination(details.destination)],
  "destination.delete": (details) => `Deleted the destination ${details.destination}`,
  "destination.erase": (details) => ["Erased the work of ", destination(details.destination)],
  "reminder.replay": ({ destination: name, replay, since, until }) =>
    ["Replayed the reminders of ", destination(name), since && [" from ", time(since)], until && [" up to ", time(until)], ", as ", el("bdi", {}, replay)],
  "reminder.retry": ({ key, was, destination: name }) => [`Retried the ${was} reminder `, keyLink(key), of(name)],
  "reminder.retry_all": ({ count, was, destination: name }) => [`Retried ${counted(count, `${was} reminder`)}`, of(name)],
  "reminder.cancel": ({ key }) => ["Cancelled the unknown reminder ", keyLink(key)],
  "reminder.resolve": ({ key, state, note }) => ["Resolved ", keyLink(key), ` as ${state}: “`, el("bdi", {}, note), "”"],
  "reservation.release": ({ reservation }) => ["Released the booking ", nameLink("hold", reservation)],
  "reservation.change": ({ reservation }) => ["Changed the booking ", nameLink("hold", reservation)],
  "rule.pause": ofRule("Paused"),
  "rule.resume": ofRule("Resumed"),
  "rule.delete": ({ rule }) => `Deleted the rule ${rule}`,
  "rule.skip": (details) => [ofRule("Skipped a run of")(details), ", at ", time(details.at)],
  "rule.backfill": (details) => ofRule(`Made up ${counted(details.made, "run")} of`)(details),
  "calendar.put": ({ calendar }) => ["Saved the calendar ", nameLink("calendar", calendar)],
  "calendar.delete": ({ calendar }) => `Deleted the calendar ${calendar}`,
  "pool.put": ({ pool, capacity }) => ["Set the capacity of ", nameLink("pool", pool), ` to ${number(capacity)}`],
  "pool.adjust": ({ pool, by, adjustment }) => ["Changed the capacity of ", nameLink("pool", pool), ` by ${number(by)}, for ${adjustment}`],
  "pool.delete": ({ pool }) => `Deleted the pool ${pool}`,
  "subject.cancel": ({ subject }) => ["Cancelled all of the subject ", nameLink("subject", subject)],
  "subject.erase": ({ subject }) => ["Erased the subject ", nameLink("subject", subject)],
  "restore.finish": () => "Finished the restore, so that work goes out again",
  "retention.sweep": ({ marked }) => `Marked ${counted(marked, "row")} for the purge`,
  purge: ({ archived, failed }) => {
    const counts = Object.entries(archived).map(([kind, count]) => `${kind}: ${number(count)}`);
    return `Archived records (${counts.join(", ") || "none"})${failed ? `, and failed on ${number(failed)}` : ""}`;
  },
};

// Some bulk actions leave an entry for each row or page. Of each kind: what its entries share, and its one line.
const sum = (all, name) => all.reduce((total, details) => total + details[name], 0);
const BULK = {
  "reminder.retry": [
    (details) => `${details.was} ${details.destination}`,
    (all) => `Retried ${number(all.length)} ${all[0].was} reminders${all[0].destination ? ` of ${all[0].destination}` : ""}`,
  ],
  "destination.put": [
    (details) => isRateOnly(details) && details.rate_per_second,
    (all) => `Set the rate of ${counted(all.length, "destination")} to ${all[0].rate_per_second} a second`,
  ],
  "rule.backfill": [({ rule }) => rule, (all) => SENTENCES["rule.backfill"]({ ...all[0], made: sum(all, "made") })],
  "retention.sweep": [() => true, (all) => SENTENCES["retention.sweep"]({ marked: sum(all, "marked") })],
  "subject.cancel": [({ subject }) => subject, (all) => SENTENCES["subject.cancel"](all[0])],
  "subject.erase": [({ subject }) => subject, (all) => SENTENCES["subject.erase"](all[0])],
};

function belongTogether(a, b) {
  const [shared] = BULK[a.action] ?? [];
  const isSame = shared && a.action === b.action && a.actor === b.actor && shared(a.details) && shared(a.details) === shared(b.details);
  return isSame && Math.abs(Date.parse(a.at) - Date.parse(b.at)) < TOGETHER_MS;
}

function grouped(entries) {
  const groups = [];
  for (const entry of entries) {
    if (groups.length && belongTogether(groups.at(-1).at(-1), entry)) groups.at(-1).push(entry);
    else groups.push([entry]);
  }
  return groups;
}

/** A later release may record actions that have no sentence here. */
const inWords = ({ action, details }) => SENTENCES[action]?.(details) ?? `${action} ${JSON.stringify(details)}`;

function line(group, mayGoOn) {
  if (group.length === 1) return inWords(group[0]);
  const whole = BULK[group[0].action][1](group.map((entry) => entry.details));
  return el("details", {}, el("summary", {}, whole, mayGoOn && ", and perhaps more"), stacked(group.map(inWords)));
}

export async function auditView(route, screen) {
  const found = await screen.list("audit", {}, { fold: grouped });
  return [listing(heading("Audit trail, newest first"), found, {
    When: ([entry]) => time(entry.at),
    What: (group) => line(group, found.more && group === found.items.at(-1)),
    Who: ([entry]) => entry.actor,
  })];
}
