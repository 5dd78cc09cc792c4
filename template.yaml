AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: duework, reminders, timers and expiring holds

Metadata:
  cfn-lint:
    config:
      ignore_checks: [W1033]  # judges the empty default of SecurityGroupIds, which InVpc keeps from use

Parameters:
  AlarmEmail:
    Description: An address to subscribe to the alarm topic. Leave it empty to subscribe your pager yourself.
    Type: String
    Default: ""
  EmailEnabled:
    Description: Gives the stack the right to send email through SES.
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  EmailConfigurationSet:
    Description: An SES configuration set of your own to send with. Leave it empty to have the stack make one.
    Type: String
    Default: ""
  SmsEnabled:
    Description: Gives the stack the right to send SMS through AWS End User Messaging.
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  QueueArns:
    Description: The queues that sqs destinations may reach, separated by commas. A name may hold *.
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_.*-]+(,(?=a)|$))*"
    MaxLength: 2500
    ConstraintDescription: must be queue ARNs separated by commas, in at most 2,500 characters, because Lambda holds 4 KB of environment variables in all. Use * in a name to cover many queues.
  PrivateRanges:
    Description: Private CIDR ranges that webhooks may reach, separated by commas.
    Type: String
    Default: ""
    AllowedPattern: "([0-9a-fA-F.:]+/[0-9]+(, ?)?)*"
    MaxLength: 2500
    ConstraintDescription: must be CIDR ranges separated by commas, in at most 2,500 characters, because Lambda holds 4 KB of environment variables in all. Use fewer and wider ranges.
  SubnetIds:
    Description: Subnets for the deliver function, separated by commas, if receivers are inside a VPC.
    Type: String
    Default: ""
  SecurityGroupIds:
    Description: Security groups for the deliver function, with SubnetIds.
    Type: String
    Default: ""
  AllowedLatenessSeconds:
    Description: The oldest-due age that pages, and how late a rule's occurrence may be before it is missed.
    Type: Number
    Default: 120
    MinValue: 60
  LookAheadSeconds:
    Description: How far ahead a pass claims. Longer than the longest gap between two ticks.
    Type: Number
    Default: 150
    MinValue: 121
    MaxValue: 300
  PageSize:
    Description: Rows that a pass reads at a time.
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 100
  ClaimsPerPass:
    Description: The most rows that one pass claims.
    Type: Number
    Default: 1000
    MinValue: 1
  PeakPerSecond:
    Description: The most reminders a second that the stack is sized for, over all destinations.
    Type: Number
    Default: 50
    AllowedValues: [50, 100, 300, 1000]
  DeepQueueMessages:
    Description: The most reminders that passes keep waiting in a queue. The shards that have work share it equally. 0 follows PeakPerSecond.
    Type: Number
    Default: 0
    MinValue: 0
  Workers:
    Description: Deliver functions at once on the main queue, 2 or more. 0 follows PeakPerSecond.
    Type: Number
    Default: 0
    MinValue: 0
    MaxValue: 1000
  SlowWorkers:
    Description: Deliver functions at once on the slow queue, and again on the expiry queue, 2 or more. 0 follows PeakPerSecond.
    Type: Number
    Default: 0
    MinValue: 0
    MaxValue: 1000
  PassWorkers:
    Description: Passes at once beside the tick, 2 or more. 0 follows PeakPerSecond.
    Type: Number
    Default: 0
    MinValue: 0
    MaxValue: 1000
  ApiRequestsPerSecond:
    Description: Beyond this the API answers 429. Lower it in an account with little Lambda concurrency. Any value but the default is also the burst limit, and must be within the account's burst quota.
    Type: Number
    Default: 2000
    MinValue: 1
  ApiConcurrency:
    Description: API functions at once, reserved from the account's quota. 0 reserves none, and sets no cap.
    Type: Number
    Default: 0
    MinValue: 0
  MemoryMegabytes:
    Description: Each function's memory, which sets its share of a CPU. 1769 is a whole one.
    Type: Number
    Default: 1024
    MinValue: 256
    MaxValue: 3008
  AttemptDeadlineSeconds:
    Description: The total time for one attempt. Lowered if need be to 15 below FunctionTimeoutSeconds.
    Type: Number
    Default: 15
    MinValue: 1
  FunctionTimeoutSeconds:
    Description: The deliver function's timeout.
    Type: Number
    Default: 60
    AllowedValues: [30, 60, 120]
  LeaseSeconds:
    Description: How long claimed work is left alone before a pass claims it again. Raised if need be to 10 above FunctionTimeoutSeconds.
    Type: Number
    Default: 120
    MinValue: 40
  BackoffBaseSeconds:
    Description: The longest wait after a first attempt. It doubles with each one.
    Type: Number
    Default: 5
    MinValue: 1
  BackoffCapSeconds:
    Description: The longest wait between attempts, and the longest Retry-After that is obeyed.
    Type: Number
    Default: 900
    MinValue: 1
  RetryMaxAttempts:
    Description: Attempts after which a reminder fails. By default, RetryMaxSeconds always comes first.
    Type: Number
    Default: 1500
    MinValue: 1
  RetryMaxSeconds:
    Description: Time from the first attempt after which a reminder fails.
    Type: Number
    Default: 86400
    MinValue: 1
  ContentDays:
    Description: Days that recipient, message and payload are kept after the end.
    Type: Number
    Default: 7
    MinValue: 1
  TransportDays:
    Description: Days that attempt details are kept after the end.
    Type: Number
    Default: 7
    MinValue: 1
  OutcomeDays:
    Description: Days that an outcome stays in the table and its key deduplicates. Raised if need be to the two above.
    Type: Number
    Default: 400
    MinValue: 1
  ArchiveDays:
    Description: Days that the archive keeps an object. 0 keeps it for good.
    Type: Number
    Default: 0
    MinValue: 0
  LogDays:
    Description: Days that logs are kept.
    Type: Number
    Default: 30
    AllowedValues: [7, 14, 30, 90, 180, 400]

