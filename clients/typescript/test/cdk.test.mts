// tests/deploy/test_cdk.py runs this against the packed client, and gives it the unpacked package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CfnParameter, type CfnStack, Fn, Stack } from "aws-cdk-lib";
import { AccountRootPrincipal, type CfnRole, Role } from "aws-cdk-lib/aws-iam";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { Duework } from "duework/cdk";

const packagePath = process.argv[2]!;
const stack = new Stack();
const workers = new CfnParameter(stack, "Workers", { type: "Number" }).valueAsNumber;
const duework = new Duework(new Construct(stack, "Anywhere"), "due-work", {
  packagePath,
  parameters: { LogDays: 14, SmsEnabled: false, AlarmEmail: undefined, Workers: workers },
});
const output = (name: string) => ({ "Fn::GetAtt": ["duework", `Outputs.${name}`] });

test("the nested stack's id does not depend on where the construct is", () => {
  assert.deepEqual(stack.resolve(duework.stackArn), { Ref: "duework" });
});

test("parameters are passed as text, and one that is undefined keeps its default", () => {
  const nested = duework.node.findAll().find((each) => each.node.id === "Stack.NestedStackResource") as CfnStack;
  assert.deepEqual(stack.resolve(nested.parameters), { LogDays: "14", SmsEnabled: "false", Workers: { Ref: "Workers" } });
});

test("a token's pattern admits a change set's placeholder, and still refuses a bad value", () => {
  const app = new Stack();
  const arn = "arn:aws:sqs:us-east-1:123456789012:jobs";
  const parameters = { QueueArns: `${arn},${new Queue(app, "Own").queueArn}`, PrivateRanges: Fn.importValue("ranges") };
  const tokens = new Duework(app, "Tokens", { packagePath, parameters });
  const nested = tokens.node.findAll().find((each) => each.node.id === "Stack.NestedStackResource") as CfnStack;
  assert.deepEqual(app.resolve(nested.parameters), app.resolve(parameters));
  const admits = (construct: Duework, name: string, value: string) => {
    const parameter = construct.node.findAll().find((each) => each.node.id === name) as CfnParameter;
    return new RegExp(`^(?:${parameter.allowedPattern})$`).test(value);
  };
  const placeholder = "{{IntrinsicFunction:Shop/Own/Fn::GetAtt}}";
  for (const [name, good] of [["QueueArns", arn], ["PrivateRanges", "10.0.0.0/8"]] as const) {
    assert.deepEqual([good, placeholder, `${good},${placeholder}`, "*"].map((value) => admits(tokens, name, value)), [true, true, true, false]);
    assert.equal(admits(duework, name, placeholder), false);
  }
});

for (const [grant, policy] of [["grantProduce", "Producer"], ["grantView", "Viewer"], ["grantOperate", "Operator"]] as const) {
  test(`${grant} attaches its policy to each role once`, () => {
    for (const name of ["First", "Second"]) {
      const role = new Role(stack, name + policy, { assumedBy: new AccountRootPrincipal() });
      duework[grant](role);
      duework[grant](role);
      assert.deepEqual(stack.resolve((role.node.defaultChild as CfnRole).managedPolicyArns), [output(`${policy}PolicyArn`)]);
    }
  });
}

test("a grant that would do nothing is refused", () => {
  const arn = "arn:aws:iam::123456789012:role/theirs";
  const grantees = [Role.fromRoleArn(stack, "Theirs", arn), Role.fromRoleArn(stack, "Fixed", arn, { mutable: false }), new AccountRootPrincipal()];
  const own = new Role(stack, "Own", { assumedBy: new AccountRootPrincipal() });
  for (const grantee of [...grantees, own.withoutPolicyUpdates()]) assert.throws(() => duework.grantView(grantee), /Attach the output ViewerPolicyArn/);
});

test("a folder that is not the package is refused", () => {
  assert.throws(() => new Duework(stack, "Lost", { packagePath: "." }), /There is no .*core.zip. packagePath must be/);
});

test("a parameter that the package does not have is refused", () => {
  // @ts-expect-error It is misspelt.
  assert.throws(() => new Duework(stack, "Misspelt", { packagePath, parameters: { LogDay: 14 } }), /LogDay/);
});
