// The parts of ../openapi.yaml that the page reads. Only the type checker sees this file.

type Steps = (number | null)[];

interface Pass {
  wall_seconds: number;
  cpu_seconds: number;
  site_factors: { name: string; mode: string; shadow: boolean; cpu_seconds: number; errors: number }[];
}

interface Partition {
  name: string;
  tier: number;
  nready: number;
  npending: number;
  first: { id: string; priority: number } | null;
}

interface Status {
  version: string;
  instance: number;
  revision: number;
  generation: number;
  reload_error: string | null;
  source: string;
  source_error: string | null;
  warning: string | null;
  stale: boolean;
  now: number;
  pass_age: number;
  anonymized: boolean;
  has_history: boolean;
  utc_offset: number;
  queue_tree: boolean;
  viewer: string | null;
  passes: number;
  nsubmitted: number;
  nready: number;
  nblocked: number;
  nheld: number;
  nrunning: number;
  nfuture: number;
  calc_period: number;
  partitions: Partition[];
  descriptions: Record<string, string>;
  pass: Pass;
}

interface Row {
  id: string;
  partition: string;
  user: string;
  account: string;
  qos: string;
  queue: string;
  name: string;
  state: "ready" | "blocked" | "held";
  reason: string | null;
  rank: number | null;
  partition_rank: number | null;
  tier: number;
  priority: number;
  fixed_priority: number | null;
  wait: number;
  submit: number;
  future: boolean;
  time_limit: number | null;
  nodes: number;
  cpus: number;
  gpus: number;
  factors: Record<string, number>;
  site_factors: Record<string, number>;
  errors: Record<string, string>;
}

interface Term {
  name: string;
  input: string;
  value: number | null;
  weight: number;
  points: number;
  whole_points: number;
  share: number;
  shadow: boolean;
  error: string | null;
}

interface JobRow extends Row {
  begin_time: number | null;
  ready_rows: number;
  partition_ready_rows: number;
  summary: string;
  terms: Term[];
}

interface Versus {
  decided_by: string;
  partition: string;
  ahead: string | null;
  overtakes_at: number | null;
  regains_at: number | null;
  summary: string;
  row: JobRow;
}

interface Policy {
  name: string;
  policy: string | null;
  origin: "shipped" | "file" | "formula" | "string" | null;
  description: string;
  hash: string | null;
  weight: number;
  min: number;
  max: number;
  shadow: boolean;
  mode: "native" | "interpreted";
  reason: string | null;
  line: number;
  cpu_seconds: number;
  errors: number;
  error: string | null;
  params: { name: string; help: string; value: string; default: string; given: boolean }[];
  source: string | null;
}

interface StartRange {
  expected: number;
  early: number;
  late: number;
}

interface Start {
  id: string;
  start: StartRange | null;
  slurm_start: number | null;
  cause: { code: string; text: string; preempted: boolean };
}

interface Suggestion {
  text: string;
  command: string;
  start: StartRange | null;
}

interface Forecast {
  now: number;
  forecast: { available: boolean; notes: string[] };
}

interface Limit {
  name: string;
  owner: string;
  scope: string;
  resource: "jobs" | "cpus" | "memory" | "nodes" | "gpus" | "time";
  most: number;
  in_use: number | null;
  text: string;
}

interface Share {
  account: string;
  partition: string;
  factor: number;
  share: number;
  usage: number;
  text: string;
  recovery: { times: number[]; factors: number[]; text: string };
}

interface PlannedUse {
  total: number;
  running: number[];
  waiting: number[];
}

interface PlannedPartition {
  name: string;
  nodes: number;
  cpus: PlannedUse;
  gpus: PlannedUse;
  reservations: {
    name: string; kind: "maintenance" | "reservation" | "down"; start: number; end: number | null; nodes: number;
  }[];
}

interface Sample {
  time: number;
  state: string;
  cause: string | null;
  reason: string | null;
  partition_rank: number | null;
  priority: number | null;
  factors: Record<string, number>;
  start: StartRange | null;
}

interface PastJob extends Pick<Row, "id" | "name" | "user" | "account" | "qos" | "nodes" | "cpus" | "gpus"> {
  partitions: string;
  time_limit: number | null;
  submit: number;
  state: string;
  started: { time: number; partition: string } | null;
  left_at: number | null;
  summary: string;
  yesterday: Sample | null;
  samples: Sample[];
}

interface JobHistory extends PastJob {
  now: number;
  versus?: { summary: string; job: PastJob };
}

interface Accuracy {
  jobs: number;
  in_range: number | null;
  mean_error: number | null;
  mean_wait: number | null;
  slurm: { jobs: number; mean_error: number | null; own_mean_error: number | null };
  waits: { expected: number; real: number }[];
}

/** What each route answers. `job` is /jobs/{id}, and `jobHistory` is /history with a job. */
interface Replies {
  status: Status;
  jobs: { total: number; pass: Pass; jobs: Row[] };
  job: { rows: JobRow[]; versus?: Versus } & (Start | { cause?: undefined });
  forecast: { times: number[]; series: { id: string; tier: number; priorities: Steps }[] };
  histogram: { total: number; exact: boolean; buckets: { from: number; to: number; count: number }[] };
  history: { samples: { time: number; nsubmitted: number; nready: number }[] };
  jobHistory: JobHistory;
  accuracy: Accuracy;
  starts: Forecast & { jobs: Start[]; unchanged?: Start; suggestions?: Suggestion[] };
  user: Forecast & { user: string; running: number; total: number; jobs: Start[]; limits: Limit[]; shares: Share[] };
  plan: Forecast & { times: number[]; partitions: PlannedPartition[] };
  policies: { policies: Policy[] };
  curve: { job: string | null; waits: number[]; points: Steps; series: { time_limit: number; points: Steps }[] };
}

/** The parameters of an address. Empty ones are left out of it. */
type Query = Record<string, string | number | null | undefined>;

/** The parameters of the page's own address. */
type Params = Record<string, string | undefined>;

type Child = Node | string | false | null | undefined | Child[];

interface View {
  title: string;
  content: Child;
}
