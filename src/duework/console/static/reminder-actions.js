import { action, done, offersOf, partly, tallied, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { by, counted, number } from "./parts.js";

export const A_REQUEST = 100;
const NOTE = {
  label: "How do you know? The note is kept for good, so put no personal data in it.",
  attributes: { maxLength: 256, pattern: ".*\\S.*", title: "A note is needed." },
};

const standing = ({ why, ended_by, note }) => `${why}${ended_by ? ` It was ended${by(ended_by)}.` : ""}${note ? ` The note: “${note}”.` : ""}`;
const offers = (reminder) => offersOf(reminder, reminder.key, () => get(`reminders/${reminder.id}`), standing);

export const cancel = (reminder) => offers(reminder)("cancel", "Cancel", {
  async run({ id }) {
    const after = await post("reminders/cancel", { id });
    if (after.state !== "cancelled") return partly("An attempt has started, and may still arrive. None will follow it.");
    return after.maybe_sent ? partly("It is cancelled, but an earlier attempt may have arrived.") : done("It is cancelled.");
  },
});

export const retry = (reminder) => offers(reminder)("retry", "Retry", {
  async run({ id, state, fallback_key, attempt_count }) {
    // Only a duplicate that the operator was warned of is allowed.
    await post("reminders/retry", { id, allow_duplicate: state === "unknown" || Boolean(fallback_key), expected_attempt_count: attempt_count });
    return done("It is open again. Its page will show how the attempt goes.");
  },
});

export const resolve = (reminder, state) => offers(reminder)(`resolve_${state}`, `Resolve as ${state}`, {
  field: NOTE,
  async run({ id, attempt_count }, note) {
    const after = await post("reminders/resolve", { id, state, note, expected_attempt_count: attempt_count });
    return after.note === note ? done(`It is resolved as ${state}.`) : unchanged(standing(after));
  },
});

export function retryAll(destination, state) {
  return action("Retry all", `${state} of ${destination}`, {
    async prepare() {
      const status = await get("status", { destination });
      const request = { destination, state, allow_duplicate: state === "unknown", unchanged_since: status.now };
      const effects = new Map();
      let cursor = null;
      do {
        const page = await post("reminders/retry-all", { ...request, dry_run: true, cursor });
        page.items.forEach((key, n) => effects.set(key, page.effects[n]));
        cursor = page.next_cursor;
      } while (cursor);
      if (!effects.size) return unchanged("None of them can be retried together. One whose fallback was made needs a retry of its own, and one that is too late has none.");
      const detail = `${counted(effects.size, "reminder")} will be retried.`;
      return { request, left: [...effects.keys()], total: effects.size, retried: 0, detail, effects: tallied(effects.values()) };
    },
    async run(_, plan) {
      const soFar = () => `Retried ${number(plan.retried)} of ${number(plan.total)}.`;
      while (plan.left.length) {
        // A page whose answer was lost is asked for again: `unchanged_since` leaves out those that it did retry.
        const page = await post("reminders/retry-all", { ...plan.request, keys: plan.left.slice(0, A_REQUEST) }).catch((problem) => {
          plan.wasCutOff ||= problem.leavesDoubt;
          throw new Problem(`${problem.message} ${soFar()} Confirm again for the rest. None will be retried twice.`, problem.status);
        });
        plan.retried += page.items.length;
        plan.left.splice(0, A_REQUEST);
      }
      if (plan.retried === plan.total) return done(soFar());
      return partly(`${soFar()} The others ${plan.wasCutOff ? "were retried by the request that was cut off, or " : ""}have changed since the dialog opened.`);
    },
  });
}
