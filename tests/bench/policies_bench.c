/* Policies, from columns to points, against C loops and against stock Lua. */
#include "engine/internal.h"
#include "lua/policy.h"
#include "tests/bench/bench.h"
#include "util/column.h"

#include <lauxlib.h>
#include <lualib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __x86_64__
#define FOR_EACH_ISA __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_ISA
#endif

enum { SLOW_ROUNDS = 3 };
enum { MANY_JOBS = 1000000, ACCOUNTS = 100, FIELDS_MAX = 32, MIN_TIME = 600 };

static const mr_scale scale = {1000, -MR_SITE_MAX, MR_SITE_MAX};

/* An engine with one policy. */
static struct {
    mr_engine *engine;
    mr_factor *factor;
    const mr_jobs *jobs;
    mr_view view;
    int32_t *baseline_points;
} current;

static void begin_trial(const char *name, const mr_policy_options *options, size_t jobs)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(name, options, &err);
    bench_require(policy, &err);
    mr_scorer scorer = mr_policy_scorer(policy);
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = name;
    factor.weight = scale.weight;
    mr_rules *rules = bench_rules();
    bench_require(mr_rules_add_scorer(rules, &factor, &scorer, &err) == 0, &err);
    current.engine = bench_engine(rules, jobs);
    current.factor = current.engine->factors->items[0];
    current.jobs = &current.engine->jobs;
    current.view = mr_engine_view(current.engine, BENCH_NOW);
    mr_factor_update(current.factor, &current.engine->jobs, &current.view); /* Shows its peers. */
    bench_require(MR_GROW(current.baseline_points, jobs, &err) == 0, &err);
}

static void end_trial(void)
{
    mr_engine_free(current.engine);
    mr_column_free(current.baseline_points);
    current.baseline_points = NULL;
}

/* Does all that a pass asks of a site factor, with `scorer` in place of the factor's own. */
static void run_policy(void *scorer)
{
    mr_factor *factor = current.factor;
    mr_scorer own = factor->scorer;
    factor->scorer = *(const mr_scorer *)scorer;
    mr_factor_update(factor, &current.engine->jobs, &current.view);
    mr_factor_score(factor, &current.view, &(mr_selection){NULL, current.jobs->end, true});
    factor->scorer = own;
}

static void race(bench_runner *runners, size_t count, int rounds)
{
    size_t jobs = current.jobs->end;
    bench_race(runners, count, jobs, rounds);
    bench_require(!current.factor->failing, &current.factor->error);
    bench_require(memcmp(current.factor->points, current.baseline_points, jobs * sizeof(int32_t)) ==
                      0,
                  &(mr_error){.text = "a baseline gives other points than the policy"});
}

static void run_pass(void *unused)
{
    (void)unused;
    mr_pass(current.engine, BENCH_NOW);
}

static inline double larger(double a, double b)
{
    return a < b ? b : a;
}

static inline int32_t to_points(double score)
{
    double points = larger(score * scale.weight, scale.min);
    return (int32_t)(points > scale.max ? scale.max : points);
}

/* ---- Baselines in C ------------------------------------------------------------------------- */

FOR_EACH_ISA static void fused_xfactor(void *unused)
{
    (void)unused;
    const double *restrict since = current.jobs->numbers[MR_NUMBER_ACCRUES_FROM];
    const double *restrict limits = current.jobs->numbers[MR_NUMBER_TIME_LIMIT];
    int32_t *restrict points = current.baseline_points;
    size_t count = current.jobs->end;
    for (size_t i = 0; i < count; i++)
        points[i] = to_points(mr_wait(since[i], BENCH_NOW) / larger(limits[i], MIN_TIME));
}

