// Run by Vitest on its defaults, in an ES module project: see tests/node/test_projects.py.

import { createRequire } from "node:module";
import * as imported from "duework";
import { Sandbox } from "duework/testing";
import { expect, test } from "vitest";

const required: typeof imported = createRequire(import.meta.url)("duework");

test("an error of either form is an instance of the classes of both", async ({ onTestFinished }) => {
  const sandbox = await Sandbox.start();
  onTestFinished(() => sandbox.close());
  await sandbox.webhook("shop");
  await sandbox.client.createReservation("8472", { destination: "shop" });
  await sandbox.client.cancelReservation("8472");

  expect(required.Conflict).not.toBe(imported.Conflict);
  for (const [thrower, catcher] of [[imported, required], [required, imported]] as const) {
    const error = await new thrower.Client(sandbox.url).confirmReservation("8472").catch((error: unknown) => error);
    const classes = [Error, catcher.DueworkError, catcher.Conflict, catcher.NotFound];
    expect(classes.map((Class) => error instanceof Class)).toEqual([true, true, true, false]);
    expect(() => thrower.verifyWebhook("{}", {}, `whsec_${"A".repeat(32)}`)).toThrow(catcher.WebhookVerificationError);
  }
}, 120_000);

test("a caller's own subclass matches only its own instances", () => {
  class Own extends imported.Conflict {}
  const problem = { status: 409, code: "own", detail: "" };
  const values: unknown[] = [new Own(problem), new imported.Conflict(problem), null, "Conflict"];
  expect(values.map((value) => value instanceof Own)).toEqual([true, false, false, false]);
  expect(values.map((value) => value instanceof required.Conflict)).toEqual([true, true, false, false]);
});
