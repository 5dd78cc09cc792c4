import { action, done, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, content, el, facts, heading, keyLink, listing, nameLink, number, quiet, section, warningLines } from "./parts.js";
import { sentence, time, timeAlsoIn } from "./times.js";

function pauseOrResume({ id, state }) {
  const [label, verb, after] = state === "paused" ? ["Resume", "resume", "resumed"] : ["Pause", "pause", "paused"];
  return ["active", "paused"].includes(state) && action(label, `rule ${id}`, {
    detail: "What falls in a pause is skipped, and not made up.",
    async run() {
      const before = await get(`rules/${id}`);
      if (before.state !== state) return unchanged(`It is ${before.state} already.`);
      await post(`rules/${id}/${verb}`);
      return done(`It is ${after}.`);
    },
  });
}

const inBothZones = (rule, at) => timeAlsoIn(at, rule.schedule.timezone);

function skipped({ skipped_count, skipped_capped, last_skipped: last }) {
  const more = skipped_capped ? "+" : "";
  return [number(skipped_count) + more, last && quiet(`The last ${number(last.count)}${more} from `, time(last.first_at))];
}

export const ruleColumns = {
  Rule: (rule) => nameLink("rule", rule.id),
  State: (rule) => badge(rule.state),
  Schedule: (rule) => rule.description,
  "Next run": (rule) => inBothZones(rule, rule.next_at),
  Skipped: skipped,
  Subject: (rule) => nameLink("subject", rule.subject),
  "": pauseOrResume,
};

export const rulesView = async (route, screen) => [listing("Rules", await screen.list("rules"), ruleColumns)];

export async function ruleView({ name }, screen) {
  const rule = await screen.find(pathOf("rules", name));
  if (!rule) return [section(`There is no rule “${name}”. It may have been deleted.`)];
  return [
    section(bar(heading(name, rule.state), pauseOrResume(rule)),
      el("p", { className: "lead" }, rule.description),
      warningLines(rule.warnings),
      facts({
        "Next run": inBothZones(rule, rule.next_at),
        Destination: nameLink("destination", rule.destination),
        "Event type": rule.event_type,
        Calendar: rule.schedule.calendar && nameLink("calendar", rule.schedule.calendar),
        Subject: rule.subject && nameLink("subject", rule.subject),
        Skipped: skipped(rule),
      })),
    listing("Runs of the last 7 days", await screen.list(`rules/${name}/occurrences`), {
      When: (run) => inBothZones(rule, run.at),
      State: (run) => badge(run.state ?? run.finding),
      Reminder: (run) => (run.state ? keyLink(run.key) : "–"),
      Why: (run) => sentence(run.why),
    }),
    content(rule),
  ];
}
