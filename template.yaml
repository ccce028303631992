AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Sakura Reviewer, a GitHub App that reviews pull requests and learns the project as it goes.

Parameters:
  Name:
    Type: String
    Default: sakura
    AllowedPattern: "(?!ssm|.*(aws|amazon|cognito))[a-z][a-z0-9-]{2,23}"
    ConstraintDescription: >-
      must be 3 to 24 lower-case letters, digits or hyphens, starting with a letter. Cognito refuses aws, amazon and
      cognito anywhere in it, and SSM refuses ssm at its start.
    Description: Starts the names that must be unique in the account. A second stack needs its own, and its own stack name.
  GitHubApiUrl:
    Type: String
    Default: https://api.github.com
    Description: For GitHub Enterprise Server, https://HOST/api/v3.
  Search:
    Type: String
    Default: serverless
    AllowedValues: [serverless, domain, embedded]
    Description: >-
      Where the documents of .sakura/ are indexed: a new OpenSearch Serverless collection that scales to zero,
      an OpenSearch domain of yours, or one S3 object for each repository.
  SearchDomainName:
    Type: String
    Default: ""
    Description: With Search=domain, the name of a domain in this account and region.
  SearchDomainEndpoint:
    Type: String
    Default: ""
    Description: With Search=domain, its endpoint.
  Bedrock:
    Type: String
    Default: disabled
    AllowedValues: [enabled, disabled]
    Description: Lets the functions that call a model use Amazon Bedrock with their own roles, so no key is stored.
  RepositoryConcurrency:
    Type: Number
    Default: 4
    MinValue: 1
    Description: >-
      The most invocations of one function for one repository at a time. The rest wait their turn. 4 fits a new
      account's 10 concurrent executions; with a higher limit, 16 reads all of a large review's batches at once.
  SweepSchedule:
    Type: String
    Default: rate(10 minutes)
    Description: How often to look for missed webhooks and stuck check runs.
  SignInPages:
    Type: String
    Default: managed
    AllowedValues: [managed, classic]
    Description: Cognito's managed login, or its classic hosted pages.
  RequireMfa:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether everyone who signs in to the console needs a code from an authenticator app.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 14, 30, 90, 180, 365]
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of dead letters, failed executions and failing reviews. Optional.

Rules:
  DomainIsNamed:
    RuleCondition: !Equals [!Ref Search, domain]
    Assertions:
      - Assert: !Not [!Or [!Equals [!Ref SearchDomainName, ""], !Equals [!Ref SearchDomainEndpoint, ""]]]
        AssertDescription: Search=domain needs SearchDomainName and SearchDomainEndpoint.

