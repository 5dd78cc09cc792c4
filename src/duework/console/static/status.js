import { isName } from "./api.js";
import { chart } from "./chart.js";
import { destinationColumns, switchForAll } from "./destinations.js";
import { bar, counted, el, hashOf, keyLink, listing, number, quiet, section } from "./parts.js";
import { span } from "./times.js";

const MAX_PASS_AGE_SECONDS = 180; // A test holds this equal to the copy in the CLI's operations.py.
const MAX_SAMPLES = 900;
const samples = [];

function charts(status, prefix) {
  const backlog = status.destinations.reduce((sum, each) => sum + each.backlog, 0);
  const isCapped = status.destinations_capped || status.destinations.some((each) => each.backlog_capped);
  samples.push({ at: Date.now(), prefix, backlog, age: status.oldest_due_age_seconds });
  samples.splice(0, samples.length - MAX_SAMPLES);
  const backlogs = samples.filter((each) => each.prefix === prefix).map((each) => [each.at, each.backlog]);
  return el("div", { className: "charts" },
    chart("Age", samples.map((each) => [each.at, each.age]), span),
    chart(isCapped ? "Backlog, as far as it is counted" : "Backlog of those listed", backlogs, number));
}

function summary(status, prefix) {
  const [age, allowed] = [status.oldest_due_age_seconds, status.allowed_lateness_seconds];
  const sincePass = status.last_pass_at && (Date.parse(status.now) - Date.parse(status.last_pass_at)) / 1000;
  const hasStopped = sincePass === null || sincePass > MAX_PASS_AGE_SECONDS;
  const tone = age > allowed || hasStopped ? "bad" : status.paused ? "warn" : "good";
  const overdue = [counted(status.overdue_reservations, "hold"), counted(status.overdue_rules, "rule")];
  return el("section", { className: "summary" },
    el("div", {},
      el("h1", {}, "Oldest due age"),
      el("div", { className: `age ${tone}` }, span(age)),
      el("p", { className: "lead" },
        `${age > allowed ? "Late: over" : "Within"} the ${span(allowed)} allowed. `,
        status.oldest_due_key && ["The oldest is ", keyLink(status.oldest_due_key), "."]),
      el("p", { className: hasStopped ? "bad" : "quiet" },
        sincePass === null ? "No pass has run yet." : `Last pass ${span(Math.max(0, sincePass))} ago.`,
        hasStopped && " Check the schedule and the reconcile function."),
      status.overdue_reservations + status.overdue_rules > 0 && el("p", { className: "warn" }, `Overdue: ${overdue.join(", ")}.`),
      status.paused && el("p", { className: "warn" }, "Every destination is paused.")),
    charts(status, prefix));
}

function filter(prefix) {
  const input = el("input", { type: "search", defaultValue: prefix ?? "", ariaLabel: "Name starts with", placeholder: "Name starts with" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = hashOf({ prefix: input.value.trim() });
  };
  return el("form", { className: "actions", onsubmit }, input, el("button", {}, "Filter"));
}

/** Most significant first. A customer's dead endpoint must not hide the one that is paging. */
function howBad(each) {
  const troubles = each.throttled_last_hour + each.rejected_last_hour + each.unanswered_last_hour;
  const marks = [each.oldest_due_age_seconds, each.backlog, each.unknown, each.health !== "healthy", each.failed, troubles];
  return [each.pages && marks.some(Boolean), ...marks].map(Number);
}

function worstFirst(a, b) {
  const other = howBad(b);
  return howBad(a).map((mark, n) => other[n] - mark).find(Boolean) ?? 0;
}

export async function statusView({ prefix }, screen) {
  const canMatch = !prefix || isName(prefix);
  const status = await screen.get("status", { prefix: canMatch && prefix });
  const items = canMatch ? status.destinations.toSorted(worstFirst) : [];
  const all = counted(status.destination_count, "destination");
  const part = status.destinations_capped ? `${items.length} of ${all}. Filter to find any other` : `${items.length} of ${all}`;
  return [
    summary(status, prefix),
    section(bar(filter(prefix), quiet(`Version ${status.version}`), switchForAll(status.paused))),
    status.destination_count
      ? listing(`Worst first: ${part}`, { items }, destinationColumns(status))
      : section("There are no destinations yet. Create one with: duework destinations put NAME --webhook-url URL"),
  ];
}