Rules:
  AtLeastTwoWorkers:
    Assertions:
      - AssertDescription: Lambda lets a queue have no fewer than 2. Set Workers, SlowWorkers and PassWorkers to 0, or to 2 or more.
        Assert: !Not [!Or [!Equals [!Ref Workers, "1"], !Equals [!Ref SlowWorkers, "1"], !Equals [!Ref PassWorkers, "1"]]]

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  SendsEmail: !Equals [!Ref EmailEnabled, "true"]
  MakesConfigurationSet: !And [!Condition SendsEmail, !Equals [!Ref EmailConfigurationSet, ""]]
  SendsToQueues: !Not [!Equals [!Ref QueueArns, ""]]
  CapsApi: !Not [!Equals [!Ref ApiConcurrency, "0"]]
  HasDefaultApiRate: !Equals [!Ref ApiRequestsPerSecond, "2000"]
  SendsSms: !Equals [!Ref SmsEnabled, "true"]
  TakesReceipts: !Or [!Condition SendsEmail, !Condition SendsSms]
  InVpc: !Not [!Equals [!Ref SubnetIds, ""]]
  SetsWorkers: !Not [!Equals [!Ref Workers, "0"]]
  SetsSlowWorkers: !Not [!Equals [!Ref SlowWorkers, "0"]]
  SetsPassWorkers: !Not [!Equals [!Ref PassWorkers, "0"]]
  SetsDeepQueueMessages: !Not [!Equals [!Ref DeepQueueMessages, "0"]]
  ArchiveExpires: !Not [!Equals [!Ref ArchiveDays, "0"]]

