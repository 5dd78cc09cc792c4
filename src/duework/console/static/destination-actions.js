import { action, actions, done, offersOf, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { by } from "./parts.js";

const pauseAll = () => action("Pause", "all destinations", {
  recheck: true,
  async prepare() {
    if ((await get("status")).paused) return unchanged("They were all paused already.");
    return { detail: "Sends stop within 5 seconds. Holds still expire, and the age still grows. Resuming them all later also lifts each one's own pause." };
  },
  run: () => post("pause").then(() => done("Every destination is paused.")),
}, "Pause all");

const resumeAll = () => action("Resume", "all destinations", {
  recheck: true,
  async prepare() {
    const status = await get("status");
    if (!status.paused) return unchanged("Someone has resumed them already.");
    const own = Object.entries(status.own_pauses).map(([name, actor]) => `${name} (paused${by(actor)})`).sort();
    const warning = own.length ? `This also lifts the own pause of ${own.join(", ")}. ` : "";
    return { detail: `${warning}What is due goes at each destination's rate. A reminder that is in backoff keeps the time of its next attempt.` };
  },
  run: () => post("resume").then(() => done("Every destination is resumed.")),
}, "Resume all");

export const switchForAll = (isPaused) => (isPaused ? resumeAll() : pauseAll());

function setRate({ name, rate_per_second }) {
  return action("Set rate", `of ${name}`, {
    prepare: async () => ({ detail: "It takes effect at once." }),
    field: { label: "Attempts a second", attributes: { type: "number", min: 1, max: 5000, value: rate_per_second } },
    async run(text) {
      const rate = Number(text);
      if ((await get(`destinations/${name}`)).rate_per_second === rate) return unchanged(`Its rate was ${rate} already.`);
      await post("rate", { destination: name, rate_per_second: rate });
      return done(`The rate of ${name} is ${rate} a second.`);
    },
  });
}

export function destinationActions(each) {
  const { name } = each;
  async function read() {
    const [own] = (await get("status", { destination: name })).destinations;
    if (!own) throw new Problem(`There is no destination ${name} any more.`, 404);
    return own;
  }
  const offer = offersOf(each, name, read, (own) => `${name} is ${own.paused ? `paused${by(own.paused_by)}` : "running"}.`);
  const turn = (verb, state) => () => post(verb, { destination: name }).then(() => done(`${name} is ${state}.`));
  return actions(
    offer("resume", "Resume", { lead: (own) => own.paused_by && `It was paused${by(own.paused_by)}.`, run: turn("resume", "resumed") }),
    offer("pause", "Pause", { run: turn("pause", "paused") }),
    setRate(each));
}
