openapi: 3.1.0
info:
  title: collector-evaluator
  version: "1"
  description: >-
    Reads conversations and their scores, closes and erases conversations, scores transcripts, and takes labels.
    Later releases may add fields and values. An unknown query parameter is refused.
    A route that takes environment also takes each dimension of the config, and each metric's name with one of its categories.
servers:
  - url: http://127.0.0.1:4380
security:
  - token: []
  - password: []
  - session: []
  - {}
paths:
  /api/v1/conversations:
    get:
      operationId: listConversations
      summary: List batches, the latest to start first, each with its conversation scores
      parameters:
        - {name: app, in: query, schema: {type: string}}
        - {name: since, in: query, description: Started at or after this time., schema: {type: string, format: date-time}}
        - {name: until, in: query, description: Started before this time., schema: {type: string, format: date-time}}
        - {name: state, in: query, schema: {enum: [open, closed, aborted]}}
        - {name: metric, in: query, description: The batch or one of its turns has a result of this metric., schema: {type: string}}
        - name: passed
          in: query
          description: >-
            false: a result of the batch or of one of its turns failed. true: some passed and none failed.
            With metric, only its results count.
          schema: {type: boolean}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
        - $ref: "#/components/parameters/cursor"
        - {name: version, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/environment"
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/tool"
        - $ref: "#/components/parameters/failed_tool"
        - $ref: "#/components/parameters/language"
        - $ref: "#/components/parameters/topic"
        - {name: user, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page of batches, without their turns.
          content: {application/json: {schema: {$ref: "#/components/schemas/ConversationList"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/conversations/{id}:
    get:
      operationId: getConversation
      summary: Read a conversation's batches, turns, scores and links
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/conversation_id"
        - name: limit
          in: query
          description: Counts batches. A page also ends with the batch that takes it to 1,000 turns.
          schema: {type: integer, minimum: 1, maximum: 500, default: 100}
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of batches, in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseConversation
      summary: Erase a conversation's spans, turns, scores and pending work
      description: >-
        The id stays erased: whatever bears it later is removed too.
        It is safe to repeat, and an id of which nothing is stored gives counts of 0.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/conversation_id"
      responses:
        "200":
          description: What was removed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Erased"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/conversations/{id}/scores:
    get:
      operationId: getScores
      summary: Read current scores, optionally waiting until all exist
      description: >-
        Answers as soon as the results are complete, or else when wait has passed, with the scores so far
        and what is pending. An unknown conversation or batch is waited for; without wait it is a 404.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/conversation_id"
        - name: batch_id
          in: query
          description: Only this batch. A conversation_batch_id also covers its later parts (~2, ~3).
          schema: {type: string}
        - {name: wait, in: query, description: "A duration with its unit, such as 500ms or 30s; at most 5m.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 5000, default: 1000}}
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of scores, by the start of their turn or batch and then by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/Scores"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/conversations/{id}/close:
    post:
      operationId: closeConversation
      summary: Close a conversation behind every turn that has started
      description: >-
        Applies to every batch id, and to turns whose spans are still settling or on their way.
        It is safe to repeat. It is a 404 if no span of the conversation has arrived.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/conversation_id"
      responses:
        "200":
          description: The close is stored. Wait on the scores route for its results.
          content: {application/json: {schema: {$ref: "#/components/schemas/Closed"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/transcripts:
    get:
      operationId: exportTranscripts
      summary: Export the batches that match as transcripts, with their tools, context and labels
      description: >-
        Takes the filters of the list page. A batch with expired text is left out.
        If the database fails midway, the connection is broken rather than ended.
      parameters:
        - {name: range, in: query, description: In whole hours. It sets from and to aside., schema: {enum: [24h, 7d, 30d, 90d, all]}}
        - {name: from, in: query, description: "Started at or after this: a date, an RFC 3339 time, or 36h or 7d ago.", schema: {type: string}}
        - {name: to, in: query, description: Started before this., schema: {type: string}}
        - {name: app, in: query, schema: {type: string}}
        - {name: version, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/environment"
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/tool"
        - $ref: "#/components/parameters/failed_tool"
        - $ref: "#/components/parameters/language"
        - $ref: "#/components/parameters/topic"
        - {name: user, in: query, schema: {type: string}}
        - {name: id, in: query, description: "Of a conversation, a trace or a user.", schema: {type: string}}
        - {name: q, in: query, description: A phrase in a message of the conversation., schema: {type: string, maxLength: 500}}
        - {name: metric, in: query, schema: {type: string}}
        - {name: metric_version, in: query, schema: {type: string}}
        - {name: name, in: query, description: One result of a metric that gives several., schema: {type: string}}
        - {name: show, in: query, description: "Has a result that failed, is an error or was skipped, or a turn that failed.", schema: {enum: [failed, error, skipped, turn_error]}}
        - {name: sort, in: query, schema: {enum: [newest, worst], default: newest}}
        - {name: limit, in: query, description: Counts lines. All of them by default., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: A transcript on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Transcript"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/compare:
    get:
      operationId: compare
      summary: Tell whether one part of the traffic is worse than another, and in which segments
      parameters:
        - {name: metric, in: query, description: "A metric, or turn_errors, tool_errors, latency or cost. Without it, every metric.", schema: {type: string}}
        - {name: base, in: query, description: "A filter on one line, such as version=2.3, from=7d.", schema: {type: string}}
        - {name: candidate, in: query, description: Another., schema: {type: string}}
      responses:
        "200":
          description: For each metric the whole, and then the segments that explain its change.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/topics:
    get:
      operationId: listTopics
      summary: List the topics of the traffic that matches, first those in which most conversations fail
      parameters:
        - {name: range, in: query, description: In whole hours. All time by default., schema: {enum: [24h, 7d, 30d, 90d, all]}}
        - {name: from, in: query, description: "Started at or after this: a date, an RFC 3339 time, or 36h or 7d ago.", schema: {type: string}}
        - {name: to, in: query, description: Started before this., schema: {type: string}}
        - {name: app, in: query, schema: {type: string}}
        - {name: version, in: query, schema: {type: string}}
        - {name: environment, in: query, schema: {type: string}}
        - {name: model, in: query, schema: {type: string}}
        - {name: tool, in: query, schema: {type: string}}
        - {name: failed_tool, in: query, schema: {type: string}}
        - {name: language, in: query, schema: {type: string}}
        - {name: topic, in: query, description: Only this row. Its share is still of all., schema: {type: string}}
      responses:
        "200":
          description: The topics, and the apps that have none yet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Topics"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/topics/{id}:
    patch:
      operationId: editTopic
      summary: Rename a topic, or merge it into another of its app
      description: The change outlasts refits. It needs the rights read and label.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, example: t3}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              minProperties: 1
              properties:
                name: {type: string, maxLength: 80, description: An empty one goes back to the name that was found.}
                merged_into: {type: string, description: Another topic's id. An empty one undoes a merge.}
      responses:
        "200":
          description: It is done, and a merged topic's conversations have moved.
          content: {application/json: {schema: {type: object, properties: {topic: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/score:
    post:
      operationId: score
      summary: Score a transcript with the configured metrics, storing nothing
      requestBody:
        required: true
        description: At most 8 MiB, and as many turns as limits.max_batch_turns.
        content: {application/json: {schema: {$ref: "#/components/schemas/Transcript"}}}
      responses:
        "200":
          description: The rows that the score command prints. A failed evaluation is a row with status error.
          content: {application/json: {schema: {$ref: "#/components/schemas/Results"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/labels:
    post:
      operationId: addLabel
      summary: Label a conversation or a turn
      description: It replaces any label of that turn or batch with the same name and author, and may come before the spans. It needs the label or the ingest right.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}
      responses:
        "200":
          description: The label is stored, or withdrawn.
          content: {application/json: {schema: {$ref: "#/components/schemas/Labelled"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts:
    get:
      operationId: listAlerts
      summary: List the alerts that are firing, and then the latest
      parameters:
        - {name: status, in: query, schema: {enum: [firing, resolved]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: The project's alerts, and those about judges.
          content: {application/json: {schema: {$ref: "#/components/schemas/Alerts"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/test:
    post:
      operationId: testAlert
      summary: Send a test message to a rule's addresses
      description: It needs the admin right, stores nothing and does not retry.
      parameters:
        - {name: rule, in: query, description: "By default, every rule.", schema: {type: string}}
      responses:
        "200":
          description: What became of it at each address.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tried"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: >-
        Needed if the server has tokens. GET needs the read right, POST ingest, and DELETE admin.
        With the token of a sign-on proxy, the rights are those granted to the user and groups in its headers,
        by default X-Forwarded-User and X-Forwarded-Groups. A person who has several projects
        names one with the query parameter project, which every route then takes.
    password: {type: http, scheme: basic, description: "The token as the password, with any user name."}
    session: {type: apiKey, in: cookie, name: evaluator_session, description: A browser gets it by signing in with a token.}
  parameters:
    id:
      {name: id, in: path, required: true, description: "The conversation id, percent-encoded.", schema: {type: string}}
    conversation_id:
      name: conversation_id
      in: query
      description: The id, for one that cannot stand in a path (".", ".." or "/"). Write - in the path.
      schema: {type: string}
    environment:
      {name: environment, in: query, description: "A turn ran in this environment. (none) means without any.", schema: {type: string}}
    model:
      {name: model, in: query, description: "This model answered a turn. (none) means without any.", schema: {type: string}}
    tool:
      {name: tool, in: query, description: "A turn called this tool. (none) means without any.", schema: {type: string}}
    failed_tool:
      {name: failed_tool, in: query, description: "A call of this tool failed. (none) means without any.", schema: {type: string}}
    language:
      {name: language, in: query, description: "A turn is in this language, such as de. (none) means without any.", schema: {type: string}}
    topic:
      {name: topic, in: query, description: "It has this topic. (none) means without any.", schema: {type: string}}
    cursor:
      {name: cursor, in: query, description: The next_cursor of the previous page., schema: {type: string}}
  responses:
    Error:
      description: 400, 401, 403, 404, 405, 413, 421, or 503, which is worth a retry.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Topics:
      type: object
      properties:
        topics: {type: array, items: {$ref: "#/components/schemas/Topic"}}
        waiting:
          type: array
          description: The apps that have no topics yet.
          items: {type: object, properties: {app: {type: string}, conversations: {type: integer}}}
        needed: {type: integer, description: How many conversations an app needs.}
        embeddings: {type: boolean, description: Whether any topics were found by embeddings.}
    Topic:
      type: object
      properties:
        topic: {type: string, description: "Its id, such as t3, or other. Each app has its own other."}
        app: {type: string}
        name: {type: string}
        new: {type: boolean, description: "Found in the last seven days, beside topics that had settled."}
        merged: {type: array, items: {type: string}, description: The topics that were merged into it.}
        conversations: {type: integer}
        share: {type: number, description: Of the app's conversations that have a topic.}
        failing: {type: integer, description: Conversations with a failed score or a failed turn.}
        trend:
          type: object
          properties:
            from: {type: string, format: date-time}
            to: {type: string, format: date-time}
            conversations: {type: array, items: {type: integer}, description: In 14 equal steps of time.}
            earlier_share: {type: number}
            later_share: {type: number}
            direction: {enum: [rising, falling, steady]}
        metrics:
          type: array
          items:
            type: object
            description: One result of a metric, in its latest version. low and high are the 95% interval.
            properties:
              metric: {type: string}
              name: {type: string}
              n: {type: integer}
              failure_rate: {type: number}
              low: {type: number}
              high: {type: number}
        typical: {type: array, items: {$ref: "#/components/schemas/TopicExample"}}
        worst: {type: array, items: {$ref: "#/components/schemas/TopicExample"}}
    TopicExample:
      type: object
      properties:
        conversation_id: {type: string}
        batch_id: {type: string}
        said: {type: string, description: The start of what the user said.}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {enum: [invalid_request, unauthorized, forbidden, not_found, method_not_allowed, too_large, unknown_host, unavailable]}
            message: {type: string}
    Alerts:
      type: object
      properties:
        alerts: {type: array, items: {$ref: "#/components/schemas/Alert"}}
    Alert:
      type: object
      description: Less deliveries, this is also the body that a webhook is sent.
      required: [id, status, rule, text, url, fired_at]
      properties:
        id: {type: string, format: uuid}
        status: {enum: [firing, resolved, test]}
        rule: {type: string}
        kind: {enum: [rise, new_version, over_limit, judge_down, budget_spent, traffic_stopped]}
        text: {type: string}
        url: {type: string, description: "The comparison, or for a built-in rule the status page."}
        project: {type: string}
        app: {type: string}
        judge: {type: string}
        metric: {type: string}
        base_version: {type: string}
        candidate_version: {type: string}
        base: {type: number, description: "The baseline's failure rate, or the limit."}
        candidate: {type: number}
        base_n: {type: integer, description: "Conversations, as is candidate_n."}
        candidate_n: {type: integer}
        segment: {type: object, additionalProperties: {type: string}}
        examples:
          type: array
          description: Only in the message that a firing alert sends.
          items: {type: object, properties: {url: {type: string}, input: {type: string}, output: {type: string}}}
        since: {type: string, format: date-time}
        fired_at: {type: string, format: date-time}
        resolved_at: {type: string, format: date-time}
        outcome: {enum: [recovered, withdrawn, metric_changed, lapsed, rule_removed]}
        deliveries:
          type: array
          items:
            type: object
            properties:
              status: {enum: [firing, resolved]}
              to: {type: string, description: "A rule's name, and webhook or slack. Empty for an alert about a judge."}
              state: {enum: [pending, sent, failed]}
              attempts: {type: integer}
              error: {type: string}
    Tried:
      type: object
      properties:
        tried:
          type: array
          items: {type: object, properties: {rule: {type: string}, to: {enum: [webhook, slack]}, sent: {type: boolean}, error: {type: string}}}
    ConversationList:
      type: object
      required: [conversations, next_cursor]
      properties:
        conversations: {type: array, items: {$ref: "#/components/schemas/Batch"}}
        next_cursor: {type: [string, "null"]}
    Conversation:
      type: object
      required: [conversation_id, batches, next_cursor]
      properties:
        conversation_id: {type: string}
        batches: {type: array, items: {$ref: "#/components/schemas/Batch"}}
        next_cursor: {type: [string, "null"]}
    Scores:
      type: object
      required: [conversation_id, complete, pending, scores, next_cursor]
      properties:
        conversation_id: {type: string}
        complete: {type: boolean, description: True if pending is empty.}
        pending: {type: array, items: {$ref: "#/components/schemas/Pending"}}
        scores: {type: array, items: {$ref: "#/components/schemas/Score"}}
        next_cursor: {type: [string, "null"]}
    Closed:
      type: object
      required: [conversation_id]
      properties:
        conversation_id: {type: string}
    Erased:
      type: object
      required: [conversation_id, spans, turns, scores]
      properties:
        conversation_id: {type: string}
        spans: {type: integer}
        turns: {type: integer}
        scores: {type: integer}
    Label:
      type: object
      description: Its address is conversation_id, perhaps with batch_id and turn; or trace_id, perhaps with span_id.
      required: [name]
      anyOf: [{required: [value]}, {required: [category]}]
      additionalProperties: false
      properties:
        conversation_id: {type: [string, number]}
        batch_id: {type: string}
        turn: {type: integer, minimum: 1}
        trace_id: {type: string}
        span_id: {type: string}
        name: {type: string}
        value: {type: [number, boolean, string, "null"], description: "A number, a word such as up or down, or a declared category. null withdraws the label."}
        category: {type: [string, "null"]}
        author: {type: string, description: "Through a sign-on proxy it is the person's name, and any other is refused with 403."}
        comment: {type: string}
    Labelled:
      type: object
      required: [name, value]
      properties:
        name: {type: string}
        value: {type: [number, "null"]}
        category: {type: string}
    Pending:
      type: object
      required: [kind, count]
      properties:
        kind:
          enum: [arrival, grouping, close, evaluation, budget]
          description: >-
            arrival: no turn is known. grouping: count traces have yet to settle into turns.
            close: the batch is open. evaluation: count results of the metric are due.
            budget: count results of the metric are deferred until its judge has budget.
        batch_id: {type: string}
        metric: {type: string}
        count: {type: integer}
    Comparison:
      type: object
      properties:
        rows:
          type: array
          items:
            type: object
            properties:
              metric: {type: string}
              name: {type: string}
              metric_version: {type: string}
              segment: {type: object, description: Dimensions and their values. Empty for the whole., additionalProperties: {type: string}}
              base: {type: [number, "null"], description: "The failure rate, or null where nothing passes or fails."}
              candidate: {type: [number, "null"]}
              base_n: {type: integer}
              candidate_n: {type: integer}
              low: {type: number, description: "With high, the interval of candidate less base, or else of their means."}
              high: {type: number}
              verdict: {enum: [worse, better, unclear]}
              base_mean: {type: [number, "null"]}
              candidate_mean: {type: [number, "null"]}
              segment_name: {type: string, description: "The segment in words, with the names of its topic and language."}
              new: {type: boolean, description: "The base lacks the segment, so its figures are those of the whole."}
              conversations: {type: string, description: The path of the page that lists the candidate's.}
              summary: {type: string, description: "On the whole: what was found, in words."}
              cause: {enum: [quality, mix, both], description: On a whole that has changed.}
              mix:
                type: object
                description: On the whole, if a shift in the traffic matters. change, low, high and verdict compare like with like.
                properties:
                  dimension: {type: string}
                  value: {type: string}
                  base_share: {type: number}
                  candidate_share: {type: number}
                  change: {type: number}
                  low: {type: number}
                  high: {type: number}
                  verdict: {enum: [worse, better, unclear]}
    Batch:
      type: object
      description: As in the view eval.conversations.
      required: [conversation_id, batch_id, state, revision, turn_count, started_at, ended_at, flags, scores]
      properties:
        conversation_id: {type: string}
        batch_id: {type: string}
        state: {enum: [open, closed, aborted]}
        closed_by: {enum: [end, api, limit, idle, null]}
        revision: {type: integer}
        turn_count: {type: integer}
        app: {type: [string, "null"]}
        app_version: {type: [string, "null"]}
        user_id: {type: [string, "null"]}
        goal: {type: [string, "null"]}
        started_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
        flags: {type: array, items: {type: string}}
        latency_ms: {type: number}
        input_tokens: {type: [integer, "null"]}
        output_tokens: {type: [integer, "null"]}
        cost: {type: [number, "null"]}
        dimensions: {type: object, description: "The value of each, or an array for tools and where there are several."}
        scores: {type: array, description: Of conversation scope., items: {$ref: "#/components/schemas/Score"}}
        turns: {type: array, description: Absent in the list of conversations., items: {$ref: "#/components/schemas/Turn"}}
    Turn:
      type: object
      description: As in the view eval.turns. One flagged expired has lost its text to retention.
      required: [id, revision, position, trace_id, span_id, started_at, ended_at, input, output, tool_calls, context, flags, scores]
      properties:
        id: {type: string, format: uuid}
        revision: {type: integer}
        position: {type: integer}
        trace_id: {type: string}
        span_id: {type: string}
        started_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
        greeting: {type: string, description: "What the assistant said before the user spoke, if anything. Unlike the view's, this output leaves it out."}
        input: {type: string}
        output: {type: string}
        error: {type: [string, "null"]}
        system_prompt: {type: [string, "null"]}
        tool_calls: {type: array, items: {type: object, description: "Has name, arguments and result."}}
        tools: {type: array, items: {type: object, description: "A tool that the model was offered. Has name, description and schema."}}
        context: {type: array, items: {type: string}}
        metadata: {type: [object, "null"]}
        messages:
          type: array
          description: The original messages of a turn that was imported from a transcript; otherwise empty.
          items:
            type: object
            required: [role, content]
            properties:
              role: {enum: [system, user, assistant, tool]}
              content: {type: string}
              tool_calls:
                type: array
                items:
                  type: object
                  properties: {id: {type: string}, name: {type: string}, arguments: {}, result: {}, error: {type: string}}
              tool_call_id: {type: string}
              context: {type: array, items: {type: string}}
              metadata: {type: object}
        input_tokens: {type: [integer, "null"]}
        output_tokens: {type: [integer, "null"]}
        cost: {type: [number, "null"]}
        flags:
          type: array
          items: {type: string}
          description: >-
            What is doubtful. guessed: the input may not be what the user typed. guessed_reply: the output may not be
            what the user saw. no_reply: the turn did not fail, yet no reply was found. A metric that needs such a part
            is skipped. The others are root_missing, truncated, no_content, repaired and expired.
        scores: {type: array, items: {$ref: "#/components/schemas/Score"}}
    Score:
      type: object
      description: As in the view eval.scores.
      required: [id, batch_id, turn_id, turn, revision, metric, metric_version, name, scope, status, score, passed, reason, details, links]
      properties:
        id: {type: string, format: uuid}
        batch_id: {type: string}
        turn_id: {type: string, format: uuid, description: "The scored turn, or the last turn of the scored batch."}
        turn: {type: [integer, "null"], description: "The turn's position, from 1; null for conversation scope."}
        revision: {type: integer}
        metric: {type: string}
        metric_version: {type: string}
        name: {type: string, description: "The metric's, unless it gives several results."}
        scope: {enum: [turn, conversation]}
        status: {enum: [ok, skipped, error]}
        score: {type: [number, "null"], description: "Null unless status is ok, and for a category that carries no score."}
        category: {type: [string, "null"], description: "The class that the turn or batch was put in, such as an intent."}
        passed: {type: [boolean, "null"]}
        threshold: {type: [number, "null"]}
        direction: {enum: [higher_is_better, lower_is_better, null]}
        reason: {type: [string, "null"]}
        details: {type: [object, "null"]}
        judge_model: {type: [string, "null"]}
        judge_input_tokens: {type: [integer, "null"]}
        judge_output_tokens: {type: [integer, "null"]}
        judge_cost: {type: [number, "null"]}
        sample_probability: {type: number}
        eval_trace_id: {type: [string, "null"]}
        eval_span_id: {type: [string, "null"]}
        links:
          type: array
          description: The root spans that it was computed from, in turn order.
          items:
            type: object
            required: [trace_id, span_id]
            properties:
              trace_id: {type: string}
              span_id: {type: string}
        started_at: {type: string, format: date-time}
        created_at: {type: string, format: date-time}
    Transcript:
      type: object
      required: [messages]
      properties:
        conversation_id: {type: [string, number, "null"]}
        goal: {type: [string, "null"]}
        messages:
          type: array
          items: {type: object, description: "An OpenAI chat message, which may also carry context and metadata."}
        metrics: {type: array, description: Names of configured metrics. All of them by default., items: {type: string}}
    Results:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items:
            type: object
            required: [conversation_id, metric, scope, turn, status, score, passed, reason, details]
            properties:
              conversation_id: {type: [string, "null"]}
              metric: {type: string}
              scope: {enum: [turn, conversation]}
              turn: {type: [integer, "null"]}
              status: {enum: [ok, skipped, error]}
              score: {type: [number, "null"]}
              passed: {type: [boolean, "null"]}
              reason: {type: [string, "null"]}
              details: {type: [object, "null"]}
              category: {type: [string, "null"]}
