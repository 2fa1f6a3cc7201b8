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

/** What each route answers. `job` is /jobs/{id}. */
interface Replies {
  status: Status;
  jobs: { total: number; pass: Pass; jobs: Row[] };
  job: { rows: JobRow[]; versus?: Versus };
  forecast: { times: number[]; series: { id: string; tier: number; priorities: Steps }[] };
  histogram: { total: number; exact: boolean; buckets: { from: number; to: number; count: number }[] };
  history: { samples: { time: number; nsubmitted: number; nready: number }[] };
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
