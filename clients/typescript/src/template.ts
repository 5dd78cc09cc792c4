// Made from template.yaml by `make typescript`. Do not edit it.
export interface DueworkParameters {
  /** An address to subscribe to the alarm topic. Leave it empty to subscribe your pager yourself. */
  readonly AlarmEmail?: string;
  /** Gives the stack the right to send email through SES. @default false */
  readonly EmailEnabled?: boolean;
  /** An SES configuration set of your own to send with. Leave it empty to have the stack make one. */
  readonly EmailConfigurationSet?: string;
  /** Gives the stack the right to send SMS through AWS End User Messaging. @default false */
  readonly SmsEnabled?: boolean;
  /** The queues that sqs destinations may reach, separated by commas. A name may hold *. */
  readonly QueueArns?: string;
  /** Private CIDR ranges that webhooks may reach, separated by commas. */
  readonly PrivateRanges?: string;
  /** Subnets for the deliver function, separated by commas, if receivers are inside a VPC. */
  readonly SubnetIds?: string;
  /** Security groups for the deliver function, with SubnetIds. */
  readonly SecurityGroupIds?: string;
  /** The oldest-due age that pages, and how late a rule's occurrence may be before it is missed. @default 120 */
  readonly AllowedLatenessSeconds?: number;
  /** How far ahead a pass claims. Longer than the longest gap between two ticks. @default 150 */
  readonly LookAheadSeconds?: number;
  /** Rows that a pass reads at a time. @default 100 */
  readonly PageSize?: number;
  /** The most rows that one pass claims. @default 1000 */
  readonly ClaimsPerPass?: number;
  /** The most reminders a second that the stack is sized for, over all destinations. @default 50 */
  readonly PeakPerSecond?: 50 | 100 | 300 | 1000;
  /** The most reminders that passes keep waiting in a queue. The shards that have work share it equally. 0 follows PeakPerSecond. @default 0 */
  readonly DeepQueueMessages?: number;
  /** Deliver functions at once on the main queue, 2 or more. 0 follows PeakPerSecond. @default 0 */
  readonly Workers?: number;
  /** Deliver functions at once on the slow queue, and again on the expiry queue, 2 or more. 0 follows PeakPerSecond. @default 0 */
  readonly SlowWorkers?: number;
  /** Passes at once beside the tick, 2 or more. 0 follows PeakPerSecond. @default 0 */
  readonly PassWorkers?: number;
  /** Beyond this the API answers 429. Lower it in an account with little Lambda concurrency. Any value but the default is also the burst limit, and must be within the account's burst quota. @default 2000 */
  readonly ApiRequestsPerSecond?: number;
  /** API functions at once, reserved from the account's quota. 0 reserves none, and sets no cap. @default 0 */
  readonly ApiConcurrency?: number;
  /** Each function's memory, which sets its share of a CPU. 1769 is a whole one. @default 1024 */
  readonly MemoryMegabytes?: number;
  /** The total time for one attempt. Lowered if need be to 15 below FunctionTimeoutSeconds. @default 15 */
  readonly AttemptDeadlineSeconds?: number;
  /** The deliver function's timeout. @default 60 */
  readonly FunctionTimeoutSeconds?: 30 | 60 | 120;
  /** How long claimed work is left alone before a pass claims it again. Raised if need be to 10 above FunctionTimeoutSeconds. @default 120 */
  readonly LeaseSeconds?: number;
  /** The longest wait after a first attempt. It doubles with each one. @default 5 */
  readonly BackoffBaseSeconds?: number;
  /** The longest wait between attempts, and the longest Retry-After that is obeyed. @default 900 */
  readonly BackoffCapSeconds?: number;
  /** Attempts after which a reminder fails. By default, RetryMaxSeconds always comes first. @default 1500 */
  readonly RetryMaxAttempts?: number;
  /** Time from the first attempt after which a reminder fails. @default 86400 */
  readonly RetryMaxSeconds?: number;
  /** Days that recipient, message and payload are kept after the end. @default 7 */
  readonly ContentDays?: number;
  /** Days that attempt details are kept after the end. @default 7 */
  readonly TransportDays?: number;
  /** Days that an outcome stays in the table and its key deduplicates. Raised if need be to the two above. @default 400 */
  readonly OutcomeDays?: number;
  /** Days that the archive keeps an object. 0 keeps it for good. @default 0 */
  readonly ArchiveDays?: number;
  /** Days that logs are kept. @default 30 */
  readonly LogDays?: 7 | 14 | 30 | 90 | 180 | 400;
}

export type DueworkOutput =
  | "Version"
  | "ScheduleName"
  | "ApiUrl"
  | "ProducerPolicyArn"
  | "ViewerPolicyArn"
  | "OperatorPolicyArn"
  | "DeliverRoleArn"
  | "AlarmTopicArn"
  | "DashboardName"
  | "EventBusName"
  | "TableName"
  | "ArchiveBucket"
  | "DeadLettersUrl"
  | "Workers"
  | "SlowWorkers"
  | "ExpiryWorkers"
  | "PassWorkers";
