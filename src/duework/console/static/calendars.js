import { pathOf } from "./api.js";
import { badge, counted, facts, el, heading, listing, nameLink, notFound, number, quiet, section, stacked } from "./parts.js";
import { dayAndTime, dayOf, time, timeAlsoIn } from "./times.js";

const stateOf = (calendar) => (calendar.is_open ? "open" : "closed");

const TERMS = {
  Opens: (calendar) => !calendar.is_open && timeAlsoIn(calendar.next_open_at, calendar.timezone, dayAndTime),
  Hours: ({ hours, special_hours }) => [
    hours ? stacked(hours.map((each) => `${each.days} ${each.from} to ${each.to}`)) : "All day",
    special_hours.length > 0 && quiet(`Special hours on ${counted(new Set(special_hours.map((each) => each.date)).size, "day")}`),
  ],
  Zone: (calendar) => calendar.timezone,
  Holidays: (calendar) => calendar.holidays && `${calendar.holidays} (${calendar.holiday_categories.join(", ")})`,
};

export const editUnderWay = ({ calendar, edited_at, moved_count }) => el("p", { className: "warn" },
  "The edit of ", nameLink("calendar", calendar), " at ", time(edited_at), ` is still being applied. Timers and reminders moved so far: ${number(moved_count)}.`);

export const calendarColumns = { Calendar: (calendar) => nameLink("calendar", calendar.name), Now: (calendar) => badge(stateOf(calendar)), ...TERMS };

export const calendarsView = async (route, screen) => [listing(heading("Calendars"), await screen.list("calendars"), calendarColumns)];

export async function calendarView({ name }, screen) {
  const calendar = await screen.find(pathOf("calendars", name));
  if (!calendar) return notFound("There is no calendar", name, "What names a deleted one goes on using its last form.");
  const edits = (await screen.status()).calendar_edits.filter((edit) => edit.calendar === name);
  const Day = ({ date }) => dayOf(date);
  return [
    section(heading(name, stateOf(calendar)), edits.map(editUnderWay), facts({
      ...Object.fromEntries(Object.entries(TERMS).map(([label, cell]) => [label, cell(calendar)])),
      "Also open on": calendar.open.map(dayOf).join(", "),
    })),
    calendar.special_hours.length > 0 && listing("Special hours", { items: calendar.special_hours }, { Day, Hours: ({ from, to }) => `${from} to ${to}` }),
    listing("Closed days in the coming year", { items: calendar.closed_days }, { Day, Why: (day) => day.name }),
  ];
}
