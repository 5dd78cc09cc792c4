// Reads one simulation from each line of stdin, and answers it with one line: {"result"} or {"error"}.
import { createInterface } from "node:readline";

import { runSimulation, runUnsafeSimulation } from "@cloud-copilot/iam-simulate";

// IAM's catalogue lists only topics for sns:Publish, so the evaluator's validation refuses these two.
const isPhoneOrDevice = ({ action, resource }) => action === "sns:Publish" && /^\+|:endpoint\//.test(resource.resource);

async function evaluate(given) {
  const simulation = { serviceControlPolicies: [], resourceControlPolicies: [], ...given };
  if (isPhoneOrDevice(simulation.request)) return { result: runUnsafeSimulation(simulation, {}) };
  const answer = await runSimulation(simulation, {});
  if (answer.resultType === "error") return { error: answer.errors };
  // For a pattern, "Allowed" would mean only that some resource which it matches is allowed.
  if (answer.resultType !== "single") return { error: "the resource is a pattern" };
  const { ignoredContextKeys } = answer.result;
  return ignoredContextKeys.length ? { error: { ignoredContextKeys } } : { result: answer.overallResult };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await evaluate(JSON.parse(line))));
}
