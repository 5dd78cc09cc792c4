import { auditView } from "./audit.js";
import { calendarsView, calendarView } from "./calendars.js";
import { destinationView } from "./destinations.js";
import { holdsView, holdView } from "./holds.js";
import { hashOf } from "./parts.js";
import { poolsView, poolView } from "./pools.js";
import { remindersView, reminderView } from "./reminders.js";
import { rulesView, ruleView } from "./rules.js";
import { Screen } from "./screen.js";
import { searchView } from "./search.js";
import { statusView } from "./status.js";
import { subjectView } from "./subjects.js";
import { timersView, timerView } from "./timers.js";

const VIEWS = new Map(Object.entries({
  audit: auditView, destination: destinationView, search: searchView, subject: subjectView,
  calendars: calendarsView, calendar: calendarView,
  holds: holdsView, hold: holdView,
  pools: poolsView, pool: poolView,
  reminders: remindersView, reminder: reminderView,
  rules: rulesView, rule: ruleView,
  timers: timersView, timer: timerView,
}));
const search = document.querySelector("#search");
const utc = document.querySelector("#utc");
// Where the operator was in each entry of the browser's history. The browser would scroll before the list is read.
const places = new Map();
history.scrollRestoration = "manual";
let screen;

function open() {
  const route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  screen?.close();
  if (!places.has(history.state)) {
    history.replaceState(Math.random(), "");
    places.set(history.state, { depths: new Map() });
  }
  screen = new Screen(VIEWS.get(route.view) ?? statusView, route, places.get(history.state));
  screen.reload();
  const own = route.view ? hashOf({ view: route.view }) : "";
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === own ? "page" : null;
}

addEventListener("changed", () => screen.reload());
addEventListener("hashchange", () => {
  document.querySelector("dialog").close();
  open();
  document.querySelector("main").focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  search.q.select();
});
search.onsubmit = (event) => {
  event.preventDefault();
  const hash = hashOf({ view: "search", q: search.q.value });
  if (location.hash === hash) screen.reload();
  location.hash = hash;
};
utc.checked = Boolean(localStorage.utc);
utc.onchange = () => {
  localStorage.utc = utc.checked ? "yes" : "";
  screen.reload();
};
document.onvisibilitychange = () => screen.tick();
setInterval(() => screen.tick(), 500);
open();
