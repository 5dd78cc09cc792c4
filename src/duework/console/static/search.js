import { isName } from "./api.js";
import { calendarColumns } from "./calendars.js";
import { el, heading, listing, nameLink, notFound, section } from "./parts.js";
import { poolColumns } from "./pools.js";
import { FAMILIES, subjectSections } from "./subjects.js";

const NAMED = {
  ...FAMILIES,
  pools: { title: "Pools", columns: poolColumns },
  calendars: { title: "Calendars", columns: calendarColumns },
  destinations: { title: "Destinations", columns: { Destination: ({ name }) => nameLink("destination", name) } },
};

/** The limit is in code points, as the API counts. An input's `maxlength` would count an emoji twice. */
const canBeKey = (text) => /^[^\p{Cc}\u2028\u2029]{1,256}$/u.test(text);

async function matches(text, screen) {
  const { items } = await screen.get("reminders", { key: text });
  const sections = items.length ? [listing("Reminder with this key", { items }, FAMILIES.reminders.columns)] : [];
  for (const [family, { title, columns }] of isName(text) ? Object.entries(NAMED) : []) {
    sections.push(...(await screen.unlessMissed(family, async () => {
      const item = await screen.find(`${family}/${text}`);
      return item ? [listing(`${title.slice(0, -1)} with this name`, { items: [item] }, columns)] : [];
    })));
  }
  const ofSubject = await screen.unlessMissed(`subject ${text}`, () => subjectSections(text, screen, "h2"));
  if (ofSubject.length && !items.length) screen.costly();
  return [...sections, ...ofSubject];
}

export async function searchView({ q }, screen) {
  if (!q?.trim()) return [section(heading("Search"), "Type a key, an id, a name or a subject.")];
  // A space at either end may be part of a key, or may have come along with a paste.
  const sections = [];
  for (const text of [...new Set([q, q.trim()])].filter(canBeKey)) sections.push(...(await matches(text, screen)));
  if (!sections.length) return notFound("Nothing in the table has the key, id or subject", q, "To search the archive too, run: duework why KEY");
  return [el("h1", {}, "Results for “", el("bdi", {}, q), "”"), ...sections];
}
