import { action, actions, done, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { historySections } from "./history.js";
import { badge, facts, figure, heading, link, listing, nameLink, number, quiet, section } from "./parts.js";
import { span, time } from "./times.js";

const PAUSING = "Sends stop within 5 seconds. Holds still expire, and the age still grows.";

export function switchForAll(isPaused) {
  if (!isPaused) {
    return action("Pause", "all destinations", {
      detail: `${PAUSING} Resuming them all later also lifts each one's own pause.`,
      async run() {
        if ((await get("status")).paused) return unchanged("They were all paused already.");
        await post("pause");
        return done("Every destination is paused.");
      },
    }, "Pause all");
  }
  return action("Resume", "all destinations", {
    async prepare() {
      const status = await get("status");
      const own = status.destinations.filter((each) => each.has_own_pause).map((each) => each.name);
      if (status.destinations_capped) own.push("any that the status does not list");
      const warning = own.length ? ` This also lifts the own pause of ${own.join(", ")}.` : "";
      return { detail: `Each backlog goes out at its rate.${warning}` };
    },
    async run() {
      if (!(await get("status")).paused) return unchanged("Someone has resumed them already.");
      await post("resume");
      return done("Every destination is resumed.");
    },
  }, "Resume all");
}

function switchFor({ name, paused }) {
  const [label, verb, state] = paused ? ["Resume", "resume", "resumed"] : ["Pause", "pause", "paused"];
  return action(label, name, {
    detail: paused ? "Its backlog goes out at its rate. Any throttle is forgotten, and so is its health." : PAUSING,
    async run() {
      if ((await get(`destinations/${name}`)).paused !== paused) return unchanged(`${name} was ${state} already.`);
      await post(verb, { destination: name });
      return done(`${name} is ${state}.`);
    },
  });
}

function setRate({ name, rate_per_second }) {
  return action("Set rate", `of ${name}`, {
    detail: "It takes effect at once.",
    field: { label: "Attempts a second", attributes: { type: "number", min: 1, max: 5000, value: rate_per_second } },
    async run(text) {
      const rate = Number(text);
      if ((await get(`destinations/${name}`)).rate_per_second === rate) return unchanged(`Its rate was ${rate} already.`);
      await post("rate", { destination: name, rate_per_second: rate });
      return done(`The rate of ${name} is ${rate} a second.`);
    },
  });
}

function count(each, what, className, filters) {
  if (!each[what]) return figure("0", "quiet");
  const text = number(each[what]) + (each[`${what}_capped`] ? "+" : "");
  const node = link(text, { view: "reminders", destination: each.name, ...filters });
  return Object.assign(node, { className: `figure ${className}`, ariaLabel: `${text} ${what} ${each.name}` });
}

function state(each, status) {
  const flags = [each.paused && "paused", each.throttled_until && "throttled", each.health !== "healthy" && each.health].filter(Boolean);
  return [
    (flags.length ? flags : ["on"]).map(badge),
    status.paused && quiet(each.has_own_pause ? "with all, and by itself" : "with all"),
    !each.pages && quiet("pages nobody"),
  ];
}

function lastHour(each) {
  const counts = ["throttled", "rejected", "unanswered"].map((word) => [each[`${word}_last_hour`], word]).filter(([n]) => n);
  const cause = each.last_answer ?? each.last_trouble;
  return [counts.length ? figure(counts.map(([n, word]) => `${number(n)} ${word}`).join(", "), "warn") : figure("–", "quiet"), cause && quiet(cause)];
}

function drain(each) {
  if (!each.backlog) return figure("–", "quiet");
  return figure(each.paused || each.health === "failing" ? "not draining" : `≥ ${span(each.drain_seconds)}`);
}

export const destinationColumns = (status) => ({
  Destination: (each) => [nameLink("destination", each.name), quiet(each.channel)],
  State: (each) => state(each, status),
  "Oldest due": ({ oldest_due_age_seconds: age }) => figure(span(age), age > status.allowed_lateness_seconds ? "bad" : "quiet"),
  Backlog: (each) => count(each, "backlog", "", { state: "open", due: true }),
  Rate: (each) => figure(`${each.rate_per_second}/s`),
  "Time to drain": drain,
  "Trouble, last hour": lastHour,
  Failed: (each) => count(each, "failed", "bad", { state: "failed" }),
  Unknown: (each) => count(each, "unknown", "warn", { state: "unknown" }),
  // While all are paused, one alone cannot be resumed, and a pause of its own would be lifted with theirs.
  "": (each) => actions(!status.paused && switchFor(each), setRate(each)),
});

export async function destinationView(route, screen) {
  const { name } = route;
  const destination = await screen.find(pathOf("destinations", name));
  if (!destination) return [section(`There is no destination “${name}”.`)];
  const status = await screen.get("status", { prefix: name });
  const items = status.destinations.filter((each) => each.name === name);
  const { reports, window } = destination;
  const lists = (to) => link("its reminders", { view: "reminders", destination: to });
  return [
    section(heading(name), facts({
      Channel: destination.channel,
      "Sends to": destination.url ?? destination.queue_url,
      Sender: destination.sender,
      "If an outcome is unknown": destination.on_unknown === "hold" ? "It waits for a person" : "It is sent again",
      Reports: reports ? [`${reports.on.join(", ")}: to `, nameLink("destination", reports.destination), ", among ", lists(reports.destination)] : "None",
      Window: window && nameLink("calendar", window.calendar),
      "Throttled until": items[0]?.throttled_until && time(items[0].throttled_until),
      "Next try": items[0]?.next_try_at && time(items[0].next_try_at),
    })),
    listing("Now", { items }, destinationColumns(status), lists(name)),
    await historySections(route, screen, destination),
  ];
}