/* `power_law` with the exponents of WFP3. */
static void fused_power_law(void *unused)
{
    (void)unused;
    const double *const *columns = current.jobs->numbers;
    for (size_t i = 0; i < current.jobs->end; i++) {
        double wait = mr_wait(columns[MR_NUMBER_ACCRUES_FROM][i], BENCH_NOW);
        double limit = larger(columns[MR_NUMBER_TIME_LIMIT][i], MIN_TIME);
        double cpus = larger(columns[MR_NUMBER_CPUS][i], 1);
        current.baseline_points[i] =
            to_points(200 + 3 * log(wait + 1) - 3 * log(limit) + log(cpus));
    }
}

/* As a scheduler keeps jobs: a list of links to large records, each with its details apart. */
typedef struct {
    char before[200];
    int64_t accrues_from;
    char after[192];
} details;

typedef struct {
    char start[96];
    details *details;
    char middle[400];
    uint32_t time_limit;
    char rest[256];
    int32_t site_factor;
    char end[256];
} record;

typedef struct list_link {
    record *job;
    struct list_link *next;
} list_link;

static list_link *make_list(void)
{
    list_link *first = NULL, **end = &first;
    for (uint32_t slot = 0; slot < current.jobs->end; slot++) {
        record *job = bench_alloc(1, sizeof *job);
        job->details = bench_alloc(1, sizeof *job->details);
        job->details->accrues_from = (int64_t)current.jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot];
        job->time_limit = (uint32_t)current.jobs->numbers[MR_NUMBER_TIME_LIMIT][slot];
        *end = bench_alloc(1, sizeof **end);
        (*end)->job = job;
        end = &(*end)->next;
    }
    return first;
}

static void score_record(record *job)
{
    double wait = mr_wait((double)job->details->accrues_from, BENCH_NOW);
    job->site_factor = to_points(wait / larger(job->time_limit, MIN_TIME));
}

/* A plugin hands its function to the scheduler's list, so the call cannot be inlined. */
static void walk_list(void *list)
{
    void (*volatile visit)(record *) = score_record;
    for (const list_link *link = list; link; link = link->next)
        visit(link->job);
}

static void free_list(list_link *link)
{
    while (link) {
        list_link *next = link->next;
        free(link->job->details);
        free(link->job);
        free(link);
        link = next;
    }
}

static void compare_xfactor(size_t jobs)
{
    begin_trial("xfactor", &(mr_policy_options){0}, jobs);
    bench_runner runners[] = {{run_policy, &current.factor->scorer, 0}, {fused_xfactor, NULL, 0}};
    race(runners, MR_COUNT(runners), bench_rounds(jobs));
    bench_within("against a fused C loop", jobs, runners[0].time, runners[1].time, 1.3);
    if (jobs <= MANY_JOBS) { /* The records take 1.5 kB a job. */
        list_link *list = make_list();
        bench_faster("against a C plugin's list walk", jobs, runners[0].time,
                     bench_time(walk_list, list, jobs), 10);
        free_list(list);
    }
    end_trial();
}

/* ---- Stock Lua ------------------------------------------------------------------------------ */

/* Takes a policy and the parameters given to it. Returns its score, then a job, p and ctx. */
static const char stock_host[] =
    "local policy, given = ...\n"
    "local p, seconds = {}, {s = 1, m = 60, h = 3600, d = 86400}\n"
    "for name, param in pairs(policy.params or {}) do\n"
    "  local value = given[name] or param.default\n"
    "  if param.type == 'duration' and type(value) == 'string' then\n"
    "    value = value == 'unlimited' and math.huge or value:sub(1, -2) * seconds[value:sub(-1)]\n"
    "  end\n"
    "  p[name] = value\n"
    "end\n"
    "if policy.init then policy.init(p) end\n"
    "local now = os.date('*t', given.now)\n"
    "local ctx = {now = given.now, hour = now.hour, weekday = (now.wday + 5) % 7 + 1,\n"
    "  cluster_nodes = given.cluster_nodes}\n"
    "return policy.score, {peers = {}}, p, ctx\n";

