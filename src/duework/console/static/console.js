import { el, notify } from "./parts.js";
import { auditView, holdsView, remindersView, reminderView, rulesView, searchView } from "./records.js";
import { statusView } from "./status.js";

const VIEWS = new Map(Object.entries({
  holds: holdsView, rules: rulesView, audit: auditView, reminders: remindersView, reminder: reminderView, search: searchView,
}));
const main = document.querySelector("main");
const search = document.querySelector("#search");
let latest = 0;

async function draw() {
  const route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const mine = ++latest;
  // Figures that could not be refreshed are taken down: stale green is worse than none.
  const nodes = await (VIEWS.get(route.view) ?? statusView)(route).catch((error) => [
    el("section", { className: "bad", role: "alert" }, `The service could not be read: ${error.message}`),
  ]);
  if (mine !== latest) return;
  const nameOf = (node) => node.ariaLabel ?? node.hash;
  const focused = main.contains(document.activeElement) && nameOf(document.activeElement);
  main.replaceChildren(...nodes);
  if (focused) ([...main.querySelectorAll("a, button")].find((node) => nameOf(node) === focused) ?? main).focus();
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === location.hash ? "page" : null;
}

addEventListener("changed", draw);
addEventListener("hashchange", async () => {
  notify("", "");
  await draw();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  search.q.select();
});
search.onsubmit = (event) => {
  event.preventDefault();
  const hash = "#" + new URLSearchParams({ view: "search", q: search.q.value.trim() });
  if (location.hash === hash) draw();
  location.hash = hash;
};
setInterval(() => location.hash || document.hidden || document.querySelector("dialog").open || draw(), 5000);
draw();
