import { get, post, postAll } from "./api.js";
import { action, actions, badge, el, figure, keyLink, link, span, table, time } from "./parts.js";

const NO_PASS_SECONDS = 180;

function pauseOrResume(paused, destination) {
  const target = destination ?? "destinations";
  const all = destination ? "" : " all";
  return paused
    ? action("Resume" + all, target, () => post("resume", { destination }), { detail: "Its backlog goes out at its rate." })
    : action("Pause" + all, target, () => post("pause", { destination }), {
        detail: "Sends stop within 5 seconds. Holds still expire, and the age still grows.",
      });
}

function count(each, state, className) {
  const text = each[state].toLocaleString("en") + (each[`${state}_capped`] ? "+" : "");
  if (!each[state]) return figure("0", "quiet");
  const route = { view: "reminders", destination: each.name, state: state === "backlog" ? "open" : state };
  return Object.assign(link(text, route), { className: `figure ${className}`, ariaLabel: `${text} ${state} ${each.name}` });
}

function destinationRow(each, allowed) {
  const flags = [each.paused && "paused", each.throttled_until && "throttled", each.health !== "healthy" && each.health].filter(Boolean);
  const attributes = { type: "number", min: 1, max: 5000, value: each.rate_per_second };
  const setRate = (rate) => post("rate", { destination: each.name, rate_per_second: Number(rate) });
  const drain = each.paused ? "not draining" : `≥ ${span(each.drain_seconds)}`;
  return [
    [el("strong", {}, each.name), el("div", { className: "quiet" }, each.channel)],
    (flags.length ? flags : ["on"]).map(badge),
    figure(span(each.oldest_due_age_seconds), each.oldest_due_age_seconds > allowed ? "bad" : "quiet"),
    count(each, "backlog", ""),
    figure(`${each.rate_per_second}/s`),
    each.backlog ? figure(drain) : figure("–", "quiet"),
    figure(each.throttled_last_hour, each.throttled_last_hour ? "warn" : "quiet"),
    figure(each.rejected_last_hour, each.rejected_last_hour ? "bad" : "quiet"),
    count(each, "failed", "bad"),
    count(each, "unknown", "warn"),
    actions(
      pauseOrResume(each.paused, each.name),
      action("Set rate", each.name, setRate, { field: { label: "Attempts a second", attributes } }),
    ),
  ];
}

export async function statusView() {
  const status = await get("status");
  const [age, allowed] = [status.oldest_due_age_seconds, status.allowed_lateness_seconds];
  const sincePass = status.last_pass_at && (Date.parse(status.now) - Date.parse(status.last_pass_at)) / 1000;
  const stopped = sincePass === null || sincePass > NO_PASS_SECONDS;
  const worstFirst = status.destinations.toSorted((a, b) => b.oldest_due_age_seconds - a.oldest_due_age_seconds);
  const headings = ["Destination", "State", "Oldest due", "Backlog", "Rate", "Time to drain"];
  return [
    el("section", {},
      el("div", { className: "bar" }, el("h1", {}, "Oldest due age"), el("span", { className: "quiet" }, "As of ", time(status.now))),
      el("div", { className: `age ${age > allowed ? "bad" : "good"}` }, span(age)),
      el("p", { className: "lead" },
        `${age > allowed ? "Late: over" : "On time: within"} the ${span(allowed)} allowed. `,
        status.oldest_due_key && ["The oldest is ", keyLink(status.oldest_due_key), "."]),
      el("meter", { max: allowed, low: allowed / 2, high: allowed - 1, optimum: 0, value: age, ariaLabel: "Share of the allowed lateness" }),
      el("p", { className: stopped ? "bad" : "quiet" },
        sincePass === null ? "No pass has run yet." : `Last pass ${span(Math.max(0, sincePass))} ago.`,
        stopped && " Check the schedule and the reconcile function."),
      status.overdue_reservations + status.overdue_rules > 0 &&
        el("p", { className: "warn" }, `Overdue: ${status.overdue_reservations} holds, ${status.overdue_rules} rules.`),
      status.paused && el("p", { className: "lead warn" }, "Every destination is paused.")),
    el("section", {},
      el("div", { className: "bar" }, el("h2", {}, "Destinations"), pauseOrResume(status.paused)),
      worstFirst.length
        ? table([...headings, "Throttled, 1 h", "Rejected, 1 h", "Failed", "Unknown", ""], worstFirst.map((each) => destinationRow(each, allowed)))
        : el("p", {}, "None yet. Create one with: duework destinations put NAME --webhook-url URL")),
  ];
}

export function retryAll(destination, state) {
  const body = { destination, state, allow_duplicate: state === "unknown" };
  const warning = state === "unknown" ? " Each may already have arrived." : "";
  const detail = async () => `${(await postAll("reminders/retry-all", { ...body, dry_run: true })).length} will be sent again.${warning}`;
  return action("Retry all", `${state} of ${destination}`, () => postAll("reminders/retry-all", body), { detail });
}
