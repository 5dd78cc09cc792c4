// The lookup of an opt-out. A recipient is personal data, so it goes in a body and stays out of the address bar.

import { action } from "./action.js";
import { post } from "./api.js";
import { by } from "./parts.js";

function inWords({ opted_out, at, by: actor, destination, destinations }, asked) {
  const others = destinations.filter((name) => name !== destination).join(", ");
  if (opted_out) return `It opted out of ${destination ?? "every destination"} at ${at}${by(actor)}.`;
  return others ? `It has opted out of ${others} only.` : `It has not opted out${asked ? ` of ${asked}` : ""}.`;
}

export const lookUpOptOut = (destination) => action("Look up", "an opt-out", {
  verb: "Look up",
  field: { label: "Email address or phone number", attributes: { maxLength: 256, autocomplete: "off", pattern: ".*\\S.*" } },
  prepare: async () => ({ detail: "This changes nothing." }),
  async run(recipient) {
    const found = await post("opt-outs/check", { recipient, destination });
    return { tone: found.opted_out || found.destinations.length ? "warn" : "good", text: inWords(found, destination), keepsForm: true };
  },
}, "Look up an opt-out");
