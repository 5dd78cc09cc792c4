import { pathOf } from "./api.js";
import { destinationActions } from "./destination-actions.js";
import { historySections } from "./history.js";
import { lookUpOptOut } from "./opt-outs.js";
import { facts, figure, heading, link, listing, nameLink, notFound, number, quiet, section, windowOf } from "./parts.js";
import { span, time } from "./times.js";
import { isDraining, stateOf } from "./troubles.js";

function count(each, what, className, filters) {
  const text = number(each[what]) + (each[`${what}_capped`] ? "+" : "");
  const node = link(text, { view: "reminders", destination: each.name, ...filters });
  return each[what] > 0 && Object.assign(node, { className: `figure ${className}`, ariaLabel: `${text} ${what} ${each.name}` });
}

function lastHour(each) {
  const counts = ["throttled", "rejected", "unanswered"].map((word) => [each[`${word}_last_hour`], word]).filter(([n]) => n);
  return counts.length > 0 && [counts.map(([n, word]) => `${number(n)}\u00a0${word}`).join(", "), quiet(each.last_trouble)];
}

const drain = (each, status) => quiet(isDraining(each, status) ? figure(`≥ ${span(each.drain_seconds)} to drain`) : figure("not draining", "warn"));

export const destinationColumns = (status) => ({
  Destination: (each) => [nameLink("destination", each.name), quiet(`${each.channel}, ${each.rate_per_second}/s`, !each.pages && ", pages nobody")],
  State: (each) => stateOf(each, status),
  "Oldest due": ({ oldest_due_age_seconds: age, troubles }) => age > 0 && figure(span(age), troubles.includes("late") ? "bad" : ""),
  Backlog: (each) => each.backlog > 0 && [count(each, "backlog", "", { state: "open", due: true }), drain(each, status)],
  Failed: (each) => count(each, "failed", "bad", { state: "failed" }),
  Unknown: (each) => count(each, "unknown", "warn", { state: "unknown" }),
  "Last hour": lastHour,
  Actions: destinationActions,
});

export async function destinationView(route, screen) {
  const { name } = route;
  const destination = await screen.find(pathOf("destinations", name));
  if (!destination) return notFound("There is no destination", name);
  const status = await screen.status({ destination: name });
  const { reports, window } = destination;
  const lists = (to) => link("its reminders", { view: "reminders", destination: to });
  const nextTry = status.destinations[0]?.next_try_at;
  return [
    listing(heading(name), { items: status.destinations }, destinationColumns(status),
      lists(name), link("those that may have been sent", { view: "reminders", destination: name, maybe_sent: true }), lookUpOptOut(name)),
    section(facts({
      "Next try": nextTry && time(nextTry),
      "Sends to": destination.url ?? destination.queue_url,
      Shadow: destination.shadow && `Nothing is sent${destination.shadow_except.length ? `, except to ${destination.shadow_except.join(", ")}` : ""}`,
      Sender: destination.sender,
      "If an outcome is unknown": destination.on_unknown === "hold" ? "It waits for a person" : "It is sent again",
      Reports: reports ? [`${reports.on.join(", ")}: to `, nameLink("destination", reports.destination), ", among ", lists(reports.destination)] : "None",
      Window: windowOf(window),
    })),
    await historySections(route, screen, destination),
  ];
}
