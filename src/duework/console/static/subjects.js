// All that belongs to one subject, on one timeline.

import { holdColumns } from "./holds.js";
import { by, counted, el, keyLink, listing, nameLink, notFound, outcomeOf, quiet, section, tone, warningLines } from "./parts.js";
import { relations, reminderColumns } from "./reminders.js";
import { ruleColumns } from "./rules.js";
import { changeInWords, zoneOf } from "./timer-words.js";
import { readChanges, timerColumns } from "./timers.js";
import { sentence, time, timeline } from "./times.js";

const MAX_TIMERS_WITH_CHANGES = 10; // Each takes a request.

const endOf = (name, { ended_at, state, ended_by }) => [ended_at, tone(state), name, ` ${state}${by(ended_by)}`];

/** One that may have arrived stands where its last attempt began, however much later an operator settled it. */
function placeOf({ state, maybe_sent, attempts, due_at, ended_at }) {
  if (maybe_sent) return attempts.at(-1)?.started_at ?? due_at;
  return (state === "delivered" && attempts.at(-1)?.started_at) || (ended_at ?? due_at);
}

export const FAMILIES = {
  timers: {
    title: "Timers", columns: timerColumns,
    steps(timer) {
      const name = () => ["Timer ", nameLink("timer", timer.name)];
      const { changes } = timer;
      const skipped = timer.steps.filter((step) => step.state === "skipped")
        .map((step) => [step.due_at, "quiet", name(), ` skipped its step ${step.name}`, quiet(sentence(step.why))]);
      if (!changes) return [...skipped, [timer.created_at, "quiet", name(), " made", timer.at && [", and last set for ", time(timer.at, zoneOf(timer))]], endOf(name(), timer)];
      const line = (change) => [change.revised_at, "quiet", name(), " ", changeInWords(change, changes, zoneOf(timer)), by(change.revised_by)];
      return [...skipped, ...changes.items.toReversed().map(line), ...(timer.state === "done" ? [endOf(name(), timer)] : [])];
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
    title: "Rules", columns: ruleColumns, query: { include_deleted: true },
    steps(rule) {
      const name = () => ["Rule ", nameLink("rule", rule.id)];
      return [[rule.created_at, "quiet", name(), " made"], [rule.next_at, "quiet", name(), " runs next"], endOf(name(), rule)];
    },
  },
  reminders: {
    title: "Reminders", columns: reminderColumns, query: { order: "desc" },
    steps: (each) => [[
      placeOf(each), tone(outcomeOf(each)),
      each.rule_id ? "Run " : "Reminder ", keyLink(each.key), ` ${outcomeOf(each)}${by(each.ended_by)}`,
      each.timer_at && [", naming ", time(each.timer_at, each.message?.timezone ?? each.timezone)],
      quiet(sentence(each.why)), relations(each),
    ]],
  },
};

/** Gives the timers that changed last their `changes`, and returns how many have changes that are still unread. */
async function addChanges(timers, screen) {
  const changed = timers.filter((timer) => timer.revision > 1).sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
  for (const timer of changed.slice(0, MAX_TIMERS_WITH_CHANGES)) timer.changes = await readChanges(timer.name, screen);
  return changed.filter(({ changes }) => !changes || changes.more).length;
}

export async function subjectSections(subject, screen, level) {
  const found = {};
  for (const [family, kind] of Object.entries(FAMILIES)) found[family] = { ...kind, ...(await screen.list(family, { subject, ...kind.query })) };
  const some = Object.values(found).filter(({ items, more }) => items.length || more);
  if (!some.length) return [];
  const unread = await addChanges(found.timers.items, screen);
  const partial = some.filter(({ more }) => more).map(({ title }) => title.toLowerCase());
  return [
    section(el(level, {}, "Subject ", el("bdi", {}, subject), ", newest first"),
      warningLines([
        ...found.reminders.warnings,
        partial.length > 0 && `It has more ${partial.join(" and ")} than these. Show more of them below.`,
        unread > 0 && `This leaves out changes of ${counted(unread, "timer")}. A timer's own page has them all.`,
      ]),
      timeline(some.flatMap(({ items, steps }) => items.flatMap(steps)), { newestFirst: true })),
    ...some.map((kind) => listing(kind.title, kind, kind.columns)),
  ];
}

export async function subjectView({ name }, screen) {
  screen.costly();
  const sections = name ? await subjectSections(name, screen, "h1") : [];
  return sections.length ? sections : notFound("Nothing in the table has the subject", name);
}
