import { isName } from "./api.js";
import { editUnderWay } from "./calendars.js";
import { chart } from "./chart.js";
import { switchForAll } from "./destination-actions.js";
import { destinationColumns } from "./destinations.js";
import { lookUpOptOut } from "./opt-outs.js";
import { bar, counted, el, hashOf, keyLink, lead, listing, number, quiet, section } from "./parts.js";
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

/** The age alone can be 0 s while a destination is failing, paused, or waiting for a person. */
function troubleInWords({ destinations, troubled_left_out: leftOut }, prefix) {
  const count = destinations.filter((each) => each.troubles.length).length + leftOut;
  const which = `${counted(count, "destination")}${prefix ? " of those filtered" : ""} ${count === 1 ? "needs" : "need"} attention`;
  return count > 0 && `${which}${leftOut ? `, and the list leaves out ${number(leftOut)} of them. Filter to find those` : ""}.`;
}

const someOf = (names) => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");

function summary(status, prefix) {
  const trouble = troubleInWords(status, prefix);
  const [age, allowed] = [status.oldest_due_age_seconds, status.allowed_lateness_seconds];
  const sincePass = status.last_pass_at && (Date.parse(status.now) - Date.parse(status.last_pass_at)) / 1000;
  const hasStopped = sincePass === null || sincePass > MAX_PASS_AGE_SECONDS;
  const tone = age > allowed || hasStopped || status.losing_work.length ? "bad" : status.paused || status.restoring ? "warn" : trouble ? "" : "good";
  const overdue = [counted(status.overdue_reservations, "hold"), counted(status.overdue_rules, "rule")];
  return el("section", { className: "summary" },
    el("div", {},
      el("h1", {}, "Oldest due age"),
      el("div", { className: `age ${tone}` }, span(age)),
      lead(
        `${age > allowed ? "Late: over" : "Within"} the ${span(allowed)} allowed. `,
        status.oldest_due_key && ["The oldest is ", keyLink(status.oldest_due_key), "."]),
      status.losing_work.length > 0 && el("p", { className: "lead bad" }, `Work is failing at ${someOf(status.losing_work)}.`),
      trouble && el("p", { className: "lead warn trouble" }, trouble),
      el("p", { className: hasStopped ? "bad" : "quiet" },
        sincePass === null ? "No pass has run yet." : `Last pass ${span(Math.max(0, sincePass))} ago.`,
        hasStopped && " Check the schedule and the reconcile function."),
      status.overdue_reservations + status.overdue_rules > 0 && el("p", { className: "warn" }, `Overdue: ${overdue.join(", ")}.`),
      status.calendar_edits.map(editUnderWay),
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

export async function statusView({ prefix }, screen) {
  const canMatch = !prefix || isName(prefix);
  const status = await screen.status({ prefix: canMatch && prefix, worst_first: true });
  const items = canMatch ? status.destinations : [];
  const all = counted(status.destination_count, "destination");
  const part = status.destinations_capped ? `${items.length} of ${all}. Filter to find any other` : `${items.length} of ${all}`;
  const areAllIdle = !prefix && !items.length && !status.troubled_left_out;
  return [
    summary(status, canMatch && prefix),
    bar(filter(prefix), el("div", { className: "actions" }, lookUpOptOut(), switchForAll(status.paused))),
    status.destination_count
      ? areAllIdle
        ? section(el("h2", {}, `All ${all} are idle, and none is in trouble`), "Filter to find one.")
        : listing(`Worst first: ${part}`, { items }, destinationColumns(status))
      : section("There are no destinations yet. Create one with: duework destinations put NAME --webhook-url URL"),
    quiet(`Version ${status.version}`),
  ];
}
