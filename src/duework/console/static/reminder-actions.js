import { action, done, offersOf, partly, unchanged } from "./action.js";
import { get, post, Problem } from "./api.js";
import { by, counted, number } from "./parts.js";
import { obstacle } from "./troubles.js";

const A_REQUEST = 100;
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
      const keys = new Set();
      let cursor = null;
      do {
        const page = await post("reminders/retry-all", { ...request, dry_run: true, cursor });
        page.items.forEach((key) => keys.add(key));
        cursor = page.next_cursor;
      } while (cursor);
      if (!keys.size) return unchanged("None of them can be retried together. One whose fallback was made needs a retry of its own, and one that is too late has none.");
      const warning = state === "unknown" ? " Each may already have arrived." : "";
      const detail = `${counted(keys.size, "reminder")} will be retried.${warning}${obstacle(status)}`;
      return { request, left: [...keys], total: keys.size, retried: 0, inDoubt: 0, detail };
    },
    async run(_, plan) {
      const doubt = () => (plan.inDoubt ? ` ${number(plan.inDoubt)} more may have been.` : "");
      const soFar = () => `Retried ${number(plan.retried)} of ${number(plan.total)}.${doubt()}`;
      while (plan.left.length) {
        const page = await post("reminders/retry-all", { ...plan.request, keys: plan.left.slice(0, A_REQUEST) }).catch((problem) => {
          // Asked again, the server leaves out those that it did retry, and they would be counted as not retried.
          if (problem.leavesDoubt) plan.inDoubt += plan.left.splice(0, A_REQUEST).length;
          throw new Problem(`${problem.message} ${soFar()}${plan.left.length ? " Confirm again for the rest." : ""}`, problem.status);
        });
        plan.retried += page.items.length;
        plan.left.splice(0, A_REQUEST);
      }
      if (plan.retried === plan.total) return done(soFar());
      return partly(plan.retried + plan.inDoubt === plan.total ? soFar() : `${soFar()} The others have changed since the dialog opened.`);
    },
  });
}