Mappings:
  ByPeak:
    "50": {Workers: "3", SlowWorkers: "2", PassWorkers: "2", DeepQueueMessages: "1000"}
    "100": {Workers: "7", SlowWorkers: "7", PassWorkers: "2", DeepQueueMessages: "1000"}
    "300": {Workers: "20", SlowWorkers: "20", PassWorkers: "4", DeepQueueMessages: "3000"}
    "1000": {Workers: "65", SlowWorkers: "65", PassWorkers: "12", DeepQueueMessages: "10000"}
  ByTimeout:
    "30": {Visibility: 180}
    "60": {Visibility: 360}
    "120": {Visibility: 720}

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    MemorySize: !Ref MemoryMegabytes
    CodeUri: functions/
    Handler: app.handler
    Layers: [!Ref CoreLayer]
    Environment:
      Variables:
        DUEWORK_ENDPOINT_URL: ""  # `sam local invoke` overrides only a variable that is declared
        DUEWORK_STACK: !Ref AWS::StackName
        DUEWORK_TABLE: !Ref Table
        DUEWORK_IDEMPOTENCY_TABLE: !Ref IdempotencyTable
        DUEWORK_QUEUE_URL: !Ref WorkQueue
        DUEWORK_SLOW_QUEUE_URL: !Ref SlowQueue
        DUEWORK_EXPIRY_QUEUE_URL: !Ref ExpiryQueue
        DUEWORK_PASS_QUEUE_URL: !Ref PassQueue
        DUEWORK_ARCHIVE_BUCKET: !Ref Archive
        DUEWORK_EVENT_BUS: !Ref EventBus
        DUEWORK_EMAIL_ENABLED: !Ref EmailEnabled
        DUEWORK_EMAIL_CONFIGURATION_SET: !If [MakesConfigurationSet, !Ref ConfigurationSet, !Ref EmailConfigurationSet]
        DUEWORK_QUEUE_ARNS: !Ref QueueArns
        DUEWORK_SMS_CONFIGURATION_SET: !If [SendsSms, !Ref TextConfigurationSet, !Ref AWS::NoValue]
        DUEWORK_SMS_ENABLED: !Ref SmsEnabled
        DUEWORK_PRIVATE_RANGES: !Ref PrivateRanges
        DUEWORK_ALLOWED_LATENESS_SECONDS: !Ref AllowedLatenessSeconds
        DUEWORK_LOOK_AHEAD_SECONDS: !Ref LookAheadSeconds
        DUEWORK_PAGE_SIZE: !Ref PageSize
        DUEWORK_CLAIMS_PER_PASS: !Ref ClaimsPerPass
        DUEWORK_DEEP_QUEUE_MESSAGES: !If [SetsDeepQueueMessages, !Ref DeepQueueMessages, !FindInMap [ByPeak, !Ref PeakPerSecond, DeepQueueMessages]]
        DUEWORK_WORKERS: !If [SetsWorkers, !Ref Workers, !FindInMap [ByPeak, !Ref PeakPerSecond, Workers]]
        DUEWORK_SLOW_WORKERS: !If [SetsSlowWorkers, !Ref SlowWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, SlowWorkers]]
        DUEWORK_PASS_WORKERS: !If [SetsPassWorkers, !Ref PassWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, PassWorkers]]
        DUEWORK_ATTEMPT_DEADLINE_SECONDS: !Ref AttemptDeadlineSeconds
        DUEWORK_FUNCTION_TIMEOUT_SECONDS: !Ref FunctionTimeoutSeconds
        DUEWORK_LEASE_SECONDS: !Ref LeaseSeconds
        DUEWORK_BACKOFF_BASE_SECONDS: !Ref BackoffBaseSeconds
        DUEWORK_BACKOFF_CAP_SECONDS: !Ref BackoffCapSeconds
        DUEWORK_RETRY_MAX_ATTEMPTS: !Ref RetryMaxAttempts
        DUEWORK_RETRY_MAX_SECONDS: !Ref RetryMaxSeconds
        DUEWORK_CONTENT_DAYS: !Ref ContentDays
        DUEWORK_TRANSPORT_DAYS: !Ref TransportDays
        DUEWORK_OUTCOME_DAYS: !Ref OutcomeDays

