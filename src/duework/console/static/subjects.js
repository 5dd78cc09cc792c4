// All that belongs to one subject, and the search that finds it.

import { isName } from "./api.js";
import { calendarColumns } from "./calendars.js";
import { holdColumns, poolColumns } from "./holds.js";
import { by, el, keyLink, listing, nameLink, quiet, section, tone } from "./parts.js";
import { relations, reminderColumns } from "./reminders.js";
import { ruleColumns } from "./rules.js";
import { timerColumns } from "./timers.js";
import { sentence, time, timeline } from "./times.js";

const endOf = (name, { ended_at, state, ended_by }) => [ended_at, tone(state), name, ` ${state}${by(ended_by)}`];

const FAMILIES = {
  timers: {
    title: "Timers", columns: timerColumns,
    steps(timer) {
      const name = () => ["Timer ", nameLink("timer", timer.name)];
      return [[timer.created_at, "quiet", name(), " made", timer.at && [", and last set for ", time(timer.at)]], endOf(name(), timer)];
    },
  },
  reservations: {
    title: "Holds", columns: holdColumns,
    steps(hold) {
      const name = () => ["Hold ", nameLink("hold", hold.id)];
      return [[hold.created_at, "quiet", name(), " made"], hold.ended_at ? endOf(name(), hold) : [hold.expires_at, "quiet", name(), " expires"]];
    },
  },
  rules: {
    title: "Rules", columns: ruleColumns,
    steps(rule) {
      const name = () => ["Rule ", nameLink("rule", rule.id)];
      return [[rule.created_at, "quiet", name(), " made"], [rule.next_at, "quiet", name(), " runs next"], endOf(name(), rule)];
    },
  },
  reminders: {
    title: "Reminders", columns: reminderColumns,
    steps: (each) => [[
      each.ended_at ?? each.due_at, tone(each.receipt?.status ?? each.state),
      each.rule_id ? "Run " : "Reminder ", keyLink(each.key), ` ${each.state}${by(each.ended_by)}`,
      quiet(sentence(each.why)), relations(each),
    ]],
  },
};

async function ofSubject(subject, screen) {
  screen.costly();
  const found = [];
  for (const [family, kind] of Object.entries(FAMILIES)) found.push({ ...kind, ...(await screen.list(family, { subject })) });
  const some = found.filter(({ items, more }) => items.length || more);
  if (!some.length) return [];
  const partial = some.filter(({ more }) => more).map(({ title }) => title.toLowerCase());
  return [
    section(el("h1", {}, "Subject ", el("bdi", {}, subject)),
      partial.length > 0 && el("p", { className: "warn" }, `It has more ${partial.join(" and ")} than these. Show more of them below.`),
      timeline(some.flatMap(({ items, steps }) => items.flatMap(steps)))),
    ...some.map((kind) => listing(kind.title, kind, kind.columns)),
  ];
}

export async function subjectView({ name }, screen) {
  const sections = name?.trim() ? await ofSubject(name, screen) : [];
  return sections.length ? sections : [section(`Nothing in the table has the subject “${name}”.`)];
}

const NAMED = {
  ...FAMILIES,
  pools: { title: "Pools", columns: poolColumns },
  calendars: { title: "Calendars", columns: calendarColumns },
  destinations: { title: "Destinations", columns: { Destination: ({ name }) => nameLink("destination", name) } },
};

export async function searchView({ q }, screen) {
  if (!q?.trim()) return [section("Type a key, an id, a name or a subject.")];
  const { items } = await screen.get("reminders", { key: q });
  const sections = items.length ? [listing("Reminder with this key", { items }, reminderColumns)] : [];
  for (const [family, { title, columns }] of isName(q) ? Object.entries(NAMED) : []) {
    const item = await screen.find(`${family}/${q}`);
    if (item) sections.push(listing(`${title.slice(0, -1)} with this name`, { items: [item] }, columns));
  }
  sections.push(...(await ofSubject(q, screen)));
  return sections.length ? sections : [section(`Nothing in the table has the key, id or subject “${q}”. To search the archive too, run: duework why KEY`)];
}
