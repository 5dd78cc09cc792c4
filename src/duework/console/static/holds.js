import { action, done, unchanged } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, by, choices, content, facts, heading, keyLink, listing, nameLink, number, section, stacked } from "./parts.js";
import { time } from "./times.js";

function cancel({ id, state, items, notify_on }) {
  const notice = notify_on.includes("cancelled") ? "Its caller is sent a notice." : "No notice is sent, so its caller is not told.";
  return state === "held" && action("Cancel", `hold ${id}`, {
    detail: `${items.length ? "Its stock goes back to its pools. " : ""}${notice}`,
    async run() {
      const before = await get(`reservations/${id}`);
      if (before.state !== "held") return unchanged(`It was ${before.state} already${by(before.ended_by)}.`);
      await post(`reservations/${id}/cancel`);
      return done("It is cancelled.");
    },
  });
}

const stock = (hold) => stacked(hold.items.map(({ pool, quantity }) => [`${number(quantity)} × `, nameLink("pool", pool)]));

export const holdColumns = {
  Hold: (hold) => nameLink("hold", hold.id),
  State: (hold) => badge(hold.state),
  "Ends or ended": (hold) => time(hold.ended_at ?? hold.expires_at),
  Items: stock,
  Subject: (hold) => nameLink("subject", hold.subject),
  "": cancel,
};

export async function holdsView(route, screen) {
  const { state = "held" } = route;
  if (state !== "held") screen.costly();
  const title = `Holds, ${state === "held" ? "soonest first" : "in no order"}`;
  const found = await screen.list("reservations", { state });
  return [listing(title, found, holdColumns, choices(route, "state", ["held", "confirmed", "released", "cancelled", "expired"]))];
}

export async function holdView({ name }, screen) {
  const hold = await screen.find(pathOf("reservations", name));
  if (!hold) return [section(`There is no hold “${name}”.`)];
  return [
    section(bar(heading(name, hold.state), cancel(hold)), facts({
      Created: time(hold.created_at),
      "Held until": time(hold.expires_at),
      Ended: hold.ended_at && [time(hold.ended_at), by(hold.ended_by)],
      Items: hold.items.length ? stock(hold) : null,
      Subject: hold.subject && nameLink("subject", hold.subject),
      Reminders: hold.reminders.length ? stacked(hold.reminders.map(keyLink)) : null,
    })),
    content(hold),
  ];
}

export const poolColumns = {
  Pool: (pool) => [nameLink("pool", pool.name), " ", !pool.available && badge("sold out")],
  Available: (pool) => number(pool.available),
  Held: (pool) => number(pool.held),
  Confirmed: (pool) => number(pool.confirmed),
  Capacity: (pool) => number(pool.capacity),
};

export const poolsView = async (route, screen) => [listing("Pools", await screen.list("pools"), poolColumns)];

export async function poolView({ name }, screen) {
  const pool = await screen.find(pathOf("pools", name));
  return [pool ? listing("Pool", { items: [pool] }, poolColumns) : section(`There is no pool “${name}”.`)];
}