static const char stock_params[] =
    "local accounts, now, cluster_nodes = ...\n"
    "local rows = {}\n"
    "for i = 0, accounts - 1 do rows['proj' .. i] = {bonus = i, award = 100, used = 2 * i} end\n"
    "return {file = rows, awards = rows, now = now, cluster_nodes = cluster_nodes}\n";

/* The table has only the fields that the policy names. */
typedef struct {
    lua_State *lua;
    const mr_field *fields[FIELDS_MAX];
    size_t field_count;
} stock;

enum { SCORE = 1, JOB, PARAMS, CTX, PEERS };

static void run_stock(void *data)
{
    const stock *s = data;
    lua_State *lua = s->lua;
    for (uint32_t slot = 0; slot < current.jobs->end; slot++) {
        for (size_t i = 0; i < s->field_count; i++) {
            const mr_field *field = s->fields[i];
            bool is_text = field->type == MR_TYPE_TEXT;
            if (is_text)
                lua_pushstring(lua, mr_jobs_text(current.jobs, field->column, slot));
            else if (field->type == MR_TYPE_FLOAT)
                lua_pushnumber(lua, mr_view_number(&current.view, field->column, slot));
            else
                lua_pushinteger(lua,
                                (lua_Integer)mr_view_number(&current.view, field->column, slot));
            lua_setfield(lua, !is_text && field->column >= MR_NUMBER_PEERS_RANK ? PEERS : JOB,
                         field->name);
        }
        for (int index = SCORE; index <= CTX; index++)
            lua_pushvalue(lua, index);
        if (lua_pcall(lua, 3, 1, 0) != LUA_OK)
            lua_error(lua);
        current.baseline_points[slot] = to_points(lua_tonumber(lua, -1));
        lua_pop(lua, 1);
    }
}

static void add_named_fields(stock *s, const char *source, const mr_field *fields,
                             const char *owner)
{
    const char *examples = strstr(source, "examples =");
    for (; fields->name; fields++) {
        char dotted[64], quoted[64];
        snprintf(dotted, sizeof dotted, "%s.%s", owner, fields->name);
        snprintf(quoted, sizeof quoted, "default = \"%s\"", fields->name);
        const char *at = strstr(source, dotted) ? strstr(source, dotted) : strstr(source, quoted);
        if (at && (!examples || at < examples) && (fields->flags & MR_IN_POLICIES))
            s->fields[s->field_count++] = fields;
    }
}

static stock open_stock(const char *source)
{
    stock s = {.lua = luaL_newstate()};
    luaL_openlibs(s.lua);
    luaL_loadstring(s.lua, stock_host);
    luaL_loadstring(s.lua, source);
    lua_call(s.lua, 0, 1);
    luaL_loadstring(s.lua, stock_params);
    lua_pushinteger(s.lua, ACCOUNTS);
    lua_pushinteger(s.lua, current.view.now);
    lua_pushinteger(s.lua, current.view.cluster_nodes);
    lua_call(s.lua, 3, 1);
    lua_call(s.lua, 2, CTX);
    lua_getfield(s.lua, JOB, "peers");
    add_named_fields(&s, source, mr_fields, "job");
    add_named_fields(&s, source, mr_peer_fields, "peers");
    return s;
}

/* ---- The shipped policies ------------------------------------------------------------------- */

static void write_accounts(char *path)
{
    FILE *file = fdopen(mkstemp(path), "w");
    bench_require(file, &(mr_error){.text = "cannot write a temporary file"});
    fputs("account,bonus,award,used\n", file);
    for (int i = 0; i < ACCOUNTS; i++)
        fprintf(file, "proj%d,%d,100,%d\n", i, i, 2 * i);
    fclose(file);
}

/* The name of its parameter of type `file`, for the caller to free; or NULL. */
static char *file_parameter(const char *name)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(name, &(mr_policy_options){0}, &err);
    bench_require(policy, &err);
    const mr_policy_info *info = mr_policy_describe(policy);
    char *found = NULL;
    for (size_t i = 0; i < info->param_count && !found; i++) {
        if (strcmp(info->params[i].type, "file") == 0)
            found = strdup(info->params[i].name);
    }
    mr_policy_free(policy);
    return found;
}

