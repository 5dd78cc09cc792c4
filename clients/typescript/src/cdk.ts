// The package that `make package` builds, as a nested stack of a CDK app. Its template is included as it is.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type CfnStack, NestedStack, Token } from "aws-cdk-lib";
import { EventBus, type IEventBus } from "aws-cdk-lib/aws-events";
import { Group, type IGrantable, type IManagedPolicy, ManagedPolicy, Role, User } from "aws-cdk-lib/aws-iam";
import { Asset } from "aws-cdk-lib/aws-s3-assets";
import { CfnFunction, CfnLayerVersion } from "aws-cdk-lib/aws-sam";
import { type ITopic, Topic } from "aws-cdk-lib/aws-sns";
import { CfnInclude } from "aws-cdk-lib/cloudformation-include";
import { Construct } from "constructs";
import type { DueworkOutput, DueworkParameters } from "./template.js";

export type { DueworkOutput, DueworkParameters };

export interface DueworkProps {
  /** The folder into which the archive from `make package` unpacks. It holds template.yaml and the built code. */
  readonly packagePath: string;
  readonly parameters?: DueworkParameters;
}

export class Duework extends Construct {
  /** Give this to callers. */
  readonly apiUrl: string;
  /** The bus to which `eventbridge` destinations send. */
  readonly eventBus: IEventBus;
  /** Subscribe your pager to this. */
  readonly alarmTopic: ITopic;
  /** Give this to the CLI as `--stack`. */
  readonly stackArn: string;
  readonly #stack: CfnStack;

  /** `id` becomes the nested stack's logical id. Under another id it is a new stack, with an empty table. */
  constructor(scope: Construct, id: string, { packagePath, parameters = {} }: DueworkProps) {
    super(scope, id);
    const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
    const nested = new NestedStack(this, "Stack", { parameters: Object.fromEntries(given.map(([name, value]) => [name, String(value)])) });
    const template = include(nested, packagePath);
    for (const [name, value] of given) {
      const parameter = template.getParameter(name); // throws for one that the package does not have
      // A nested change set gets a placeholder such as {{IntrinsicFunction:...}} for a value that is not known yet. The real one is still checked.
      if (parameter.allowedPattern && Token.isUnresolved(value)) parameter.allowedPattern += "|.*[{][{].+[}][}].*";
    }

    this.#stack = nested.nestedStackResource as CfnStack;
    // CDK's own id follows the construct's path, so moving the construct would replace the stack. It is also long, and every resource's name holds it.
    this.#stack.overrideLogicalId(id.replace(/[^A-Za-z0-9]/g, ""));
    this.stackArn = this.#stack.ref;
    this.apiUrl = this.output("ApiUrl");
    this.eventBus = EventBus.fromEventBusName(this, "EventBus", this.output("EventBusName"));
    this.alarmTopic = Topic.fromTopicArn(this, "AlarmTopic", this.output("AlarmTopicArn"));
  }

  output(name: DueworkOutput): string {
    return this.#stack.getAtt(`Outputs.${name}`).toString();
  }

  /** Allows it to create, read and cancel reminders, timers, reservations and rules. */
  grantProduce(grantee: IGrantable): void {
    this.#attach("ProducerPolicyArn", grantee);
  }

  /** Allows it every GET, which shows content and webhook URLs too. */
  grantView(grantee: IGrantable): void {
    this.#attach("ViewerPolicyArn", grantee);
  }

  /** Allows it every route. */
  grantOperate(grantee: IGrantable): void {
    this.#attach("OperatorPolicyArn", grantee);
  }

  #attach(policy: DueworkOutput, { grantPrincipal }: IGrantable): void {
    // CDK would drop the policy of an imported role without an error.
    if (!(grantPrincipal instanceof Role || grantPrincipal instanceof User || grantPrincipal instanceof Group)) {
      throw new Error(`${grantPrincipal} is not a role, user or group that this app creates and may change. Attach the output ${policy} to it where it is defined.`);
    }
    const imported = this.node.tryFindChild(policy) as IManagedPolicy | undefined;
    grantPrincipal.addManagedPolicy(imported ?? ManagedPolicy.fromManagedPolicyArn(this, policy, this.output(policy)));
  }
}

/** Includes the package's template, and points its functions and its layer at their archives, which CDK uploads. */
function include(stack: NestedStack, packagePath: string): CfnInclude {
  const file = (name: string) => {
    const path = resolve(packagePath, name);
    if (existsSync(path)) return path;
    throw new Error(`There is no ${path}. packagePath must be the folder into which the archive from duework's \`make package\` unpacks.`);
  };
  const upload = (name: string) => {
    const asset = new Asset(stack, name, { path: file(name) });
    return { bucket: asset.s3BucketName, key: asset.s3ObjectKey };
  };
  const code = upload("core.zip"); // first, since a checkout of duework has a template.yaml too
  const template = new CfnInclude(stack, "Template", { templateFile: file("template.yaml") });
  for (const resource of template.node.children) {
    if (resource instanceof CfnFunction) resource.codeUri = upload(resource.codeUri as string);
    if (resource instanceof CfnLayerVersion) resource.contentUri = code;
  }
  return template;
}