Resources:
  # ---------------------------------------------------------------- Data, which outlives the stack
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: dk, AttributeType: S}
        - {AttributeName: wa, AttributeType: "N"}
        - {AttributeName: ok, AttributeType: S}
        - {AttributeName: oa, AttributeType: "N"}
        - {AttributeName: su, AttributeType: S}
        - {AttributeName: lk, AttributeType: S}
        - {AttributeName: d, AttributeType: S}
        - {AttributeName: da, AttributeType: "N"}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: dk, KeyType: HASH}, {AttributeName: wa, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: open
          KeySchema: [{AttributeName: ok, KeyType: HASH}, {AttributeName: oa, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: subject
          KeySchema: [{AttributeName: su, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list
          KeySchema: [{AttributeName: lk, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: history
          KeySchema: [{AttributeName: d, KeyType: HASH}, {AttributeName: da, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  IdempotencyTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      TimeToLiveSpecification: {AttributeName: expiration, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Archive:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            Prefix: outcomes/  # the record of erasures must last as long as any backup can
            Transitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 0}]
            ExpirationInDays: !If [ArchiveExpires, !Ref ArchiveDays, !Ref AWS::NoValue]

  ArchivePolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Archive
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Archive.Arn, !Sub "${Archive.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  PurgeFailures:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules: [{Status: Enabled, ExpirationInDays: 30}]

  # ---------------------------------------------------------------- Queues and the bus
  WorkQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !FindInMap [ByTimeout, !Ref FunctionTimeoutSeconds, Visibility]
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  SlowQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !FindInMap [ByTimeout, !Ref FunctionTimeoutSeconds, Visibility]
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  ExpiryQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !FindInMap [ByTimeout, !Ref FunctionTimeoutSeconds, Visibility]
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  PassQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      MessageRetentionPeriod: 360  # the longest delay, and a minute after which a tick has done what it asked

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600

  EventBus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Sub ${AWS::StackName}-events

  # ---------------------------------------------------------------- Receipts: a provider, the default bus, the work queue
  ConfigurationSet:
    Type: AWS::SES::ConfigurationSet
    Condition: MakesConfigurationSet

  ReceiptEvents:
    Type: AWS::SES::ConfigurationSetEventDestination
    Condition: SendsEmail
    Properties:
      ConfigurationSetName: !If [MakesConfigurationSet, !Ref ConfigurationSet, !Ref EmailConfigurationSet]
      EventDestination:
        Enabled: true
        MatchingEventTypes: [delivery, bounce, complaint, reject]
        EventBridgeDestination:
          EventBusArn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default

  ReceiptRule:
    Type: AWS::Events::Rule
    Condition: SendsEmail
    Properties:
      EventPattern:
        source: [aws.ses]
        detail:
          eventType: [Delivery, Bounce, Complaint, Reject]
          mail: {tags: {duework-stack: [!Ref AWS::StackName]}}
      Targets:
        - Id: work
          Arn: !GetAtt WorkQueue.Arn
          InputTransformer:  # leaves the recipient and the subject line behind
            InputPathsMap:
              id: $.detail.mail.tags.duework-id[0]
              event: $.detail.eventType
              type: $.detail.bounce.bounceType
              subtype: $.detail.bounce.bounceSubType
              action: $.detail.bounce.bouncedRecipients[0].action
              complaint: $.detail.complaint.complaintSubType
              at: $.time
            InputTemplate: >-
              {"format": 1, "kind": "receipt", "id": "<id>", "event": "<event>",
              "bounce": "<type>/<subtype>/<action>", "complaint": "<complaint>", "at": "<at>"}

  TextConfigurationSet:  # it has no destination of its own: events go to the default bus
    Type: AWS::SMSVOICE::ConfigurationSet
    Condition: SendsSms

  TextReceiptRule:
    Type: AWS::Events::Rule
    Condition: SendsSms
    Properties:
      EventPattern:
        source: [aws.sms-voice]
        detail-type: [Text Message Delivery Status Updated]
        detail:
          context: {duework-stack: [!Ref AWS::StackName]}
      Targets:
        - Id: work
          Arn: !GetAtt WorkQueue.Arn
          InputTransformer:  # leaves the phone number behind
            InputPathsMap:
              id: $.detail.context.duework-id
              event: $.detail.eventType
              final: $.detail.isFinal
              at: $.time
            InputTemplate: >-
              {"format": 1, "kind": "receipt", "id": "<id>", "event": "<event>",
              "bounce": "", "final": "<final>", "at": "<at>"}

  ReceiptPolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: TakesReceipts
    Properties:
      Queues: [!Ref WorkQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt WorkQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !If [SendsEmail, !GetAtt ReceiptRule.Arn, !Ref AWS::NoValue]
                  - !If [SendsSms, !GetAtt TextReceiptRule.Arn, !Ref AWS::NoValue]

  # ---------------------------------------------------------------- Code
  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 29
      ReservedConcurrentExecutions: !If [CapsApi, !Ref ApiConcurrency, !Ref AWS::NoValue]
      Role: !GetAtt ApiRole.Arn
      LoggingConfig: {LogGroup: !Ref ApiLogs}

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 60
      RecursiveLoop: Allow  # a backlog is a chain of passes. RunawayAlarm watches instead.
      Role: !GetAtt ReconcileRole.Arn
      LoggingConfig: {LogGroup: !Ref ReconcileLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # the next tick is the retry
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub  # not the stack's name, which under a parent stack is too long for a schedule
              - duework-tick-${Id}
              - Id: !Select [2, !Split [/, !Ref AWS::StackId]]
            ScheduleExpression: rate(1 minute)
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
        Passes:
          Type: SQS
          Properties:
            Queue: !GetAtt PassQueue.Arn
            BatchSize: 1
            ScalingConfig:
              MaximumConcurrency: !If [SetsPassWorkers, !Ref PassWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, PassWorkers]]

  DeliverFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: !Ref FunctionTimeoutSeconds
      RecursiveLoop: Allow  # a worker queues its own retries. RunawayAlarm watches instead.
      Role: !GetAtt DeliverRole.Arn
      LoggingConfig: {LogGroup: !Ref DeliverLogs}
      VpcConfig: !If
        - InVpc
        - {SubnetIds: !Split [",", !Ref SubnetIds], SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]}
        - !Ref AWS::NoValue
      Events:
        Work:
          Type: SQS
          Properties:
            Queue: !GetAtt WorkQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [SetsWorkers, !Ref Workers, !FindInMap [ByPeak, !Ref PeakPerSecond, Workers]]
        Slow:
          Type: SQS
          Properties:
            Queue: !GetAtt SlowQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [SetsSlowWorkers, !Ref SlowWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, SlowWorkers]]
        Expiry:
          Type: SQS
          Properties:
            Queue: !GetAtt ExpiryQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [SetsSlowWorkers, !Ref SlowWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, SlowWorkers]]

  PurgeFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 120
      Role: !GetAtt PurgeRole.Arn
      LoggingConfig: {LogGroup: !Ref PurgeLogs}
      Events:
        Removals:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Table.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 500
            MaximumBatchingWindowInSeconds: 300
            MaximumRetryAttempts: 10
            BisectBatchOnFunctionError: true
            FunctionResponseTypes: [ReportBatchItemFailures]
            DestinationConfig: {OnFailure: {Destination: !GetAtt PurgeFailures.Arn}}
            FilterCriteria:
              Filters:
                - Pattern: >-
                    {"eventName": ["REMOVE"],
                    "userIdentity": {"type": ["Service"], "principalId": ["dynamodb.amazonaws.com"]},
                    "dynamodb": {"Keys": {"sk": {"S": [{"prefix": "purge#"}]}}}}

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  ReconcileLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  DeliverLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  PurgeLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  # ---------------------------------------------------------------- The API: one route, behind IAM
  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: !Ref AWS::StackName, ProtocolType: HTTP}

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: ANY /v1/{proxy+}
      AuthorizationType: AWS_IAM
      Target: !Sub integrations/${ApiIntegration}

  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ApiRequestsPerSecond
        ThrottlingBurstLimit: !If [HasDefaultApiRate, 1250, !Ref ApiRequestsPerSecond]  # 13 regions have a quota of 1,250

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ApiFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  ProducerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      # A change of this text replaces the policy, whose ARN callers hold.
      Description: Create, read and cancel reminders, timers, reservations and rules
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: execute-api:Invoke
            Resource:
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/reminders*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/reminders
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/reminders/batch
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/reminders/cancel
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/reminders/receipt
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/opt-outs*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/reservations*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/reservations*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/PATCH/v1/reservations/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/pools*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/rules*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/PUT/v1/rules/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/rules/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/DELETE/v1/rules/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/timers*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/PUT/v1/timers/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/timers/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/calendars*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/schedules/preview
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/subjects/cancel
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/openapi.json

  ViewerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read everything, content included, and change nothing
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: execute-api:Invoke
            Resource:
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/GET/v1/*
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/opt-outs/check
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/POST/v1/schedules/preview

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Every route
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: execute-api:Invoke
            Resource:
              - !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/$default/*

  # ---------------------------------------------------------------- A role for each function
  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ApiLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:DeleteItem, dynamodb:Query, dynamodb:Scan]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${Table.Arn}/index/*
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt WorkQueue.Arn, !GetAtt SlowQueue.Arn, !GetAtt ExpiryQueue.Arn, !GetAtt PassQueue.Arn]
              - Effect: Allow
                Action: [ssm:GetParameter, ssm:PutParameter, ssm:DeleteParameters]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/duework/${AWS::StackName}/*
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Archive.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Archive.Arn}/outcomes/*
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Archive.Arn}/erasures/*", !Sub "${Archive.Arn}/opt-outs/*"]

  ReconcileRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: reconcile
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ReconcileLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:BatchWriteItem
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:Query
                Resource:
                  - !GetAtt Table.Arn
                  - !Sub ${Table.Arn}/index/due
                  - !Sub ${Table.Arn}/index/open
                  - !Sub ${Table.Arn}/index/list
              - Effect: Allow
                Action: dynamodb:Scan
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/due"]
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt WorkQueue.Arn, !GetAtt SlowQueue.Arn, !GetAtt ExpiryQueue.Arn, !GetAtt PassQueue.Arn]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt PassQueue.Arn

  DeliverRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: deliver
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DeliverLogs.Arn
              - Effect: Allow
                Action:
                  [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:ConditionCheckItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow  # for a calendar's earlier forms, when a step must catch up with its timer
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt IdempotencyTable.Arn
              - Effect: Allow
                Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: [!GetAtt WorkQueue.Arn, !GetAtt SlowQueue.Arn, !GetAtt ExpiryQueue.Arn]
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt PassQueue.Arn
              - Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/duework/${AWS::StackName}/*
              - Effect: Allow  # this and the next, because a complaint opts its address out
                Action: ssm:PutParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/duework/${AWS::StackName}/opt-out-key
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub ${Archive.Arn}/opt-outs/*
              - Effect: Allow
                Action: events:PutEvents
                Resource: !GetAtt EventBus.Arn
              - !If
                - SendsEmail
                - Effect: Allow
                  Action: ses:SendEmail
                  Resource:  # an identity may have a default configuration set
                    - !Sub arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:identity/*
                    - !Sub arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:configuration-set/*
                - !Ref AWS::NoValue
              - !If
                - SendsToQueues
                - Effect: Allow
                  Action: sqs:SendMessage
                  Resource: !Split [",", !Ref QueueArns]
                - !Ref AWS::NoValue
              - !If
                - SendsToQueues
                - Effect: Allow  # for an encrypted queue. A key in another account must also allow this role.
                  Action: [kms:GenerateDataKey, kms:Decrypt]
                  Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
                  Condition: {StringEquals: {kms:ViaService: !Sub "sqs.${AWS::Region}.amazonaws.com"}}
                - !Ref AWS::NoValue
              - !If
                - SendsSms
                - Effect: Allow  # a text that names no sender has no resource
                  Action: sms-voice:SendTextMessage
                  Resource: "*"
                - !Ref AWS::NoValue
      ManagedPolicyArns: !If
        - InVpc
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - !Ref AWS::NoValue

  PurgeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: purge
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt PurgeLogs.Arn
              - Effect: Allow
                Action:
                  [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
                Resource: !GetAtt Table.StreamArn
              - Effect: Allow
                Action: dynamodb:ListStreams
                Resource: "*"
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Archive.Arn}/outcomes/*", !Sub "${PurgeFailures.Arn}/*"]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt PurgeFailures.Arn

  # ---------------------------------------------------------------- Alarms
  AlarmTopic:
    Type: AWS::SNS::Topic  # not encrypted: an alarm cannot publish to a topic under alias/aws/sns

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  OldestDueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Due work is late, or no pass is running. See docs/runbook.md#oldest-due-age
      Namespace: duework
      MetricName: OldestDueAge
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 60
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref AllowedLatenessSeconds
      EvaluationPeriods: 3  # a minute can pass with no tick, so one missing point must not page
      TreatMissingData: breaching
      WarmUpConfiguration: {WarmUpPeriodDurationInMinutes: 15}  # a new stack has no data until its deploy ends
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  LeasesAndFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Leases run out while attempts fail. See docs/runbook.md#leases-and-failures
      Metrics:
        - {Id: result, Expression: "IF(FILL(leases,0) > 0, FILL(rejected,0) + FILL(unknown,0) + FILL(errors,0), 0)"}
        - Id: leases
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: duework
              MetricName: LeaseExpirations
              Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
            Stat: Sum
            Period: 300
        - Id: rejected
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: duework
              MetricName: RetriesRejected
              Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
            Stat: Sum
            Period: 300
        - Id: unknown
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: duework
              MetricName: UnknownOutcomes
              Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
            Stat: Sum
            Period: 300
        - Id: errors
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: duework
              MetricName: Errors
              Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
            Stat: Sum
            Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 3
      DatapointsToAlarm: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  UnknownOutcomesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Reminders wait for a person. See docs/runbook.md#unknown-outcomes
      Namespace: duework
      MetricName: UnknownWaiting
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FailedNoticeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A notice or a report failed, so a caller has not been told, and may still hold stock. See docs/runbook.md#failed-expiry-notice
      Namespace: duework
      MetricName: FailedNotices
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  TerminalFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Reminders have failed for good. See docs/runbook.md#terminal-failures
      Namespace: duework
      MetricName: TerminalFailures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message kept crashing a worker. See docs/runbook.md#dead-letters
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Workers are not keeping up. See docs/runbook.md#queue-age
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt WorkQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IndexThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An index is throttled, which pushes back on writes to the table. See docs/runbook.md#index-throttles
      Metrics:
        # DynamoDB reports no zeros, and an alarm on its metrics may ignore missing data. Without FILL it would not clear.
        - {Id: throttles, Expression: "FILL(due,0) + FILL(open,0) + FILL(subject,0) + FILL(list,0) + FILL(history,0)"}
        - Id: due
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref Table}, {Name: GlobalSecondaryIndexName, Value: due}]
            Stat: Sum
            Period: 60
        - Id: open
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref Table}, {Name: GlobalSecondaryIndexName, Value: open}]
            Stat: Sum
            Period: 60
        - Id: subject
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref Table}, {Name: GlobalSecondaryIndexName, Value: subject}]
            Stat: Sum
            Period: 60
        - Id: list
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref Table}, {Name: GlobalSecondaryIndexName, Value: list}]
            Stat: Sum
            Period: 60
        - Id: history
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref Table}, {Name: GlobalSecondaryIndexName, Value: history}]
            Stat: Sum
            Period: 60
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 3  # DynamoDB splits a hot partition by itself, so a short burst must not page
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RunawayAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The functions run far more often than their work explains. See docs/runbook.md#runaway
      Metrics:
        - {Id: unexplained, Expression: "FILL(passes,0) + FILL(workers,0) - 10 * FILL(attempts,0)"}
        - Id: passes
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Invocations
              Dimensions: [{Name: FunctionName, Value: !Ref ReconcileFunction}]
            Stat: Sum
            Period: 3600
        - Id: workers
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Invocations
              Dimensions: [{Name: FunctionName, Value: !Ref DeliverFunction}]
            Stat: Sum
            Period: 3600
        - Id: attempts
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: duework
              MetricName: Attempts
              Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
            Stat: Sum
            Period: 3600
      ComparisonOperator: GreaterThanThreshold
      Threshold: 40000  # ticks over 10,000 shards that send nothing make 30,000 an hour
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PurgeFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Some records were not purged. See docs/runbook.md#purge-failures
      Namespace: duework
      MetricName: PurgeFailures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PurgeSilentAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The purge has not run for four days. See docs/runbook.md#silent-purge
      Namespace: duework
      MetricName: PurgeSilent
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PurgeCrashesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The purge function failed. See docs/runbook.md#purge-failures
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref PurgeFunction}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PurgeLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The purge is hours behind a stream that keeps 24. See docs/runbook.md#purge-lag
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref PurgeFunction}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 21600000
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 24, "height": 6, "properties": {
            "title": "Oldest due age, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 60,
            "annotations": {"horizontal": [{"label": "allowed", "value": ${AllowedLatenessSeconds}}]},
            "metrics": [
              ["duework", "OldestDueAge", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Waiting", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [
              ["duework", "DueCount", "service", "${AWS::StackName}"],
              ["duework", "UnknownWaiting", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Attempts", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [
              ["duework", "Attempts", "service", "${AWS::StackName}"],
              ["duework", "Delivered", "service", "${AWS::StackName}"],
              ["duework", "RetriesThrottled", "service", "${AWS::StackName}"],
              ["duework", "RetriesRejected", "service", "${AWS::StackName}"],
              ["duework", "UnknownOutcomes", "service", "${AWS::StackName}"],
              ["duework", "TerminalFailures", "service", "${AWS::StackName}"],
              ["duework", "FailedNotices", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Longest, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 60,
            "metrics": [
              ["duework", "Lateness", "service", "${AWS::StackName}"],
              ["duework", "RetryAge", "service", "${AWS::StackName}"],
              ["duework", "LeaseAge", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Leases, races and errors", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [
              ["duework", "LeaseExpirations", "service", "${AWS::StackName}"],
              ["duework", "ClaimConflicts", "service", "${AWS::StackName}"],
              ["duework", "TransitionConflicts", "service", "${AWS::StackName}"],
              ["duework", "Errors", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Most sends for one key", "region": "${AWS::Region}", "stat": "Maximum", "period": 60,
            "metrics": [
              ["duework", "SendsPerKey", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Queues", "region": "${AWS::Region}", "stat": "Maximum", "period": 60,
            "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${WorkQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${SlowQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ExpiryQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${PassQueue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadLetters.QueueName}"]]}},
          {"type": "metric", "width": 6, "height": 6, "properties": {
            "title": "Retention", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [
              ["duework", "Purged", "service", "${AWS::StackName}"],
              ["duework", "PurgeFailures", "service", "${AWS::StackName}"],
              ["duework", "PurgeSilent", "service", "${AWS::StackName}"],
              ["duework", "ArchiveLookupFailures", "service", "${AWS::StackName}"]]}}
        ]}

Outputs:
  Version:
    Value: 2.0.0
  ScheduleName:
    Value: !Sub
      - duework-tick-${Id}
      - Id: !Select [2, !Split [/, !Ref AWS::StackId]]
  ApiUrl:
    Description: Give this to callers.
    Value: !GetAtt Api.ApiEndpoint
  ProducerPolicyArn:
    Value: !Ref ProducerPolicy
    Export: {Name: !Sub "${AWS::StackName}-ProducerPolicyArn"}
  ViewerPolicyArn:
    Value: !Ref ViewerPolicy
    Export: {Name: !Sub "${AWS::StackName}-ViewerPolicyArn"}
  OperatorPolicyArn:
    Value: !Ref OperatorPolicy
    Export: {Name: !Sub "${AWS::StackName}-OperatorPolicyArn"}
  DeliverRoleArn:
    Description: Give this to the owner of a queue or a KMS key in another account.
    Value: !GetAtt DeliverRole.Arn
  AlarmTopicArn:
    Value: !Ref AlarmTopic
  DashboardName:
    Value: !Ref Dashboard
  EventBusName:
    Value: !Ref EventBus
  TableName:
    Value: !Ref Table
  ArchiveBucket:
    Value: !Ref Archive
  DeadLettersUrl:
    Value: !Ref DeadLetters
  Workers:
    Value: !If [SetsWorkers, !Ref Workers, !FindInMap [ByPeak, !Ref PeakPerSecond, Workers]]
  SlowWorkers:
    Value: !If [SetsSlowWorkers, !Ref SlowWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, SlowWorkers]]
  ExpiryWorkers:
    Value: !If [SetsSlowWorkers, !Ref SlowWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, SlowWorkers]]
  PassWorkers:
    Value: !If [SetsPassWorkers, !Ref PassWorkers, !FindInMap [ByPeak, !Ref PeakPerSecond, PassWorkers]]