Conditions:
  HasCollection: !Equals [!Ref Search, serverless]
  HasDomain: !Equals [!Ref Search, domain]
  HasOpenSearch: !Not [!Equals [!Ref Search, embedded]]
  HasManagedLogin: !Equals [!Ref SignInPages, managed]
  HasBedrock: !Equals [!Ref Bedrock, enabled]
  NeedsMfa: !Equals [!Ref RequireMfa, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    Runtime: python3.12
    Architectures: [x86_64]
    Handler: app.handler
    Layers: [!Ref CoreLayer]
    MemorySize: 1024 # over twice the most that `benchmarks.speed limits` has seen a function take
    Timeout: 900
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        TABLE: !Ref Table
        BUCKET: !Ref Bucket
        APP_SECRET: !GetAtt AppSecret.Id
        MEMORY_QUEUE: !Ref MemoryQueue
        GITHUB_API_URL: !Ref GitHubApiUrl
        SEARCH_ENDPOINT: !If
          - HasCollection
          - !GetAtt Collection.CollectionEndpoint
          - !If [HasDomain, !Ref SearchDomainEndpoint, ""]
        REPOSITORY_CONCURRENCY: !Ref RepositoryConcurrency
        LOCAL_AWS_ENDPOINT: "" # for `sam local invoke`, which sets only the variables that are named here
        POWERTOOLS_LOG_LEVEL: INFO
        POWERTOOLS_METRICS_NAMESPACE: !Ref AWS::StackName

Resources:
  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64}
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.12]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  # ---- What is kept, also after `sam delete` -----------------------------------------------------

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Id: code, Status: Enabled, ExpirationInDays: 3, TagFilters: [{Key: keep, Value: briefly}]}
          - {Id: runs, Status: Enabled, ExpirationInDays: 90, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  AppSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: The GitHub App's id and private key. `sakura setup` fills it in.
      SecretString: "{}"

  WebhookSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Signs the GitHub App's webhooks. Random, so that none is accepted before `sakura setup`.
      GenerateSecretString: {PasswordLength: 40, ExcludePunctuation: true}

  ModelsSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: The endpoints and keys of the model accounts. `sakura setup` and the console fill it in.
      SecretString: "{}"

  # ---- Rights. Each function has a role of its own, with those that it needs ---------------------

  RepositoryAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Sign in as the App, and keep a run's records.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !GetAtt AppSecret.Id}
          # A repository's partition is OWNER/REPO, and no other has a slash.
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["*/*"]}}
          # The settings, and which repositories are installed. The audit log is there too.
          - Effect: Allow
            Action: "dynamodb:GetItem"
            Resource: !GetAtt Table.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [deployment]}}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:PutObjectTagging", "s3:AbortMultipartUpload"]
            Resource: !Sub ${Bucket.Arn}/*
          # Without it, a missing key is a 403 and not a 404.
          - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}

  ModelAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read the model accounts' keys.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !GetAtt ModelsSecret.Id}
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [quotas, model-slots]}}
          - !If
            - HasBedrock
            - Effect: Allow
              Action: bedrock-mantle:CreateInference
              Resource: !Sub arn:${AWS::Partition}:bedrock-mantle:*:${AWS::AccountId}:project/*
            - !Ref AWS::NoValue

  SearchAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Search and update the index.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If
            - HasCollection
            - {Effect: Allow, Action: "aoss:APIAccessAll", Resource: !GetAtt Collection.Arn}
            - !If
              - HasDomain
              - Effect: Allow
                Action: ["es:ESHttpPost", "es:ESHttpPut"]
                Resource: !Sub arn:${AWS::Partition}:es:${AWS::Region}:${AWS::AccountId}:domain/${SearchDomainName}/*
              - {Effect: Allow, Action: ["s3:GetObject", "s3:PutObject"], Resource: !Sub "${Bucket.Arn}/*/search/*"}

  QueueMemoryAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Queue memory work.
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt MemoryQueue.Arn}]

  # ---- From a webhook to a job -------------------------------------------------------------------

  Api:
    Type: AWS::Serverless::Api
    Properties:
      StageName: live
      EndpointConfiguration: {Type: REGIONAL}
      OpenApiVersion: 3.0.1 # or SAM adds a second stage, named Stage
      # Requests a second, for each route by itself, so a flood of the page leaves the webhook its own share.
      MethodSettings:
        - {ResourcePath: "/*", HttpMethod: "*", ThrottlingRateLimit: 20, ThrottlingBurstLimit: 100}
        - {ResourcePath: /~1webhook, HttpMethod: POST, ThrottlingRateLimit: 50, ThrottlingBurstLimit: 200}
      Auth:
        DefaultAuthorizer: Cognito # so a route is closed unless it says otherwise
        Authorizers: {Cognito: {UserPoolArn: !GetAtt UserPool.Arn}}

  WebhookFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhook
      Timeout: 10 # GitHub waits no longer
      Environment: {Variables: {WEBHOOK_SECRET: !GetAtt WebhookSecret.Id, EVENT_QUEUE: !Ref EventQueue}}
      Policies:
        - Statement:
            - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !GetAtt WebhookSecret.Id}
            - {Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt EventQueue.Arn}
      Events:
        Delivery:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: post, Path: /webhook, Auth: {Authorizer: NONE}}

  # Not FIFO: events come in any order anyway, and one that fails should not hold back its repository's others.
  EventQueue:
    Type: AWS::SQS::Queue
    Properties:
      MaximumMessageSize: 1048576
      VisibilityTimeout: 720 # six times its function's timeout, as AWS advises
      RedrivePolicy: {deadLetterTargetArn: !GetAtt EventDeadLetters.Arn, maxReceiveCount: 8}

  EventDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/dispatch
      Timeout: 120
      Environment: {Variables: {PULL_REQUEST_MACHINE: !Ref PullRequestMachine, ISSUE_MACHINE: !Ref IssueMachine}}
      Policies:
        - !Ref RepositoryAccess
        - !Ref SearchAccess
        - !Ref QueueMemoryAccess
        - Statement:
            - {Effect: Allow, Action: "states:StartExecution", Resource: [!Ref PullRequestMachine, !Ref IssueMachine]}
            - {Effect: Allow, Action: "s3:DeleteObject", Resource: !Sub "${Bucket.Arn}/*"}
            # It keeps the list of installed repositories, and erases the audit log's texts of one that leaves.
            - Effect: Allow
              Action: ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"]
              Resource: !GetAtt Table.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [deployment]}}
            - Effect: Allow
              Action: ["dynamodb:DeleteItem", "dynamodb:Query"]
              Resource: !GetAtt Table.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["audit:*"]}}
      Events:
        Queued:
          Type: SQS
          Properties:
            Queue: !GetAtt EventQueue.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  # ---- Pull requests -----------------------------------------------------------------------------

  PullRequestMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: infra/state-machines/pull-request.asl.json
      DefinitionSubstitutions:
        Prepare: !GetAtt PrepareFunction.Arn
        Review: !GetAtt ReviewFunction.Arn
        Triage: !GetAtt TriageFunction.Arn
        Publish: !GetAtt PublishFunction.Arn
        Summary: !GetAtt SummaryFunction.Arn
        Graph: !GetAtt GraphFunction.Arn
        Describe: !GetAtt DescribeFunction.Arn
        Reply: !GetAtt ReplyFunction.Arn
        MergeGroup: !GetAtt MergeGroupFunction.Arn
        Conclude: !GetAtt ConcludeFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt PrepareFunction.Arn
                - !GetAtt ReviewFunction.Arn
                - !GetAtt TriageFunction.Arn
                - !GetAtt PublishFunction.Arn
                - !GetAtt SummaryFunction.Arn
                - !GetAtt GraphFunction.Arn
                - !GetAtt DescribeFunction.Arn
                - !GetAtt ReplyFunction.Arn
                - !GetAtt MergeGroupFunction.Arn
                - !GetAtt ConcludeFunction.Arn

  PrepareFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/prepare
      MemorySize: 1769 # one whole CPU: it parses, where the others wait
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess]

  ReviewFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/review
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  TriageFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/triage
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  PublishFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/publish
      EphemeralStorage: {Size: 4096}
      Policies: [!Ref RepositoryAccess, !Ref QueueMemoryAccess]

  SummaryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/summary
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess]

  GraphFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/graph
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess]

  DescribeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/describe
      Timeout: 300
      Policies: [!Ref RepositoryAccess]

  ReplyFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reply
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  MergeGroupFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/merge_group
      Timeout: 300
      Policies: [!Ref RepositoryAccess]

  ConcludeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/conclude
      Timeout: 300
      Policies: [!Ref RepositoryAccess]

  # ---- Issues ------------------------------------------------------------------------------------

  IssueMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: infra/state-machines/issue.asl.json
      DefinitionSubstitutions:
        Analyse: !GetAtt AnalyseFunction.Arn
        PublishAnalysis: !GetAtt PublishAnalysisFunction.Arn
        Conclude: !GetAtt ConcludeFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt AnalyseFunction.Arn
                - !GetAtt PublishAnalysisFunction.Arn
                - !GetAtt ConcludeFunction.Arn

  AnalyseFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/analyse
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  PublishAnalysisFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/publish_analysis
      Timeout: 300
      Policies: [!Ref RepositoryAccess, !Ref QueueMemoryAccess]

  # ---- Memory ------------------------------------------------------------------------------------

  MemoryQueue:
    Type: AWS::SQS::Queue
    Properties:
      MaximumMessageSize: 1048576
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt MemoryDeadLetters.Arn, maxReceiveCount: 8}

  MemoryDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

  StartMemoryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/start_memory
      MemorySize: 512
      Timeout: 30
      Environment: {Variables: {MEMORY_MACHINE: !Ref MemoryMachine}}
      Policies:
        - Statement: [{Effect: Allow, Action: "states:StartExecution", Resource: !Ref MemoryMachine}]
      Events:
        Queued:
          Type: SQS
          Properties:
            Queue: !GetAtt MemoryQueue.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  MemoryMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: infra/state-machines/memory.asl.json
      DefinitionSubstitutions:
        LockMemory: !GetAtt LockMemoryFunction.Arn
        Reflect: !GetAtt ReflectFunction.Arn
        Consolidate: !GetAtt ConsolidateFunction.Arn
        Extract: !GetAtt ExtractFunction.Arn
        Index: !GetAtt IndexFunction.Arn
        UnlockMemory: !GetAtt UnlockMemoryFunction.Arn
        Conclude: !GetAtt ConcludeFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt LockMemoryFunction.Arn
                - !GetAtt ReflectFunction.Arn
                - !GetAtt ConsolidateFunction.Arn
                - !GetAtt ExtractFunction.Arn
                - !GetAtt IndexFunction.Arn
                - !GetAtt UnlockMemoryFunction.Arn
                - !GetAtt ConcludeFunction.Arn

  LockMemoryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/lock_memory
      Timeout: 300
      Policies: [!Ref RepositoryAccess]

  ReflectFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reflect
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  ConsolidateFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/consolidate
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  ExtractFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/extract
      EphemeralStorage: {Size: 4096}
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  IndexFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/index
      Environment: {Variables: {MODELS_SECRET: !GetAtt ModelsSecret.Id}}
      Policies: [!Ref RepositoryAccess, !Ref ModelAccess, !Ref SearchAccess]

  UnlockMemoryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/unlock_memory
      Timeout: 300
      Policies: [!Ref RepositoryAccess]

  # ---- On a schedule -----------------------------------------------------------------------------

  SweepFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweep
      MemorySize: 512
      Timeout: 300
      Environment:
        Variables:
          PULL_REQUEST_MACHINE: !Ref PullRequestMachine
          ISSUE_MACHINE: !Ref IssueMachine
          MEMORY_MACHINE: !Ref MemoryMachine
      Policies:
        - !Ref RepositoryAccess
        - Statement:
            - Effect: Allow
              Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
              Resource: !GetAtt Table.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [sweep]}}
            - Effect: Allow
              Action: states:ListExecutions
              Resource: [!Ref PullRequestMachine, !Ref IssueMachine, !Ref MemoryMachine]
            - Effect: Allow
              Action: states:DescribeExecution
              Resource:
                - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${PullRequestMachine.Name}:*
                - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${IssueMachine.Name}:*
                - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${MemoryMachine.Name}:*
      Events:
        Often: {Type: Schedule, Properties: {Schedule: !Ref SweepSchedule}}

  QueueTidyFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/queue_tidy
      MemorySize: 512
      Policies:
        - !Ref QueueMemoryAccess
        - Statement:
            - Effect: Allow
              Action: "dynamodb:Query"
              Resource: !GetAtt Table.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [deployment]}}
      Events:
        Often: {Type: Schedule, Properties: {Schedule: rate(6 hours)}}

  # ---- Search ------------------------------------------------------------------------------------

  CollectionGroup:
    Type: AWS::OpenSearchServerless::CollectionGroup
    Condition: HasCollection
    Properties:
      Name: !Ref Name
      Generation: NEXTGEN # left out, it is CLASSIC, which costs about $350 a month while idle
      StandbyReplicas: ENABLED
      CapacityLimits:
        {MinIndexingCapacityInOcu: 0, MaxIndexingCapacityInOcu: 2, MinSearchCapacityInOcu: 0, MaxSearchCapacityInOcu: 2}

  CollectionEncryption:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Condition: HasCollection
    Properties:
      Name: !Ref Name
      Type: encryption
      Policy: !Sub '{"Rules": [{"ResourceType": "collection", "Resource": ["collection/${Name}"]}], "AWSOwnedKey": true}'

  # The functions are in no VPC. Every request must still be signed by a role that CollectionData names.
  CollectionNetwork:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Condition: HasCollection
    Properties:
      Name: !Ref Name
      Type: network
      Policy: !Sub |
        [{"Rules": [{"ResourceType": "collection", "Resource": ["collection/${Name}"]}], "AllowFromPublic": true}]

  Collection:
    Type: AWS::OpenSearchServerless::Collection
    Condition: HasCollection
    DependsOn: [CollectionGroup, CollectionEncryption, CollectionNetwork]
    Properties: {Name: !Ref Name, Type: VECTORSEARCH, CollectionGroupName: !Ref Name}

  CollectionData:
    Type: AWS::OpenSearchServerless::AccessPolicy
    Condition: HasCollection
    Properties:
      Name: !Ref Name
      Type: data
      Policy: !Sub |
        [{
          "Rules": [{
            "ResourceType": "index",
            "Resource": ["index/${Name}/*"],
            "Permission": ["aoss:CreateIndex", "aoss:DescribeIndex", "aoss:ReadDocument", "aoss:WriteDocument"]
          }],
          "Principal": [
            "${DispatchFunctionRole.Arn}", "${ReviewFunctionRole.Arn}", "${TriageFunctionRole.Arn}",
            "${ReplyFunctionRole.Arn}",
            "${AnalyseFunctionRole.Arn}", "${ReflectFunctionRole.Arn}", "${ConsolidateFunctionRole.Arn}",
            "${ExtractFunctionRole.Arn}", "${IndexFunctionRole.Arn}", "${AdminFunctionRole.Arn}"
          ]
        }]

  # ---- The console -------------------------------------------------------------------------------

  AdminFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/admin
      Timeout: 29 # API Gateway waits no longer
      Environment:
        Variables:
          MODELS_SECRET: !GetAtt ModelsSecret.Id
          PULL_REQUEST_MACHINE: !Ref PullRequestMachine
          ISSUE_MACHINE: !Ref IssueMachine
          SIGN_IN_PARAMETER: !Sub /${Name}/sign-in
          USER_POOL_ID: !Ref UserPool
          SEARCH_WAIT_SECONDS: "5" # a collection that sleeps takes longer to wake than the gateway waits
      Policies:
        - !Ref RepositoryAccess
        - !Ref ModelAccess
        - !Ref SearchAccess
        - !Ref QueueMemoryAccess
        - Statement:
            - Effect: Allow
              Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"]
              Resource: !GetAtt Table.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [deployment, "audit:*", signed-out]}}
            - {Effect: Allow, Action: "secretsmanager:PutSecretValue", Resource: !GetAtt ModelsSecret.Id}
            - {Effect: Allow, Action: "states:StartExecution", Resource: [!Ref PullRequestMachine, !Ref IssueMachine]}
            - Effect: Allow
              Action: ["cognito-idp:AdminGetUser", "cognito-idp:AdminListGroupsForUser"]
              Resource: !GetAtt UserPool.Arn
            - Effect: Allow
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/${Name}/sign-in
      Events:
        Get: {Type: Api, Properties: {RestApiId: !Ref Api, Method: get, Path: "/admin/api/{proxy+}"}}
        Post: {Type: Api, Properties: {RestApiId: !Ref Api, Method: post, Path: "/admin/api/{proxy+}"}}
        Put: {Type: Api, Properties: {RestApiId: !Ref Api, Method: put, Path: "/admin/api/{proxy+}"}}
        Delete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: delete, Path: "/admin/api/{proxy+}"}}
        # The page itself holds no data, and has to load before anyone can sign in.
        Home:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: /admin, Auth: {Authorizer: NONE}}
        Page:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: "/admin/{page}", Auth: {Authorizer: NONE}}
        Static:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: "/admin/static/{proxy+}", Auth: {Authorizer: NONE}}

  UserPool:
    Type: AWS::Cognito::UserPool
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      AdminCreateUserConfig:
        AllowAdminCreateUserOnly: true
        # `sakura setup` adds the console's address. It cannot stand here, since the API names this pool.
        InviteMessageTemplate:
          EmailSubject: You are invited to Sakura Reviewer
          EmailMessage: Sign in to the console of Sakura Reviewer as {username}, with the temporary password {####}
      UsernameAttributes: [email]
      UsernameConfiguration: {CaseSensitive: false}
      AutoVerifiedAttributes: [email]
      # The audit log names people by their address, so nobody may take one that is not theirs.
      UserAttributeUpdateSettings: {AttributesRequireVerificationBeforeUpdate: [email]}
      Policies: {PasswordPolicy: {MinimumLength: 12}}
      MfaConfiguration: !If [NeedsMfa, "ON", "OFF"]
      EnabledMfas: !If [NeedsMfa, [SOFTWARE_TOKEN_MFA], !Ref AWS::NoValue]

  SuperAdmins:
    Type: AWS::Cognito::UserPoolGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      UserPoolId: !Ref UserPool
      GroupName: super-admin
      Description: May change things. Other users see only runs and statistics.

  # A browser can keep no secret, so it signs in by authorization code with PKCE.
  UserPoolClient:
    Type: AWS::Cognito::UserPoolClient
    Properties:
      UserPoolId: !Ref UserPool
      GenerateSecret: false
      SupportedIdentityProviders: [COGNITO]
      ExplicitAuthFlows: [ALLOW_USER_SRP_AUTH, ALLOW_REFRESH_TOKEN_AUTH]
      PreventUserExistenceErrors: ENABLED
      EnableTokenRevocation: true
      IdTokenValidity: 10
      AccessTokenValidity: 10
      RefreshTokenValidity: 12
      TokenValidityUnits: {IdToken: minutes, AccessToken: minutes, RefreshToken: hours}
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      AllowedOAuthScopes: [openid, email]
      CallbackURLs: [!Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/admin"]
      LogoutURLs: [!Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/admin"]

  UserPoolDomain:
    Type: AWS::Cognito::UserPoolDomain
    Properties:
      UserPoolId: !Ref UserPool
      Domain: !Sub ${Name}-${AWS::AccountId}
      ManagedLoginVersion: !If [HasManagedLogin, 2, 1]

  Branding:
    Type: AWS::Cognito::ManagedLoginBranding
    Condition: HasManagedLogin
    Properties: {UserPoolId: !Ref UserPool, ClientId: !Ref UserPoolClient, UseCognitoProvidedValues: true}

  # Not a variable of the admin function: the client names the API, which names the function.
  SignInParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /${Name}/sign-in
      Type: String
      Value: !Sub |
        {
          "client_id": "${UserPoolClient}",
          "cognito_url": "https://${UserPoolDomain}.auth.${AWS::Region}.amazoncognito.com",
          "admin_url": "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/admin"
        }

  # ---- Logs and alarms ---------------------------------------------------------------------------

  # One group for all functions, so that one query follows an id from its delivery to its comment.
  Logs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  EventDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A webhook could not be dispatched. Mend the cause that the log names, then redrive the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt EventDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  MemoryDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Memory work could not be started. Mend the cause that the log names, then redrive the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt MemoryDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PullRequestFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The execution of a review or a reply failed. The console's Runs page says why.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref PullRequestMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IssueFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An issue's analysis failed. The console's Runs page says why.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref IssueMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  MemoryFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Memory work failed. The console's Runs page says why.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref MemoryMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # A model's refusal fails the review but not its execution, so the alarms above miss it.
  ReviewsFailingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Every review of the last 15 minutes failed. Run `sakura doctor`, which tries the model.
      Namespace: !Ref AWS::StackName
      MetricName: Failed
      Dimensions: [{Name: kind, Value: review}]
      Statistic: Minimum
      Period: 900
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: ignore # it stays raised until a review succeeds
      AlarmActions: [!Ref AlarmTopic]

  SweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweep failed, so missed webhooks and stuck check runs may be left as they are.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweepFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      ComparisonOperator: GreaterThanThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  WebhookUrl: {Value: !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/webhook"}
  AdminUrl: {Value: !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/admin"}
  ApiId: {Value: !Ref Api}
  GitHubApiUrl: {Value: !Ref GitHubApiUrl}
  Table: {Value: !Ref Table}
  Bucket: {Value: !Ref Bucket}
  AppSecret: {Value: !GetAtt AppSecret.Id}
  WebhookSecret: {Value: !GetAtt WebhookSecret.Id}
  ModelsSecret: {Value: !GetAtt ModelsSecret.Id}
  MemoryQueue: {Value: !Ref MemoryQueue}
  EventDeadLetters: {Value: !Ref EventDeadLetters}
  MemoryDeadLetters: {Value: !Ref MemoryDeadLetters}
  PullRequestMachine: {Value: !Ref PullRequestMachine}
  IssueMachine: {Value: !Ref IssueMachine}
  MemoryMachine: {Value: !Ref MemoryMachine}
  Bedrock: {Value: !Ref Bedrock}
  Search: {Value: !Ref Search}
  SearchEndpoint:
    Value: !If [HasCollection, !GetAtt Collection.CollectionEndpoint, !Ref SearchDomainEndpoint]
    Condition: HasOpenSearch
  SearchRoleArns:
    Description: The roles to map in a domain that has fine-grained access control.
    Value: !Join
      - ","
      - - !GetAtt DispatchFunctionRole.Arn
        - !GetAtt ReviewFunctionRole.Arn
        - !GetAtt TriageFunctionRole.Arn
        - !GetAtt ReplyFunctionRole.Arn
        - !GetAtt AnalyseFunctionRole.Arn
        - !GetAtt ReflectFunctionRole.Arn
        - !GetAtt ConsolidateFunctionRole.Arn
        - !GetAtt ExtractFunctionRole.Arn
        - !GetAtt IndexFunctionRole.Arn
        - !GetAtt AdminFunctionRole.Arn
  RepositoryConcurrency: {Value: !Ref RepositoryConcurrency}
  ReviewFunction: {Value: !Ref ReviewFunction}
  UserPoolId: {Value: !Ref UserPool}
  UserPoolClientId: {Value: !Ref UserPoolClient}
  SignInParameter: {Value: !Ref SignInParameter}
  LogGroup: {Value: !Ref Logs}
  AlarmTopic: {Value: !Ref AlarmTopic}
