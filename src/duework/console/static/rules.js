import { action, done, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, by, content, facts, heading, keyLink, lead, listing, nameLink, notFound, number, quiet, section, stacked, warningLines, windowOf } from "./parts.js";
import { dayAndTime, dayOf, sentence, time, timeAlsoIn } from "./times.js";

const YEAR_MS = 366 * 86_400_000;
const COMING_PER_PAGE = 10;

function pauseOrResume({ id, state }) {
  const [label, verb, after] = state === "paused" ? ["Resume", "resume", "resumed"] : ["Pause", "pause", "paused"];
  return ["active", "paused"].includes(state) && action(label, `rule ${id}`, {
    recheck: true,
    async prepare() {
      const present = await get(`rules/${id}`);
      if (present.state !== state) return unchanged(`It is ${present.state} already.`);
      const would = await post(`rules/${id}/${verb}`, { dry_run: true });
      const next = would.next_at ? `its next run at ${would.next_at}` : "no next run";
      return { basis: would.state, detail: `It would be ${would.state}, with ${next}.`, effects: would.effects };
    },
    run: () => post(`rules/${id}/${verb}`).then(() => done(`It is ${after}.`)),
  });
}

const nextRun = (rule) => timeAlsoIn(rule.next_at, rule.schedule.timezone, dayAndTime);

function skipped({ skipped_count, skipped_capped, last_skipped: last }) {
  const more = skipped_capped ? "+" : "";
  return skipped_count > 0 && [number(skipped_count) + more, last && quiet(`The last ${number(last.count)}${more} from `, time(last.first_at))];
}

export const ruleColumns = {
  Rule: (rule) => nameLink("rule", rule.id),
  State: (rule) => [badge(rule.state), rule.ended_by && quiet(by(rule.ended_by))],
  Schedule: (rule) => rule.description,
  "Next run": nextRun,
  Skipped: skipped,
  Subject: (rule) => nameLink("subject", rule.subject),
  Actions: pauseOrResume,
};

export const rulesView = async (route, screen) => [listing(heading("Rules"), await screen.list("rules"), ruleColumns)];

// A run has no receipt, so a delivered one is not green: only its sentence tells whether it bounced.
const RUN_BADGES = { delivered: ["delivered", "quiet"], closed: ["skipped", "warn"], skipped: ["skipped", "warn"], moved: ["moved", "warn"] };

const runColumns = (zone) => ({
  When: (run) => timeAlsoIn(run.at, zone, dayAndTime),
  State: ({ state, finding }) => badge(...(RUN_BADGES[state ?? finding] ?? [state ?? finding])),
  Why: (run) => run.finding !== "upcoming" && sentence(run.why, dayAndTime),
  Reminder: (run) => run.state && keyLink(run.key),
});

export async function ruleView({ name }, screen) {
  const path = pathOf("rules", name);
  const rule = await screen.find(path);
  if (!rule && !(await screen.find(`${path}/revisions`))) return notFound("There is no rule", name);
  const runs = (query, options) => screen.list(`${path}/occurrences`, { include_closed: true, ...query }, options);
  const columns = runColumns(rule?.schedule.timezone);
  const pastRuns = await runs({ order: "desc" });
  const past = listing("Past runs, newest first", pastRuns, columns);
  if (!rule) return [section(heading(name, "deleted")), past];
  // The service's clock ends the past runs, and the coming ones start after the newest, so that none falls between.
  const since = pastRuns.items[0]?.at ?? rule.created_at;
  const until = new Date(Math.max(await screen.now(), Date.parse(since)) + YEAR_MS).toISOString();
  const coming = await runs({ since, until }, { size: COMING_PER_PAGE });
  return [
    section(bar(heading(name, rule.state), pauseOrResume(rule)),
      lead(rule.description),
      warningLines(rule.warnings),
      facts({
        "Next run": nextRun(rule),
        Destination: nameLink("destination", rule.destination),
        "Event type": rule.event_type,
        Calendar: nameLink("calendar", rule.schedule.calendar),
        Window: windowOf(rule.window),
        Subject: nameLink("subject", rule.subject),
        Skipped: skipped(rule),
        Excluded: rule.excluded.length > 0 && stacked(rule.excluded.map((each) => (each.includes("T") ? dayAndTime(each, rule.schedule.timezone) : dayOf(each)))),
      })),
    listing("Runs in the coming year, soonest first", coming, columns),
    past,
    content(rule),
  ];
}
