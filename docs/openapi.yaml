# Written by tests/integration/openapi.py from the route table and the .proto files.
openapi: 3.0.3
info: {title: Firn, version: v1}
servers:
- {url: 'http://127.0.0.1:7471'}
security:
- token: []
- {}
tags:
- name: Counters
  description: |-
    Named counters: database sequences on a durable Redis. Draw from one with Ids.NextIds, giving its
    name as the kind.
- {name: Daemon, description: What an operator wants to know.}
- name: Ids
  description: |-
    Issues and reads IDs. A call returns exactly the count asked for, or an error. A count of 0
    means 1. Repeating a call is safe: it returns other IDs.
- {name: Requests, description: 'Lets one caller do the work of a request, and gives its response to every
    retry.'}
- {name: Buckets, description: 'Rate limits. The daemon''s settings name the policies, and each key has
    its own bucket.'}
- {name: States, description: Entities that move only along the transitions that the daemon's settings
    declare.}
paths:
  /v1/ids/snowflake:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.NextSnowflakes
      tags: [Ids]
      description: Up to 100,000 Snowflake IDs, in increasing order.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NextSnowflakesRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextSnowflakesResponse'}
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.NextSnowflakesByQuery
      tags: [Ids]
      description: Up to 100,000 Snowflake IDs, in increasing order.
      parameters:
      - name: count
        in: query
        schema: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextSnowflakesResponse'}
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/ids/{kind}:
    parameters:
    - name: kind
      in: path
      required: true
      schema:
        type: string
        description: |-
          "snowflake" (the default), "time", "business", "uuid7", "uuid4", a format from the daemon's
          settings, or a named counter. Letter case and spaces around it do not matter.
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.NextIds
      tags: [Ids]
      description: Up to 100,000 IDs of any kind, as text, and at most 4,000,000 bytes of them.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NextIdsRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextIdsResponse'}
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.NextIdsByQuery
      tags: [Ids]
      description: Up to 100,000 IDs of any kind, as text, and at most 4,000,000 bytes of them.
      parameters:
      - name: count
        in: query
        schema: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
      - name: user
        in: query
        schema: {type: string, description: 'Fills {user}: 1 to 128 bytes of UTF-8 with no control character.
            Other kinds ignore it.'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextIdsResponse'}
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/runs/snowflakes:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.NextSnowflakeRuns
      tags: [Ids]
      description: 'For caches: up to 16,777,216 Snowflake IDs, as runs of consecutive numbers.'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NextSnowflakeRunsRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextSnowflakeRunsResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.NextSnowflakeRunsByQuery
      tags: [Ids]
      description: 'For caches: up to 16,777,216 Snowflake IDs, as runs of consecutive numbers.'
      parameters:
      - name: count
        in: query
        schema: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
      - name: partial
        in: query
        schema: {type: boolean, description: 'Accept fewer than `count`, but at least one, rather than
            wait for more.'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextSnowflakeRunsResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/runs/text/{kind}:
    parameters:
    - name: kind
      in: path
      required: true
      schema: {type: string}
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.NextTextRuns
      tags: [Ids]
      description: 'For caches: what NextIds returns, packed, and with the user value left for the caller
        to add.'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NextTextRunsRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextTextRunsResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.NextTextRunsByQuery
      tags: [Ids]
      description: 'For caches: what NextIds returns, packed, and with the user value left for the caller
        to add.'
      parameters:
      - name: count
        in: query
        schema: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
      - name: partial
        in: query
        schema: {type: boolean, description: 'Accept fewer than `count`, but at least one, rather than
            wait for more or pass the size limit.'}
      - name: without_user
        in: query
        schema: {type: boolean, description: 'The caller has no user value: refuse a kind that needs one,
            before any of its numbers is spent.'}
      - name: with_prefixes
        in: query
        schema: {type: boolean, description: 'The caller reads TextRun.prefix, which makes a long reply
            about half the size.'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NextTextRunsResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/decode/{id}:
    parameters:
    - name: id
      in: path
      required: true
      schema: {type: string}
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.Decode
      tags: [Ids]
      description: What an ID says about itself.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/DecodeRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DecodeResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.DecodeByQuery
      tags: [Ids]
      description: What an ID says about itself.
      parameters:
      - name: kind
        in: query
        schema: {type: string, description: 'Left empty, the kind is worked out from the ID''s shape.'}
      - name: find_instance
        in: query
        schema: {type: boolean, description: Also ask Redis which daemon issued it.}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DecodeResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/span:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Ids.GetSpan
      tags: [Ids]
      description: The lowest and highest Snowflake ID of a time span, for range queries on a primary
        key.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GetSpanRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/GetSpanResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Ids.GetSpanByQuery
      tags: [Ids]
      description: The lowest and highest Snowflake ID of a time span, for range queries on a primary
        key.
      parameters:
      - name: from_unix_ms
        in: query
        schema: {type: string, format: int64}
      - name: to_unix_ms
        in: query
        schema: {type: string, format: int64}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/GetSpanResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/begin:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Requests.Begin
      tags: [Requests]
      description: Claims a request. Do the work only if the outcome is "acquired".
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BeginRequest'}
      responses:
        '200':
          description: The outcome is replay.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BeginResponse'}
        '201':
          description: The outcome is acquired.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BeginResponse'}
        '202':
          description: The outcome is in_progress.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BeginResponse'}
          headers:
            Retry-After:
              schema: {type: integer}
        '409':
          description: The outcome is conflict or abandoned.
          content:
            application/json:
              schema:
                anyOf:
                - {$ref: '#/components/schemas/BeginResponse'}
                - {$ref: '#/components/schemas/Error'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/complete:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Requests.Complete
      tags: [Requests]
      description: |-
        The next three are for the owner, also after its claim has run out, until someone takes over.
        Anyone else gets ABORTED, or NOT_FOUND if there is no record.

        Stores the response, be it a success or a failure. Another response later is ALREADY_EXISTS.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CompleteRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CompleteResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/abort:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Requests.Abort
      tags: [Requests]
      description: |-
        Says that the owner did nothing, so that the next Begin acquires. After a takeover the request
        goes back to "abandoned", since an earlier owner's work is still in doubt.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AbortRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AbortResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/extend:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Requests.Extend
      tags: [Requests]
      description: Makes the claim last longer. It never shortens one.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ExtendRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ExtendResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/inspect:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Requests.Inspect
      tags: [Requests]
      description: Describes a record and changes nothing. NOT_FOUND if there is none.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/InspectRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/InspectResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Requests.InspectByQuery
      tags: [Requests]
      description: Describes a record and changes nothing. NOT_FOUND if there is none.
      parameters:
      - name: scope
        in: query
        schema: {type: string}
      - name: request_id
        in: query
        schema: {type: string}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/InspectResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/batch:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Requests.Batch
      tags: [Requests]
      description: Up to 1,000 of the above. Each succeeds or fails by itself.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BatchRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BatchResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/requests/ids:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Requests.IssueIds
      tags: [Requests]
      description: Random request IDs, signed for one scope. A scope with `signed_ids` accepts no others.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/IssueIdsRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/IssueIdsResponse'}
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/buckets/take:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: Buckets.Take
      tags: [Buckets]
      description: Takes `cost` tokens, or none.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TakeRequest'}
      responses:
        '200':
          description: The outcome is allowed.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TakeResponse'}
        '429':
          description: The outcome is denied.
          content:
            application/json:
              schema:
                anyOf:
                - {$ref: '#/components/schemas/TakeResponse'}
                - {$ref: '#/components/schemas/Error'}
          headers:
            Retry-After:
              schema: {type: integer}
        default: {$ref: '#/components/responses/Error'}
  /v1/buckets/get:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Buckets.Get
      tags: [Buckets]
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GetBucketRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Bucket'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Buckets.GetByQuery
      tags: [Buckets]
      parameters:
      - name: policy
        in: query
        schema: {type: string}
      - name: key
        in: query
        schema: {type: string}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Bucket'}
        default: {$ref: '#/components/responses/Error'}
  /v1/buckets/adjust:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Buckets.Adjust
      tags: [Buckets]
      description: Needs the admin permission. Gives one key its own limits for a while. What it has spent
        stays.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AdjustBucketRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Bucket'}
        default: {$ref: '#/components/responses/Error'}
  /v1/buckets/restore:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Buckets.Restore
      tags: [Buckets]
      description: Needs the admin permission. Puts a key back under its policy.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RestoreBucketRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Bucket'}
        default: {$ref: '#/components/responses/Error'}
  /v1/states/create:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: States.Create
      tags: [States]
      description: Starts an entity in its machine's initial state, at version 1.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CreateStateRequest'}
      responses:
        '201':
          description: The outcome is created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/StateChange'}
        '409':
          description: The outcome is exists.
          content:
            application/json:
              schema:
                anyOf:
                - {$ref: '#/components/schemas/StateChange'}
                - {$ref: '#/components/schemas/Error'}
        default: {$ref: '#/components/responses/Error'}
  /v1/states/get:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: States.Get
      tags: [States]
      description: NOT_FOUND if the entity was never created, or has expired.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GetStateRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/State'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: States.GetByQuery
      tags: [States]
      description: NOT_FOUND if the entity was never created, or has expired.
      parameters:
      - name: machine
        in: query
        schema: {type: string}
      - name: id
        in: query
        schema: {type: string}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/State'}
        default: {$ref: '#/components/responses/Error'}
  /v1/states/transition:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    - {$ref: '#/components/parameters/Idempotency-Key'}
    post:
      operationId: States.Transition
      tags: [States]
      description: NOT_FOUND likewise. A transition that the machine lacks is INVALID_ARGUMENT.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionRequest'}
      responses:
        '200':
          description: The outcome is applied.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/StateChange'}
        '409':
          description: The outcome is conflict.
          content:
            application/json:
              schema:
                anyOf:
                - {$ref: '#/components/schemas/StateChange'}
                - {$ref: '#/components/schemas/Error'}
        default: {$ref: '#/components/responses/Error'}
  /v1/counters/create:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Counters.Create
      tags: [Counters]
      description: |-
        Needs the admin permission. Creating the same counter again changes nothing and succeeds;
        creating a different one under its name is ALREADY_EXISTS.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CreateCounterRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Counter'}
        default: {$ref: '#/components/responses/Error'}
  /v1/counters/raise:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Counters.Raise
      tags: [Counters]
      description: Needs the admin permission. A floor that the counter has passed changes nothing.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RaiseCounterRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Counter'}
        default: {$ref: '#/components/responses/Error'}
  /v1/counters/get:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Counters.Get
      tags: [Counters]
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GetCounterRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Counter'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Counters.GetByQuery
      tags: [Counters]
      parameters:
      - name: name
        in: query
        schema: {type: string}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Counter'}
        default: {$ref: '#/components/responses/Error'}
  /v1/counters/list:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Counters.List
      tags: [Counters]
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ListCountersRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ListCountersResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Counters.ListByQuery
      tags: [Counters]
      parameters: []
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ListCountersResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/status:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Daemon.GetStatus
      tags: [Daemon]
      description: The state of the daemon that answers. It needs no Redis.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/GetStatusRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/GetStatusResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Daemon.GetStatusByQuery
      tags: [Daemon]
      description: The state of the daemon that answers. It needs no Redis.
      parameters: []
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/GetStatusResponse'}
        default: {$ref: '#/components/responses/Error'}
  /v1/slots:
    parameters:
    - {$ref: '#/components/parameters/Firn-Timeout-Ms'}
    post:
      operationId: Daemon.ListSlots
      tags: [Daemon]
      description: Who holds which slot, across all daemons of the namespace.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ListSlotsRequest'}
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ListSlotsResponse'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: Daemon.ListSlotsByQuery
      tags: [Daemon]
      description: Who holds which slot, across all daemons of the namespace.
      parameters: []
      responses:
        '200':
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ListSlotsResponse'}
        default: {$ref: '#/components/responses/Error'}
  /healthz:
    get:
      description: Whether the process answers.
      security: []
      responses:
        '200':
          description: Success.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /readyz:
    get:
      description: Whether it can issue IDs; if not, 503 and the reason.
      security: []
      responses:
        '200':
          description: Success.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      description: Prometheus metrics.
      responses:
        '200':
          description: Success.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /:
    get:
      description: The status page.
      responses:
        '200':
          description: Success.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Idempotency-Key:
      name: Idempotency-Key
      in: header
      description: Stands in for an empty request_id.
      schema: {type: string}
    Firn-Timeout-Ms:
      name: Firn-Timeout-Ms
      in: header
      description: 'How long the caller will wait: 5,000 unless given, and at most 30,000.'
      schema: {type: string}
  responses:
    Error:
      description: A failure. `status` is the name of a gRPC status code.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
  schemas:
    Error:
      type: object
      properties:
        error:
          type: object
          properties:
            status: {type: string}
            message: {type: string}
    CreateCounterRequest:
      type: object
      properties:
        name: {type: string, description: 'Up to 64 letters, digits, ''_'', ''-'' and ''.'', starting
            with a letter. Letter case does not matter.'}
        start: {type: string, format: int64, description: 'The first number. Left out, it is 1.'}
        step: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: The distance
            between numbers. 0 means 1.}
        restart: {type: string, description: 'When it goes back to `start`: "never" (the default), "daily",
            "monthly" or "yearly".'}
        uncached: {type: boolean, description: 'Take every number from Redis, for strict order across
            daemons.'}
        template: {type: string, description: 'Such as "ORDER_{seq}". Left empty, it is the number, after
            the period if the counter restarts.'}
    RaiseCounterRequest:
      type: object
      properties:
        name: {type: string}
        floor: {type: string, format: int64, description: Numbers of the current period will be above
            this.}
    GetCounterRequest:
      type: object
      properties:
        name: {type: string}
    Counter:
      type: object
      properties:
        name: {type: string}
        start: {type: string, format: int64}
        step: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        restart: {type: string}
        uncached: {type: boolean}
        template: {type: string}
        next: {type: string, format: int64, description: The first number of the current period that no
            daemon has taken.}
    ListCountersRequest:
      type: object
      properties: {}
    ListCountersResponse:
      type: object
      properties:
        counters:
          type: array
          items: {$ref: '#/components/schemas/Counter'}
    GetStatusRequest:
      type: object
      properties: {}
    KindStatus:
      type: object
      properties:
        name: {type: string}
        template: {type: string}
        issued: {type: string, format: uint64}
        rate: {type: number, format: double, description: 'IDs a second, lately.'}
        reserve:
          type: string
          format: uint64
          description: |-
            How many more could be issued without Redis, and how long they would last at that rate
            (at most a day).
        reserve_seconds: {type: number, format: double}
    GetStatusResponse:
      type: object
      properties:
        instance: {type: string}
        version: {type: string}
        redis_namespace: {type: string}
        ready: {type: boolean, description: Whether it can issue Snowflake IDs and is not shutting down.}
        problem: {type: string, description: 'Why it is not ready or, if it is, what keeps it from renewing
            its leases. Empty when all is well.'}
        slots:
          type: array
          items: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
          description: The slots under a live lease.
        lag_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        clock_difference_ms: {type: string, format: int64, description: Cluster time minus this host's
            wall clock.}
        layout: {type: string}
        timezone: {type: string}
        time_field_ends: {type: string, description: 'The last moment that the layout''s time field can
            hold, in RFC 3339.'}
        uptime_seconds: {type: string, format: uint64}
        kinds:
          type: array
          items: {$ref: '#/components/schemas/KindStatus'}
    ListSlotsRequest:
      type: object
      properties: {}
    SlotHolder:
      type: object
      properties:
        slot: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        datacenter: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        worker: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        instance: {type: string}
        from_unix_ms: {type: string, format: int64}
        until_unix_ms: {type: string, format: int64}
    ListSlotsResponse:
      type: object
      properties:
        first_slot: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: The pool
            that the answering daemon leases from.}
        last_slot: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        holders:
          type: array
          items: {$ref: '#/components/schemas/SlotHolder'}
          description: The slots of that pool with a live lease.
    NextSnowflakesRequest:
      type: object
      properties:
        count: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
    NextSnowflakesResponse:
      type: object
      properties:
        ids:
          type: array
          items: {type: string, format: int64}
        lag_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: How far the
            IDs' time is behind the clock. It grows while the daemon is cut off from Redis.}
        reserve: {type: string, format: uint64, description: How many more IDs of this kind the daemon
            could issue without Redis.}
    NextIdsRequest:
      type: object
      properties:
        kind:
          type: string
          description: |-
            "snowflake" (the default), "time", "business", "uuid7", "uuid4", a format from the daemon's
            settings, or a named counter. Letter case and spaces around it do not matter.
        count: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        user: {type: string, description: 'Fills {user}: 1 to 128 bytes of UTF-8 with no control character.
            Other kinds ignore it.'}
    NextIdsResponse:
      type: object
      properties:
        ids:
          type: array
          items: {type: string}
        lag_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        reserve: {type: string, format: uint64}
    NextSnowflakeRunsRequest:
      type: object
      properties:
        count: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        partial: {type: boolean, description: 'Accept fewer than `count`, but at least one, rather than
            wait for more.'}
    NextSnowflakeRunsResponse:
      type: object
      properties:
        firsts:
          type: array
          items: {type: string, format: int64}
          description: Run i is the counts[i] consecutive IDs from firsts[i]. Runs are in increasing order.
        counts:
          type: array
          items: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        lag_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        reserve: {type: string, format: uint64}
    NextTextRunsRequest:
      type: object
      properties:
        kind: {type: string}
        count: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        partial: {type: boolean, description: 'Accept fewer than `count`, but at least one, rather than
            wait for more or pass the size limit.'}
        without_user: {type: boolean, description: 'The caller has no user value: refuse a kind that needs
            one, before any of its numbers is spent.'}
        with_prefixes: {type: boolean, description: 'The caller reads TextRun.prefix, which makes a long
            reply about half the size.'}
    TextRun:
      type: object
      description: IDs of one length. Each is `prefix`, then its own `width` bytes of `ids`.
      properties:
        ids: {type: string, format: byte}
        width: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        user_offset: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'Where
            the user value goes in those `width` bytes, if the kind has one.'}
        prefix: {type: string, format: byte, description: 'What they all start with, such as a date, sent
            once. Empty without `with_prefixes`.'}
    NextTextRunsResponse:
      type: object
      properties:
        runs:
          type: array
          items: {$ref: '#/components/schemas/TextRun'}
        has_user: {type: boolean}
        lifetime_ms:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
          description: |-
            How long a cache may hand these out, counted from when it sent the request: their date ends
            then. At most an hour, and 0 for an uncached counter.
        uncached: {type: boolean, description: 'This is an uncached counter: ask only for IDs that a caller
            is waiting for.'}
        lag_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        reserve: {type: string, format: uint64}
    DecodeRequest:
      type: object
      properties:
        id: {type: string}
        kind: {type: string, description: 'Left empty, the kind is worked out from the ID''s shape.'}
        find_instance: {type: boolean, description: Also ask Redis which daemon issued it.}
    DecodeResponse:
      type: object
      properties:
        kind: {type: string}
        time: {type: string, description: RFC 3339 in UTC for an ID that holds a Snowflake ID; else as
            much of a date as it has.}
        has_snowflake: {type: boolean, description: 'Set if the ID holds a Snowflake ID, and then so are
            the next five fields.'}
        snowflake: {type: string, format: int64}
        unix_ms: {type: string, format: int64}
        datacenter: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        worker: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        sequence: {type: integer, format: int64, minimum: 0, maximum: 4294967295}
        number: {type: string, format: int64, description: 'The values of {seq} and {user}, where the
            kind has them.'}
        user: {type: string}
        instance: {type: string, description: 'The daemon that issued it, if asked for and still in the
            lease history.'}
    GetSpanRequest:
      type: object
      description: Both ends are part of the span.
      properties:
        from_unix_ms: {type: string, format: int64}
        to_unix_ms: {type: string, format: int64}
    GetSpanResponse:
      type: object
      properties:
        lowest: {type: string, format: int64}
        highest: {type: string, format: int64}
    BeginRequest:
      type: object
      properties:
        scope: {type: string, description: 'What kind of request this is, such as "payments": 1 to 128
            bytes.'}
        request_id: {type: string, description: 'The same for every retry: 1 to 255 bytes.'}
        fingerprint: {type: string, description: 'What the request asks for, or a hash of that: 1 to 255
            bytes.'}
        claim_ms: {type: string, format: int64, description: 'How long the work may take: 1 ms to 24 h.
            Left out, it is the scope''s.'}
        takeover: {type: boolean, description: Acquire an abandoned request. Then find out what the last
            owner did before doing any work.}
        owner:
          type: string
          description: |-
            A random token for this attempt, up to 128 bytes, by which a resend is recognised. Never share
            one between attempts: both would acquire. Left empty, the daemon makes one.
    BeginResponse:
      type: object
      properties:
        outcome:
          type: string
          description: |-
            "acquired"     do the work, then complete or abort
            "replay"       it is done, and this is its response
            "in_progress"  someone else is doing it
            "conflict"     this request ID was used with another fingerprint
            "abandoned"    the last owner's claim ran out, and its work may have happened
        owner: {type: string, description: 'If acquired: the token for Complete, Abort and Extend.'}
        response: {type: string, format: byte, description: If a replay.}
        retry_after_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'If
            in progress: when to ask again. At most a second, since most work ends well inside its claim.'}
        claim_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'If acquired
            or in progress: what is left of the claim.'}
        attempt: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'If acquired:
            1 for the first owner, and more after a takeover.'}
    CompleteRequest:
      type: object
      properties:
        scope: {type: string}
        request_id: {type: string}
        owner: {type: string}
        response: {type: string, format: byte, description: 'Any bytes, or none, up to 256 KiB. A larger
            one is refused, and the claim stays.'}
    CompleteResponse:
      type: object
      properties:
        expires_in_ms: {type: string, format: int64, description: How long retries will get the response.}
    AbortRequest:
      type: object
      properties:
        scope: {type: string}
        request_id: {type: string}
        owner: {type: string}
    AbortResponse:
      type: object
      properties: {}
    ExtendRequest:
      type: object
      properties:
        scope: {type: string}
        request_id: {type: string}
        owner: {type: string}
        claim_ms: {type: string, format: int64, description: 'Counted from now. Left out, it is the scope''s.'}
    ExtendResponse:
      type: object
      properties:
        claim_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: What is
            left of the claim.}
    InspectRequest:
      type: object
      properties:
        scope: {type: string}
        request_id: {type: string}
    InspectResponse:
      type: object
      properties:
        state: {type: string, description: '"in_progress", "abandoned" or "completed".'}
        attempt: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: How many
            owners it has had.}
        claim_ms: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'If in
            progress: what is left of the claim.'}
        expires_in_ms: {type: string, format: int64, description: When the record will be forgotten.}
        response_bytes: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'If
            completed: the size of the response.'}
        fingerprint: {type: string, description: 'For admins only, because it unlocks the response.'}
    Operation:
      type: object
      properties:
        begin: {$ref: '#/components/schemas/BeginRequest'}
        complete: {$ref: '#/components/schemas/CompleteRequest'}
        abort: {$ref: '#/components/schemas/AbortRequest'}
        extend: {$ref: '#/components/schemas/ExtendRequest'}
        inspect: {$ref: '#/components/schemas/InspectRequest'}
    OperationResult:
      type: object
      properties:
        status: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'A gRPC status
            code, and on failure the cause. 0 is success.'}
        message: {type: string}
        begin: {$ref: '#/components/schemas/BeginResponse'}
        complete: {$ref: '#/components/schemas/CompleteResponse'}
        abort: {$ref: '#/components/schemas/AbortResponse'}
        extend: {$ref: '#/components/schemas/ExtendResponse'}
        inspect: {$ref: '#/components/schemas/InspectResponse'}
    BatchRequest:
      type: object
      properties:
        operations:
          type: array
          items: {$ref: '#/components/schemas/Operation'}
          description: |-
            They share 3 MiB of replayed responses equally. A replay that is larger than its share is
            RESOURCE_EXHAUSTED: send that Begin alone.
    BatchResponse:
      type: object
      properties:
        results:
          type: array
          items: {$ref: '#/components/schemas/OperationResult'}
          description: One for each operation, in the same order.
    IssueIdsRequest:
      type: object
      properties:
        scope: {type: string}
        count: {type: integer, format: int64, minimum: 0, maximum: 4294967295, description: 'Up to 1,000.
            0 means 1.'}
    IssueIdsResponse:
      type: object
      properties:
        request_ids:
          type: array
          items: {type: string}
    TakeRequest:
      type: object
      properties:
        policy: {type: string}
        key: {type: string, description: 'Whose bucket, such as a user or an address: 1 to 255 bytes.'}
        cost: {type: string, format: int64, description: 'From 1 to the bucket''s size. Left out, it is
            1.'}
        request_id:
          type: string
          description: |-
            Optional. A take that was allowed is not charged again under the same ID, for the policy's
            period, but at least a minute and at most a day. Another cost under it is ALREADY_EXISTS.
    TakeResponse:
      type: object
      properties:
        outcome: {type: string, description: '"allowed" or "denied".'}
        remaining: {type: string, format: int64, description: Whole tokens left after this take.}
        retry_after_ms: {type: string, format: int64, description: 'If denied: when there will be enough,
            rounded up.'}
        limit: {type: string, format: int64, description: 'The bucket''s size: its capacity or its quota.'}
        replayed: {type: boolean, description: 'This request ID was charged earlier, and this is the answer
            that it got.'}
    GetBucketRequest:
      type: object
      properties:
        policy: {type: string}
        key: {type: string}
    AdjustBucketRequest:
      type: object
      description: Give `capacity` and `refill`, or `quota`; and `period_ms`.
      properties:
        policy: {type: string}
        key: {type: string}
        capacity: {type: string, format: int64, description: '`refill` tokens arrive evenly over each
            period, up to `capacity`.'}
        refill: {type: string, format: int64}
        quota: {type: string, format: int64, description: '`quota` tokens are allowed in each fixed period,
            counted from 1970 in UTC.'}
        period_ms: {type: string, format: int64}
        lifetime_ms: {type: string, format: int64, description: 'How long these limits last: up to 366
            days. Left out, it is a day.'}
    RestoreBucketRequest:
      type: object
      properties:
        policy: {type: string}
        key: {type: string}
    Bucket:
      type: object
      properties:
        remaining: {type: string, format: int64, description: Whole tokens left.}
        capacity: {type: string, format: int64, description: The limits in force.}
        refill: {type: string, format: int64}
        quota: {type: string, format: int64}
        period_ms: {type: string, format: int64}
        adjusted_for_ms: {type: string, format: int64, description: How much longer an adjustment lasts.
            0 if the key is under its policy.}
    CreateStateRequest:
      type: object
      properties:
        machine: {type: string}
        id: {type: string, description: 'The entity, such as an order number: 1 to 255 bytes.'}
        request_id: {type: string, description: 'Optional. Without it, a resend is told "exists".'}
    GetStateRequest:
      type: object
      properties:
        machine: {type: string}
        id: {type: string}
    State:
      type: object
      properties:
        state: {type: string}
        version: {type: string, format: int64, description: '1 when created, and one more with each transition.'}
        expires_in_ms: {type: string, format: int64, description: When the entity will be forgotten. Each
            transition starts its retention again.}
    TransitionRequest:
      type: object
      properties:
        machine: {type: string}
        id: {type: string}
        from: {type: string, description: 'The state that the entity must be in, and the one that it moves
            to.'}
        to: {type: string}
        version: {type: string, format: int64, description: 'The version that it must have. Left out,
            any will do.'}
        request_id:
          type: string
          description: |-
            Optional. Without it, a resend cannot be told from a rival, and gets "conflict". An entity
            remembers its last 64 changes.
    StateChange:
      type: object
      properties:
        outcome: {type: string, description: 'From Create, "created" or "exists". From Transition, "applied"
            or "conflict".'}
        state: {type: string, description: 'What the change led to or, if there was none, what the entity
            has now.'}
        version: {type: string, format: int64}
        replayed: {type: boolean, description: 'This request ID made the change earlier, and this is the
            answer that it got.'}