/* The benchmark's engine has jobs, but no nodes and no past. */
static bool needs_a_cluster(const char *name)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(name, &(mr_policy_options){0}, &err);
    bench_require(policy, &err);
    bool needs = mr_needs_cluster_state(mr_policy_scorer(policy).needs);
    mr_policy_free(policy);
    return needs;
}

static void compare_shipped(const mr_shipped_policy *policy, const char *accounts,
                            double plain_pass)
{
    char *file = file_parameter(policy->name);
    mr_node item = {.key = file, .text = accounts};
    mr_node params = {.kind = MR_NODE_MAPPING, .items = &item, .count = file != NULL};
    begin_trial(policy->name, &(mr_policy_options){.params = &params}, MANY_JOBS);
    mr_error err;
    mr_policy *twin = mr_policy_open(
        policy->name, &(mr_policy_options){.params = &params, .interpret = true}, &err);
    bench_require(twin, &err);
    mr_scorer interpreted = mr_policy_scorer(twin);
    stock s = open_stock(policy->source);
    bench_runner runners[] = {{run_stock, &s, 0},
                              {run_policy, &interpreted, 0},
                              {run_policy, &current.factor->scorer, 0}};
    race(runners, MR_COUNT(runners), SLOW_ROUNDS);

    /* The section before has the target of one that takes logarithms. */
    if (!strstr(policy->source, "math.log"))
        bench_faster(policy->name, MANY_JOBS, runners[2].time, runners[0].time, 20);
    else
        bench_beside(policy->name, MANY_JOBS, runners[2].time, runners[0].time);
    bench_within("  interpreted", MANY_JOBS, runners[1].time, runners[0].time, 1.5);
    if (current.factor->scorer.peer_field_count)
        bench_beside("  whole pass, with peers / without", MANY_JOBS,
                     bench_time(run_pass, NULL, MANY_JOBS), plain_pass);
    lua_close(s.lua);
    mr_policy_free(twin);
    free(file);
    end_trial();
}

static double time_plain_pass(void)
{
    begin_trial("xfactor", &(mr_policy_options){0}, MANY_JOBS);
    double time = bench_time(run_pass, NULL, MANY_JOBS);
    end_trial();
    return time;
}

static void compare_logarithms(void)
{
    const mr_node items[] = {
        {.key = "a", .text = "3"}, {.key = "b", .text = "3"}, {.key = "c", .text = "-1"}};
    const mr_node params = {.kind = MR_NODE_MAPPING, .items = items, .count = MR_COUNT(items)};
    begin_trial("power_law", &(mr_policy_options){.params = &params}, MANY_JOBS);
    bench_runner runners[] = {{run_policy, &current.factor->scorer, 0}, {fused_power_law, NULL, 0}};
    race(runners, MR_COUNT(runners), bench_rounds(MANY_JOBS));
    bench_within("power_law", MANY_JOBS, runners[0].time, runners[1].time, 1.5);
    end_trial();
}

int main(void)
{
    bench_heading("The xfactor policy as a kernel, ns a job");
    static const size_t sizes[] = {10000, 30000, 100000, 300000, 1000000, 10000000};
    for (size_t i = 0; i < MR_COUNT(sizes); i++)
        compare_xfactor(sizes[i]);

    bench_heading("A kernel against C that makes the same calls of log, ns a job");
    compare_logarithms();

    char accounts[] = P_tmpdir "/moonrank-accounts-XXXXXX";
    write_accounts(accounts);
    double plain_pass = time_plain_pass();
    bench_heading("Shipped policies against stock Lua, ns a job");
    for (const mr_shipped_policy *policy = mr_shipped_policies; policy->name; policy++) {
        if (!needs_a_cluster(policy->name))
            compare_shipped(policy, accounts, plain_pass);
    }
    unlink(accounts);
    return 0;
}
