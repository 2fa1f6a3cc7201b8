openapi: 3.1.0
info:
  title: moonrank
  version: "1"
  description: >-
    The routes of `moonrank serve`. Times are Unix time and durations are seconds. Fields may be
    added to any reply, and none is ever removed. An empty parameter is the same as none, and an
    unknown one is rejected. Each reply comes from one publication of the queue, and its header
    `Moonrank-Generation` says under which configuration. Pages of a list fit together only if their
    `Moonrank-Revision` is the same.
  license: {name: MIT, identifier: MIT}
tags:
  - {name: feed, description: These exist only under `serve --feed`.}
paths:
  /:
    get:
      summary: The page
      responses:
        "200": {description: The page., content: {text/html: {}}}
  /openapi.yaml:
    get:
      summary: This file
      responses:
        "200": {description: This file., content: {text/plain: {}}}
  /api/v1/jobs:
    get:
      summary: A page of the queue
      description: What `rank --format json` prints. Filters hide rows and leave the ranks alone.
      parameters:
        - {name: user, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: account, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: partition, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: qos, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: queue, in: query, description: Leaves of the queue tree., schema: {$ref: "#/components/schemas/Names"}}
        - {name: state, in: query, schema: {enum: [ready, blocked, held]}}
        - name: case
          in: query
          description: With `any`, a single name that no job has stands for one that differs only in case.
          schema: {enum: [any]}
        - name: q
          in: query
          description: A string to find, in any case, in the id, name, user or account; or an array or its task, as in `4711_3`.
          schema: {type: string, maxLength: 200}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 5000, default: 1000}}
      responses:
        "200":
          description: Ready rows in order, then blocked and held ones.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ranking"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      tags: [feed]
      security: [{token: []}]
      summary: Submit jobs, all or none
      description: A known job that is sent again changes nothing. With other fields the status is 409.
      parameters:
        - {$ref: "#/components/parameters/SentAt"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}
      responses:
        "200":
          description: They are on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      summary: Why a pending job stands where it does
      description: What `explain --format json` prints. For a running job the status is 409.
      parameters:
        - {name: partition, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: vs, in: query, description: A job to compare it with., schema: {type: string}}
        - name: id
          in: query
          description: Stands for an empty id in the path. Clients take `.` and `..` out of a path.
          schema: {type: string}
      responses:
        "200":
          description: One row for each of its partitions, the best first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      tags: [feed]
      security: [{token: []}]
      summary: Change a job's fields, its state, or both
      description: >-
        The fields change first. If the action is rejected, they do not. With `run`, a job that is not
        in that run gets a 409, unless this repeats the change that ended it.
      parameters:
        - {name: id, in: query, description: Stands for an empty id in the path., schema: {type: string}}
        - {$ref: "#/components/parameters/SentAt"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}
      responses:
        "200":
          description: The job as it now stands.
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      tags: [feed]
      security: [{token: []}]
      summary: Cancel a job
      description: Cancelling it again succeeds too.
      parameters:
        - {name: id, in: query, description: Stands for an empty id in the path., schema: {type: string}}
      responses:
        "200":
          description: It is cancelled.
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/take:
    post:
      tags: [feed]
      security: [{token: []}]
      summary: Start the best ready job that fits, or several
      description: Each parameter may be a member of the body instead. A resource not named has no limit.
      parameters:
        - {name: partition, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: account, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {name: queue, in: query, description: Each admits the queues below it too., schema: {$ref: "#/components/schemas/Names"}}
        - {name: nodes, in: query, schema: {type: integer, minimum: 0}}
        - {name: cpus, in: query, schema: {type: integer, minimum: 0}}
        - {name: gpus, in: query, schema: {type: integer, minimum: 0}}
        - {name: memory, in: query, description: MiB or as in `4G`., schema: {type: string}}
        - {name: time_limit, in: query, description: Seconds or as in `2h`., schema: {type: string}}
        - {name: resources, in: query, description: "As in `fpga=2,licence=0`. In a body it may be an object.", schema: {type: string}}
        - {name: one_task, in: query, description: Start only the next task of an array., schema: {type: boolean}}
        - name: count
          in: query
          description: The most jobs to start. They share `cpus`, `gpus`, `memory` and `resources`.
          schema: {type: integer, minimum: 1, maximum: 1000}
        - {name: lease, in: query, description: The job is requeued after this long without a heartbeat., schema: {type: string}}
        - {name: wait, in: query, description: How long to wait for a job; up to `10m`., schema: {type: string}}
        - {name: key, in: query, description: The same key returns the same job while that runs., schema: {type: string, maxLength: 200}}
        - {name: Idempotency-Key, in: header, description: Stands for `key`., schema: {type: string}}
      requestBody:
        content: {application/json: {schema: {type: object}}}
      responses:
        "200":
          description: The job, now running. With `count`, a list of them.
          content: {application/json: {schema: {$ref: "#/components/schemas/Taken"}}}
        "204": {description: No ready job fits.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/running:
    get:
      tags: [feed]
      security: [{token: []}]
      summary: A page of the running jobs
      description: They are in the order of the bytes of their ids.
      parameters:
        - {name: after, in: query, description: The last id of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 5000, default: 1000}}
      responses:
        "200":
          description: The jobs.
          content: {application/json: {schema: {$ref: "#/components/schemas/Running"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/forecast:
    get:
      summary: The priorities of one or two jobs over time, if nothing else changes
      parameters:
        - {name: job, in: query, required: true, schema: {type: string}}
        - {name: vs, in: query, schema: {type: string}}
        - {name: partition, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - {$ref: "#/components/parameters/Horizon"}
      responses:
        "200":
          description: A series for each job, in the first partition that they share, or else for its best row.
          content: {application/json: {schema: {$ref: "#/components/schemas/Forecast"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/starts:
    get:
      summary: When waiting jobs should start, and what keeps each waiting
      description: >-
        What `when --format json` prints. It waits up to 30 s for the first forecast, and for one
        that has a job which is asked for alone. Each new forecast is a new revision of the status.
        `try` and `suggest` run the model, which is rate-limited (429). Under `web.anonymize` they
        are only for the viewer's own jobs (403).
      parameters:
        - {name: user, in: query, schema: {$ref: "#/components/schemas/Names"}}
        - name: id
          in: query
          description: Job ids with commas. Those that are not waiting are left out, and the rest keep this order.
          schema: {type: string}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 20000, default: 20000}}
        - name: try
          in: query
          description: A change to the job `id`, as in `time_limit=2h`, or a new job, as in `user=ann,nodes=4`.
          schema: {type: string}
        - {name: suggest, in: query, description: "With 1, adds suggestions for the job `id`.", schema: {enum: [0, 1]}}
      responses:
        "200":
          description: The jobs. Without a forecast none has a start.
          content: {application/json: {schema: {$ref: "#/components/schemas/Starts"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/user:
    get:
      summary: A user's waiting jobs, limits and fair share
      description: >-
        What `user --format json` prints. Under `web.anonymize` it is only for the viewer (403).
      parameters:
        - {name: name, in: query, description: By default the viewer., schema: {type: string}}
      responses:
        "200":
          description: Without a forecast the lists are empty.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/plan:
    get:
      summary: The planned use of each partition over the next day
      description: >-
        Counts the jobs that are running or waiting now, and none that may yet be submitted.
      responses:
        "200":
          description: Without a forecast the lists are empty.
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/histogram:
    get:
      summary: Ready rows by priority
      parameters:
        - {name: partition, in: query, description: One name., schema: {type: string}}
        - {name: buckets, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: scale, in: query, schema: {enum: [linear, log], default: linear}}
      responses:
        "200":
          description: At most that many buckets, the lowest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Histogram"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/history:
    get:
      summary: The past of one job, or without `job` the counters since the server started
      parameters:
        - name: job
          in: query
          description: A job's id, also after it has ended. This needs `serve --history`.
          schema: {type: string}
        - name: vs
          in: query
          description: Another job, to learn why one of the two started first.
          schema: {type: string}
      responses:
        "200":
          description: >-
            Without `job`, a sample for each publication, at most 2,048; older ones are thinned.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/History"
                  - $ref: "#/components/schemas/JobHistory"
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/accuracy:
    get:
      summary: How well past forecasts came true
      description: >-
        Compares the first forecast of each of the last 1,000 jobs to start with its real start.
        This needs `serve --history`.
      responses:
        "200":
          description: Times are in seconds. A mean of no jobs is null.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accuracy"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/policies:
    get:
      summary: The site factors
      responses:
        "200":
          description: In the order of the configuration.
          content: {application/json: {schema: {$ref: "#/components/schemas/Policies"}}}
  /api/v1/curve:
    get:
      summary: A site factor's points against wait, for several time limits
      parameters:
        - {name: policy, in: query, required: true, description: Its name., schema: {type: string}}
        - name: job
          in: query
          description: The job that supplies all other fields; by default the first in the queue.
          schema: {type: string}
        - {$ref: "#/components/parameters/Horizon"}
      responses:
        "200":
          description: A series for each time limit.
          content: {application/json: {schema: {$ref: "#/components/schemas/Curve"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/status:
    get:
      summary: The state of the server
      parameters:
        - name: after
          in: query
          description: While this is the newest `revision`, the reply waits for a newer one.
          schema: {type: integer}
        - name: wait
          in: query
          description: The longest that it waits, up to `60s`. It needs `after`.
          schema: {type: string, default: 25s}
      responses:
        "200":
          description: The state.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      summary: Metrics for Prometheus
      responses:
        "200": {description: The text format., content: {text/plain: {}}}
  /healthz:
    get:
      summary: Whether passes are on time
      responses:
        "200": {description: They are., content: {text/plain: {}}}
        "503": {description: A pass is overdue by half a period and 10 s., content: {text/plain: {}}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The word in the file that `--token-file` names.}
  parameters:
    SentAt:
      name: sent_at
      in: query
      description: The time by the sender's clock. The body's times are moved to the daemon's.
      schema: {type: string}
    Horizon:
      name: horizon
      in: query
      description: A duration such as `6h`, up to `30d`. It is covered in 48 steps.
      schema: {type: string, default: 1d}
  responses:
    Refusal:
      description: >-
        400 a bad request; 401 a wrong token; 403 an unknown Host or a hidden name; 404 no such job or
        route; 405 a wrong method; 409 the id is taken, or the job's state or run does not allow it; 413
        too large; 415 compressed; 429 and 503 try again shortly; 507 the feed's file cannot be written.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
  schemas:
    Names: {type: string, description: Up to 64 names with commas.}
    Pass:
      type: object
      properties:
        wall_seconds: {type: number}
        cpu_seconds: {type: number}
        site_factors:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              mode: {enum: [native, interpreted]}
              shadow: {type: boolean}
              cpu_seconds: {type: number}
              errors: {type: integer, description: Pending jobs for which it fails.}
              error: {type: [string, "null"], description: The first failure.}
    Row:
      type: object
      description: Under `web.anonymize`, private fields and errors that the viewer may not see are `(hidden)`.
      properties:
        id: {type: string}
        partition: {type: string}
        # Written by ./dev generate from engine/jobs/fields.h: row_schema.
        nodes: {type: integer, description: "Nodes; by default 1."}
        cpus: {type: integer, description: "CPUs in all; by default 1."}
        gpus: {type: integer, description: "GPUs in all."}
        name: {type: string, description: "Its name. Private."}
        user: {type: string, description: "Its owner. Private."}
        account: {type: string, description: "The account that it is charged to. Private."}
        qos: {type: string, description: "Its quality of service."}
        queue: {type: string, description: "Its leaf of the queue tree, as in `root.tenants.a`. Private."}
        # End of generated lines.
        state: {enum: [ready, blocked, held]}
        rank: {type: [integer, "null"]}
        partition_rank: {type: [integer, "null"]}
        tier: {type: integer}
        priority: {type: integer}
        fixed_priority: {type: [integer, "null"], description: It replaces the sum.}
        slurm_priority: {type: [integer, "null"], description: "Slurm's own, if the row is ready. Only jobs from Slurm have this and the next."}
        slurm_rank: {type: [integer, "null"], description: Its rank by Slurm's own priorities and tiers.}
        reason: {type: [string, "null"], description: "Why Slurm says it waits, as in Resources."}
        wait: {type: integer}
        submit: {type: integer}
        future: {type: boolean, description: Its submit time is still ahead.}
        time_limit: {type: [number, "null"], description: Null if unlimited.}
        factors:
          type: object
          description: Points. `nice` is subtracted, and `site` is the sum of `site_factors`.
          properties:
            age: {type: number}
            assoc: {type: number}
            fairshare: {type: number}
            job_size: {type: number}
            partition: {type: number}
            qos: {type: number}
            tres: {type: number}
            site: {type: integer}
            nice: {type: integer}
        site_factors:
          type: object
          description: Points by name, `manual` first. Those of a shadow factor are not counted.
          additionalProperties: {type: integer}
        errors:
          type: object
          description: Why site factors fail for this job, by name.
          additionalProperties: {type: string}
    Ranking:
      type: object
      properties:
        now: {type: integer}
        total: {type: integer, description: Rows that pass the filters.}
        pass: {$ref: "#/components/schemas/Pass"}
        jobs: {type: array, items: {$ref: "#/components/schemas/Row"}}
    Place:
      allOf:
        - {$ref: "#/components/schemas/Row"}
        - type: object
          properties:
            begin_time: {type: [integer, "null"], description: It may not start before this.}
            ready_rows: {type: integer}
            partition_ready_rows: {type: integer}
            summary: {type: string, description: Where it stands and what holds it back.}
            terms:
              type: array
              items:
                type: object
                properties:
                  name: {type: string}
                  kind: {enum: [builtin, site, manual, nice]}
                  input: {type: string, description: In words.}
                  value: {type: [number, "null"], description: Before the weight.}
                  weight: {type: number}
                  points: {type: number, description: What it adds to the priority.}
                  whole_points: {type: number, description: Rounded so that the terms add up to the priority.}
                  share: {type: number, description: Of all points taken as positive; signed.}
                  shadow: {type: boolean}
                  error: {type: [string, "null"]}
    Explanation:
      type: object
      properties:
        now: {type: integer}
        id: {type: string}
        start: {$ref: "#/components/schemas/Start"}
        slurm_start: {type: [integer, "null"]}
        cause:
          description: This and the two before it are absent if the latest forecast lacks the job.
          $ref: "#/components/schemas/Cause"
        rows: {type: array, items: {$ref: "#/components/schemas/Place"}}
        versus:
          type: object
          description: Only with `vs`.
          properties:
            partition: {type: string, description: That of the one of `rows` which is compared.}
            ahead: {type: [string, "null"], description: Null if neither is ready.}
            decided_by: {enum: [state, expedited, preemption, reservation, tier, queue, priority, submit, id]}
            overtakes_at: {type: [integer, "null"]}
            regains_at: {type: [integer, "null"], description: When `ahead` then goes first again.}
            horizon: {type: integer, description: How far ahead those were looked for.}
            summary: {type: string}
            row: {$ref: "#/components/schemas/Place"}
    Start:
      type: [object, "null"]
      description: Four real starts in five should fall from `early` to `late`. Null if there is none to give.
      properties:
        expected: {type: integer}
        early: {type: integer}
        late: {type: integer}
    Cause:
      type: object
      description: What keeps a job waiting. Times in `text` are in the server's time zone.
      properties:
        code: {enum: [held, dependency, begin_time, array_throttle, never, limit, reservation, nodes_down, resources, priority]}
        text: {type: string, description: One to three plain sentences.}
        preempted: {type: boolean, description: The job has run and was preempted.}
    ForecastBasis:
      type: object
      description: What the forecast rests on.
      properties:
        available: {type: boolean}
        runs: {type: integer, description: Simulations behind it.}
        history_jobs: {type: integer, description: Ended jobs from which run times were drawn.}
        horizon: {type: [integer, "null"], description: "If the queue was too large to simulate to its end, the time reached."}
        notes:
          type: array
          description: Sentences to show with it, such as why there is no forecast or that it rests on time limits.
          items: {type: string}
    JobStart:
      type: object
      properties:
        id: {type: string, description: "As in `/api/v1/jobs`, or `new` for a job that is only tried."}
        user: {type: string, description: Private.}
        start: {$ref: "#/components/schemas/Start"}
        slurm_start: {type: [integer, "null"], description: Slurm's own estimate.}
        cause: {$ref: "#/components/schemas/Cause"}
    Suggestion:
      type: object
      description: A change that made the job start sooner in the model.
      properties:
        try: {type: string, description: "The change, as `try` takes it."}
        text: {type: string}
        command: {type: string, description: The scontrol command that makes the change.}
        start: {$ref: "#/components/schemas/Start"}
    Starts:
      type: object
      description: The reply of `/api/v1/starts`.
      properties:
        now: {type: integer}
        forecast: {$ref: "#/components/schemas/ForecastBasis"}
        total: {type: integer, description: Jobs that pass the filters.}
        jobs: {type: array, description: By expected start., items: {$ref: "#/components/schemas/JobStart"}}
        try: {type: string, description: "Only with `try`. `jobs` then has the one job, as changed."}
        unchanged:
          description: Only with `try` and `id`. The job as it is.
          $ref: "#/components/schemas/JobStart"
        suggestions: {type: array, description: "Only with `suggest`, the best first.", items: {$ref: "#/components/schemas/Suggestion"}}
    User:
      type: object
      description: The reply of `/api/v1/user`.
      properties:
        now: {type: integer}
        forecast: {$ref: "#/components/schemas/ForecastBasis"}
        user: {type: string}
        running: {type: integer, description: Jobs and array tasks.}
        total: {type: integer, description: Waiting jobs.}
        jobs: {type: array, description: The first 1000 of them., items: {$ref: "#/components/schemas/JobStart"}}
        limits:
          type: array
          items:
            type: object
            properties:
              name: {type: string, description: "Slurm's, as in MaxTRESPerUser."}
              owner: {type: string, description: "Who sets it, as in `QOS gpu` or `account physics`."}
              scope: {enum: [user, account, group, run_minutes, job, node]}
              resource: {enum: [jobs, cpus, memory, nodes, gpus, time]}
              most: {type: integer, description: Memory is in MiB and time in seconds.}
              in_use: {type: [integer, "null"], description: Null for a limit on each job or node.}
              text: {type: string}
        shares:
          type: array
          description: One for each of the user's associations. Empty if fair share has no weight.
          items:
            type: object
            properties:
              account: {type: string}
              partition: {type: string, description: Empty unless the association is for one partition.}
              factor: {type: number, description: "The fair-share factor, from 0 to 1."}
              weight: {type: integer, description: The points that a factor of 1 gives.}
              share: {type: number, description: "The user's part of the cluster, from 0 to 1."}
              usage: {type: number, description: "The user's part of all recent usage, from 0 to 1."}
              text: {type: string}
              recovery:
                type: object
                description: The factor if the user submits nothing more and everyone else goes on as lately.
                properties:
                  times: {type: array, items: {type: integer}}
                  factors: {type: array, items: {type: number}}
                  text: {type: string}
    Plan:
      type: object
      description: The reply of `/api/v1/plan`. Each series has a mean over the runs for each of `times`.
      properties:
        now: {type: integer}
        forecast: {$ref: "#/components/schemas/ForecastBasis"}
        times: {type: array, description: "Every 15 minutes for a day, or up to the horizon.", items: {type: integer}}
        partitions:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              nodes: {type: integer}
              cpus: {$ref: "#/components/schemas/PlannedUse"}
              gpus: {$ref: "#/components/schemas/PlannedUse"}
              reservations:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string, description: "Private, unless it is for maintenance."}
                    kind: {enum: [maintenance, reservation, down]}
                    start: {type: integer}
                    end: {type: [integer, "null"]}
                    nodes: {type: integer, description: "Of this partition, like the next two."}
                    cpus: {type: integer}
                    gpus: {type: integer}
    PlannedUse:
      type: object
      description: Counts the jobs of this partition only, though other partitions may share its nodes.
      properties:
        total: {type: integer, description: What the partition has.}
        running: {type: array, description: Held by jobs that are running now., items: {type: number}}
        waiting: {type: array, description: Held by jobs that are waiting now., items: {type: number}}
    Steps:
      type: array
      description: Null where a policy failed or the request's 25 ms ran out.
      items: {type: [integer, "null"]}
    Forecast:
      type: object
      properties:
        times: {type: array, items: {type: integer}}
        series:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              partition: {type: string}
              tier: {type: integer}
              priorities: {$ref: "#/components/schemas/Steps"}
    Curve:
      type: object
      properties:
        policy: {type: string}
        job: {type: [string, "null"], description: Null if the queue is empty.}
        waits: {type: array, items: {type: integer}}
        points: {$ref: "#/components/schemas/Steps", description: With the job's own time limit.}
        series:
          type: array
          items:
            type: object
            properties:
              time_limit: {type: integer}
              points: {$ref: "#/components/schemas/Steps"}
    Histogram:
      type: object
      properties:
        now: {type: integer}
        total: {type: integer}
        exact: {type: boolean, description: Each priority that occurs has a bucket of its own.}
        buckets:
          type: array
          items:
            type: object
            description: Both ends are included.
            properties: {from: {type: integer}, to: {type: integer}, count: {type: integer}}
    History:
      type: object
      properties:
        samples:
          type: array
          items:
            type: object
            properties: {time: {type: number}, nsubmitted: {type: integer}, nready: {type: integer}}
    Sample:
      type: [object, "null"]
      description: Where a job stood at one moment, in its best partition.
      properties:
        time: {type: integer}
        state: {enum: [ready, blocked, held, running]}
        cause: {type: [string, "null"], description: The code of the forecast's cause.}
        reason: {type: [string, "null"], description: The scheduler's pending reason.}
        rank: {type: [integer, "null"]}
        partition_rank: {type: [integer, "null"]}
        priority: {type: [integer, "null"]}
        factors: {type: object, additionalProperties: {type: integer}, description: Points by name.}
        start:
          type: [object, "null"]
          properties:
            expected: {type: integer}
            early: {type: [integer, "null"]}
            late: {type: [integer, "null"]}
        slurm_start: {type: [integer, "null"]}
    PastJob:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        user: {type: string}
        account: {type: string}
        partitions: {type: string}
        qos: {type: string}
        nodes: {type: integer}
        cpus: {type: integer}
        gpus: {type: integer}
        time_limit: {type: [integer, "null"]}
        submit: {type: integer}
        state:
          enum: [ready, blocked, held, running, ended, left]
          description: A job that has `left` was last seen waiting.
        started:
          type: [object, "null"]
          description: Its latest start. The last three fields are null unless the pass before saw it ready.
          properties:
            time: {type: integer}
            partition: {type: string}
            priority: {type: [integer, "null"]}
            partition_rank: {type: [integer, "null"]}
            passed: {type: [integer, "null"], description: Jobs ahead of it that were left waiting.}
        left_at: {type: [integer, "null"], description: The first pass that no longer saw it.}
        summary: {type: string}
        yesterday: {$ref: "#/components/schemas/Sample"}
        samples: {type: array, maxItems: 32, items: {$ref: "#/components/schemas/Sample"}}
    JobHistory:
      allOf:
        - $ref: "#/components/schemas/PastJob"
        - type: object
          properties:
            now: {type: integer, description: The last pass that was recorded.}
            versus:
              type: object
              description: Only with `vs`.
              properties:
                decided_by:
                  enum: [priority, backfill, at_once, partition, reservation, limit, not_ready,
                         submitted_later, unknown, null]
                first: {type: [string, "null"], description: The id of the job that started first.}
                summary: {type: string}
                job: {$ref: "#/components/schemas/PastJob"}
    Accuracy:
      type: object
      properties:
        jobs: {type: integer}
        in_range: {type: [number, "null"], description: The fraction that started from `early` to `late`.}
        mean_error: {type: [number, "null"]}
        mean_wait: {type: [number, "null"], description: From the forecast to the start.}
        slurm:
          type: object
          description: The jobs among them for which Slurm had an estimate.
          properties:
            jobs: {type: integer}
            mean_error: {type: [number, "null"], description: Of Slurm's estimates.}
            own_mean_error: {type: [number, "null"], description: Of the forecasts.}
        waits:
          type: array
          items: {type: object, properties: {expected: {type: integer}, real: {type: integer}}}
    Policies:
      type: object
      properties:
        policies:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              policy: {type: [string, "null"], description: Its file. Null for a factor in C.}
              origin: {enum: [shipped, file, formula, string, null]}
              description: {type: string}
              hash: {type: [string, "null"]}
              weight: {type: number}
              min: {type: number}
              max: {type: number}
              shadow: {type: boolean}
              mode: {enum: [native, interpreted]}
              reason: {type: [string, "null"], description: Why it is interpreted.}
              line: {type: integer, description: The line that the reason is about; or 0.}
              cpu_seconds: {type: number}
              errors: {type: integer}
              error: {type: [string, "null"]}
              params:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    type: {enum: [number, duration, time, string, boolean, table, file]}
                    help: {type: string}
                    value: {type: string}
                    default: {type: string}
                    given: {type: boolean}
              source: {type: [string, "null"], description: Null under `web.anonymize`.}
    Status:
      type: object
      properties:
        version: {type: string}
        instance: {type: integer, description: "It differs after a restart, when `revision` begins again."}
        revision: {type: integer, description: Publications so far.}
        generation: {type: integer, description: Configurations loaded.}
        reload_error: {type: [string, "null"]}
        source: {type: string}
        source_error: {type: [string, "null"], description: Why the jobs are out of date.}
        warning: {type: [string, "null"], description: Such as why write-back fails.}
        write_back:
          type: [object, "null"]
          description: Null without `--write-back`.
          properties:
            written: {type: integer, description: Updates that Slurm has accepted.}
            refused: {type: integer, description: "Updates that it has rejected, put off or not answered."}
            behind: {type: integer, description: Jobs that wait for an update.}
            skipped: {type: integer, description: Jobs that scontrol cannot modify.}
            rate: {type: number, description: The most updates a second.}
            rate_limited: {type: boolean, description: Slurm's rate limit sets that rate.}
        stale: {type: boolean, description: The source has failed or a pass is overdue.}
        now: {type: integer, description: The time that the last pass scored for.}
        pass_age: {type: integer, description: Seconds since it ran.}
        utc_offset: {type: integer, description: "Of the server's time zone, in seconds."}
        anonymized: {type: boolean}
        has_history: {type: boolean, description: The server runs with `--history`.}
        queue_tree: {type: boolean, description: "Ranks follow a queue tree, and not priorities alone."}
        viewer: {type: [string, "null"], description: As a trusted proxy names them.}
        passes: {type: integer}
        nsubmitted: {type: integer}
        nready: {type: integer}
        nblocked: {type: integer}
        nheld: {type: integer}
        nrunning: {type: integer}
        nfuture: {type: integer, description: Pending jobs whose submit time is still ahead.}
        max_priority: {type: integer}
        calc_period: {type: integer}
        weights: {type: object, additionalProperties: {type: integer}}
        partitions:
          type: array
          description: Those with pending jobs, up to 1,000.
          items:
            type: object
            properties:
              name: {type: string}
              tier: {type: integer}
              nready: {type: integer}
              npending: {type: integer, description: "Ready, blocked and held jobs."}
              first:
                type: [object, "null"]
                description: The ready job that goes first.
                properties: {id: {type: string}, priority: {type: integer}}
        descriptions: {type: object, description: Of the site factors., additionalProperties: {type: string}}
        pass: {$ref: "#/components/schemas/Pass"}
    Fields:
      type: object
      description: >-
        Any of the fields of a `Job`, spelled as in a job file, and `sent_at`. An extra cannot be an
        array or an object.
    Submission:
      description: Each job needs an `id`. Its `submit` is by default the daemon's time. Other keys go to `extra`.
      oneOf:
        - {$ref: "#/components/schemas/Fields"}
        - {type: array, items: {$ref: "#/components/schemas/Fields"}}
    Change:
      type: object
      description: Also any `Fields`, and no other key; null unsets one. Give `action` or `state`, not both.
      properties:
        action: {enum: [hold, release, block, start, requeue, heartbeat, finish, cancel]}
        state: {enum: [held, ready, blocked, running, finished, cancelled]}
        run: {type: [string, "null"], description: "The run that is meant, as the job's `run` named it."}
        lease: {type: [string, integer, "null"], description: A duration for `start` or `heartbeat`.}
        delay: {type: [string, integer, "null"], description: "With `requeue`, how long the job stays blocked."}
        keep_seniority: {type: [boolean, "null"], description: "With `requeue`, its wait does not begin anew."}
        resources: {type: [object, "null"], description: Replaces all of them.}
    Receipt:
      type: object
      properties:
        notes: {type: array, description: Remarks on keys that are not fields., items: {type: string}}
        submitted: {type: integer}
        unchanged: {type: integer, description: Jobs that had been sent before.}
    Job:
      type: object
      properties:
        # Written by ./dev generate from engine/jobs/fields.h: job_schema.
        id: {type: string, description: "Any string that no other job has."}
        state: {enum: [ready, blocked, held, running], description: "`ready`, `blocked`, `held` or `running`."}
        submit: {type: integer, description: "When it was submitted. In Unix time."}
        eligible: {type: ["integer", "string", "null"], description: "When its wait begins to count; by default `submit`. In Unix time. May be `never`. Null means the default."}
        start: {type: integer, description: "When it started; 0 until it runs. In Unix time."}
        deadline: {type: ["integer", "string"], description: "When it must have ended, if ever. In Unix time. May be `never`."}
        time_limit: {type: ["integer", "string", "null"], description: "The time that it asks for; by default its partition's maximum. In seconds. May be `unlimited`. Null means the default."}
        nodes: {type: integer, description: "Nodes; by default 1."}
        cpus: {type: integer, description: "CPUs in all; by default 1."}
        gpus: {type: integer, description: "GPUs in all."}
        memory: {type: integer, description: "Memory in all. In MiB."}
        nice: {type: integer, description: "Subtracted from the priority."}
        restarts: {type: integer, description: "How often it was requeued."}
        tasks: {type: integer, description: "Pending tasks of an array; by default 1."}
        manual: {type: integer, description: "Site points set by an administrator."}
        fixed_priority: {type: integer, description: "Replaces the sum of the factors, unless it is 0."}
        name: {type: string, description: "Its name."}
        user: {type: string, description: "Its owner."}
        group: {type: string, description: "Its owner's group."}
        account: {type: string, description: "The account that it is charged to."}
        qos: {type: string, description: "Its quality of service."}
        application: {type: string, description: "The application or workflow that it belongs to."}
        reservation: {type: string, description: "The reservation that it asks for."}
        comment: {type: string, description: "Its owner's comment."}
        admin_comment: {type: string, description: "An administrator's comment."}
        partitions: {type: string, description: "One partition, or several with commas."}
        queue: {type: string, description: "Its leaf of the queue tree, as in `root.tenants.a`."}
        # End of generated lines.
        extra: {type: object, additionalProperties: {type: string}}
        run: {type: [string, "null"], description: Names this run of it. Null unless it is running.}
        partition: {type: [string, "null"], description: Where a take or `start` put it.}
        key: {type: [string, "null"], description: Of the take that started this run.}
        resources: {type: object, description: What it asks for beyond the fields above., additionalProperties: {type: number}}
        array_task: {type: integer, description: "The number of an array's next task, or of the task that it is."}
        lease_expires: {type: [integer, "null"], description: The last second of its lease. In Unix time.}
        delayed_until: {type: [integer, "null"], description: The last second of a requeue's delay. In Unix time.}
    Taken:
      oneOf:
        - {$ref: "#/components/schemas/Job"}
        - {type: object, properties: {jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}}}
    Changed:
      oneOf:
        - {$ref: "#/components/schemas/Job"}
        - {type: object, properties: {id: {type: string}, state: {enum: [finished, cancelled]}}}
    Running:
      type: object
      properties:
        total: {type: integer}
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
