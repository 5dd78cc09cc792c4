import { actions, done, offersOf } from "./action.js";
import { get, pathOf, post } from "./api.js";
import { badge, bar, by, choices, content, facts, heading, keyLink, listing, nameLink, notFound, number, section, stacked } from "./parts.js";
import { time } from "./times.js";

function holdActions(hold) {
  const path = `reservations/${hold.id}`;
  const offer = offersOf(hold, `hold ${hold.id}`, () => get(path), ({ state, ended_by }) => `It is ${state}${by(ended_by)}.`);
  const end = (verb, label) => offer(verb, label, {
    async rehearse() {
      const { state, effects } = await post(`${path}/${verb}`, { dry_run: true });
      return { detail: `It would be ${state}.`, effects };
    },
    run: () => post(`${path}/${verb}`).then(({ state }) => done(`It is ${state}.`)),
  });
  return actions(end("cancel", "Cancel"), end("release", "Release"));
}

const stock = ({ items }) => items.length > 0 && stacked(items.map(({ pool, quantity }) => [`${number(quantity)} × `, nameLink("pool", pool)]));

export const holdColumns = {
  Hold: (hold) => nameLink("hold", hold.id),
  State: (hold) => badge(hold.state),
  "Ends or ended": (hold) => time(hold.ended_at ?? hold.expires_at),
  Items: stock,
  Subject: (hold) => nameLink("subject", hold.subject),
  Actions: holdActions,
};

export async function holdsView(route, screen) {
  const { state = "held" } = route;
  if (state !== "held") screen.costly();
  const title = heading(`Holds, ${state === "held" ? "soonest first" : "in no order"}`);
  const found = await screen.list("reservations", { state });
  return [listing(title, found, holdColumns, choices(route, "state", ["held", "confirmed", "released", "cancelled", "expired"]))];
}

export async function holdView({ name }, screen) {
  const hold = await screen.find(pathOf("reservations", name));
  if (!hold) return notFound("There is no hold", name);
  return [
    section(bar(heading(name, hold.state), holdActions(hold)), facts({
      Created: time(hold.created_at),
      [hold.ended_at ? "Was to expire" : "Held until"]: time(hold.expires_at),
      Ended: hold.ended_at && [time(hold.ended_at), by(hold.ended_by)],
      Items: stock(hold),
      Subject: nameLink("subject", hold.subject),
      Reminders: hold.reminders.length > 0 && stacked(hold.reminders.map(keyLink)),
    })),
    content(hold),
  ];
}
