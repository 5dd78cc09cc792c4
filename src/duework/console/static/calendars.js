import { pathOf } from "./api.js";
import { badge, listing, nameLink, section, stacked } from "./parts.js";
import { timeAlsoIn } from "./times.js";

export const calendarColumns = {
  Calendar: (calendar) => nameLink("calendar", calendar.name),
  Now: (calendar) => badge(calendar.is_open ? "open" : "closed"),
  Opens: (calendar) => (calendar.is_open ? "–" : timeAlsoIn(calendar.next_open_at, calendar.timezone)),
  Hours: ({ hours }) => (hours ? stacked(hours.map((each) => `${each.days} ${each.from} to ${each.to}`)) : "All day"),
  Zone: (calendar) => calendar.timezone,
  Holidays: (calendar) => calendar.holidays ?? "–",
};

export const calendarsView = async (route, screen) => [listing("Calendars", await screen.list("calendars"), calendarColumns)];

export async function calendarView({ name }, screen) {
  const calendar = await screen.find(pathOf("calendars", name));
  if (!calendar) return [section(`There is no calendar “${name}”. What names a deleted one goes on using its last form.`)];
  return [
    listing("Calendar", { items: [calendar] }, calendarColumns),
    listing("Closed days in the coming year", { items: calendar.closed_days }, { Day: (day) => day.date, Why: (day) => day.name }),
  ];
}
