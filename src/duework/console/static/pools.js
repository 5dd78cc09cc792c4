import { pathOf } from "./api.js";
import { holdColumns } from "./holds.js";
import { badge, choices, facts, heading, lead, listing, nameLink, notFound, number, section } from "./parts.js";
import { time } from "./times.js";

const COUNTS = {
  Available: (pool) => number(pool.available),
  Held: (pool) => number(pool.held),
  Confirmed: (pool) => number(pool.confirmed),
  Capacity: (pool) => number(pool.capacity),
};

const stateOf = ({ available }) => available <= 0 && (available < 0 ? "overbooked" : "sold out");

export const poolColumns = { Pool: (pool) => [nameLink("pool", pool.name), " ", stateOf(pool) && badge(stateOf(pool))], ...COUNTS };

export const poolsView = async (route, screen) => [listing(heading("Pools"), await screen.list("pools"), poolColumns)];

export async function poolView(route, screen) {
  const { name } = route;
  const pool = await screen.find(pathOf("pools", name));
  if (!pool) return notFound("There is no pool", name);
  const quantity = (hold) => hold.items.find((item) => item.pool === name).quantity;
  // No index has holds by pool, so the search stops once the pool's own count is accounted for.
  const holders = (state) => screen.list("reservations", { pool: name, state }, {
    isAll: (holds) => holds.reduce((sum, hold) => sum + quantity(hold), 0) >= pool[state],
  });
  const held = await holders("held");
  const showsBookings = (route.state ?? (pool.held || !pool.confirmed ? "held" : "confirmed")) === "confirmed";
  if (showsBookings) screen.costly();
  const [first] = held.items;
  const together = held.items.filter((hold) => hold.expires_at === first.expires_at);
  const back = `${held.more && together.length === held.items.length ? "at least " : ""}${number(together.reduce((sum, hold) => sum + quantity(hold), 0))}`;
  const { Hold, Subject, Actions, "Ends or ended": end } = holdColumns;
  const columns = { Hold, Quantity: (hold) => number(quantity(hold)), [showsBookings ? "Confirmed" : "Comes back"]: end, Subject, Actions };
  const tabs = choices({ ...route, state: showsBookings ? "confirmed" : "held" }, "state", ["held", "confirmed"]);
  return [
    section(heading(name, stateOf(pool)),
      pool.available < 0 && lead(`It has ${number(-pool.available)} more held or confirmed than its capacity.`),
      first && lead(`Next, ${back} will come back at `, time(first.expires_at), `, unless ${together.length > 1 ? "those holds are" : "that hold is"} confirmed or extended.`),
      pool.available <= 0 && !pool.held && pool.confirmed > 0 && lead("All of it is confirmed, so it comes back only if a booking is released."),
      facts(Object.fromEntries(Object.entries(COUNTS).map(([label, cell]) => [label, cell(pool)])))),
    showsBookings
      ? listing("Who has booked it, in no order", await holders("confirmed"), columns, tabs)
      : listing("Who holds it, soonest back first", held, columns, tabs),
  ];
}
