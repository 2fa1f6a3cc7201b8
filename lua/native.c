#include "lua/policy_internal.h"

enum {
    COMPILER_SHARE = 4,
    PROBES = 16,
    /* The second compilation is the one that learns what `update` changes. */
    FREE_COMPILATIONS = 2,
};

/* ---- Compiling ------------------------------------------------------------------------------ */

/* A kernel also computes what a job's own path would skip. So it has a budget of its own, and when
 * that is spent the interpreter takes over with the budget of the pass untouched. */
static int call_for_compiler(void *host, int argument_count, int result_count)
{
    mr_sandbox *sandbox = &((mr_policy *)host)->sandbox;
    mr_native *native = &((mr_policy *)host)->native;
    uint64_t spent = sandbox->round.spent;
    int status = mr_sandbox_call_for_job(sandbox, argument_count, result_count, 0, MR_COUNTED);
    sandbox->round.spent_by_compiler += sandbox->round.spent - spent;
    sandbox->round.spent = spent;
    sandbox->work += MR_WORK_METERED_CALL;
    native->costliest_call = MR_MAX(native->costliest_call, sandbox->spent);
    return status;
}

static bool is_spent(const void *host)
{
    const mr_sandbox *sandbox = &((const mr_policy *)host)->sandbox;
    return mr_sandbox_is_spent(sandbox) ||
           sandbox->round.spent_by_compiler > sandbox->limits.pass_instructions / COMPILER_SHARE;
}

static bool reads_calendar(const mr_compiled *compiled)
{
    return mr_compiled_reads_ctx(compiled, MR_CTX_HOUR) ||
           mr_compiled_reads_ctx(compiled, MR_CTX_WEEKDAY) ||
           mr_compiled_reads_ctx(compiled, MR_CTX_DAY) ||
           mr_compiled_reads_ctx(compiled, MR_CTX_MONTH) ||
           mr_compiled_reads_ctx(compiled, MR_CTX_YEAR);
}

static void set_mode(mr_policy *policy)
{
    const mr_compiled *compiled = policy->native.compiled;
    const mr_lc_diagnostic *rejection = compiled ? mr_compiled_rejection(compiled) : NULL;
    policy->info.native = compiled && !rejection;
    policy->info.line = rejection ? rejection->line : 0;
    policy->info.reason = rejection ? rejection->reason : compiled ? "" : MR_LC_NO_MEMORY;
    policy->native.reads_calendar = policy->info.native && reads_calendar(compiled);
}

static void compile(mr_policy *policy, mr_jobs *jobs)
{
    mr_native *native = &policy->native;
    uint64_t work = policy->sandbox.work;
    mr_compiled_free(native->compiled);
    native->compiled = mr_compile(&(mr_compile_request){
        .lua = policy->sandbox.lua,
        .score = policy->hooks[MR_SCORE],
        .params = policy->params.p,
        .jobs = jobs,
        .has_peers = policy->views.has_peers,
        .needs = policy->views.needs,
        .isa = policy->isa,
        .budget = (int64_t)MR_MIN(policy->sandbox.limits.job_instructions, INT64_MAX),
        .sorts_keys = policy->sandbox.sorts_keys,
        .work = &policy->sandbox.work,
        .call = call_for_compiler,
        .is_spent = is_spent,
        .host = policy,
    });
    native->state = MR_KERNEL_CURRENT;
    native->checked_calls = policy->calls;
    native->compile_work = (double)(policy->sandbox.work - work);
    if (native->compilations < FREE_COMPILATIONS)
        native->compilations++;
    else
        mr_credit_charge(&native->credit, native->compile_work);
    set_mode(policy);
    native->first_costs =
        policy->info.native ? mr_compiled_estimate(native->compiled, jobs) : (mr_compiled_costs){0};
    native->always_wins = mr_kernel_always_wins(&native->first_costs) &&
                          !policy->hooks[MR_UPDATE] && !policy->params.has_files;
}

/* Returns how many instructions an interpreted job may be expected to draw from the budget of the
 * pass. Until one has been measured, it is taken to make the costliest call that a lookup has. */
static double expected_draw(const mr_native *native)
{
    double library = native->credit.sample_count ? native->credit.job_work / MR_WORK_INSTRUCTION
                                                 : (double)native->costliest_call;
    double most = MR_MAX(library, native->first_costs.longest_path);
    return most >= MR_FREE_INSTRUCTIONS ? most : 0;
}

/* A kernel spares the budget of the pass, so interpreting many costly jobs could make them fail. */
static bool needs_kernel(const mr_policy *policy, double jobs)
{
    const mr_sandbox *sandbox = &policy->sandbox;
    return policy->spec->options.prefer_kernel ||
           (double)sandbox->round.spent + jobs * expected_draw(&policy->native) >
               (double)sandbox->limits.pass_instructions / COMPILER_SHARE;
}

static bool is_worthwhile(const mr_policy *policy, double work, const mr_view *view)
{
    return mr_credit_covers(&policy->native.credit, work) || needs_kernel(policy, view->jobs->end);
}

static void check_dependencies(mr_policy *policy, const mr_view *view)
{
    mr_native *native = &policy->native;
    if (native->state == MR_KERNEL_CURRENT && native->checked_calls != policy->calls &&
        mr_compiled_awaits_interpreter(native->compiled))
        native->state = MR_KERNEL_UNCHECKED;
    if (native->state != MR_KERNEL_UNCHECKED || !is_worthwhile(policy, native->check_work, view))
        return;
    uint64_t work = policy->sandbox.work;
    bool is_current = mr_compiled_is_current(native->compiled);
    native->state = is_current ? MR_KERNEL_CURRENT : MR_KERNEL_OUTDATED;
    native->checked_calls = policy->calls;
    /* The first check is free, as the first compilations are: its price was not known before. */
    bool is_first = native->check_work == 0;
    native->check_work = (double)(policy->sandbox.work - work);
    if (!is_first)
        mr_credit_charge(&native->credit, native->check_work);
}

/* Takes account of the jobs that the interpreter has scored since the last call. */
static void note_interpreted(mr_policy *policy)
{
    mr_native *native = &policy->native;
    mr_credit_add_interpreted(&native->credit, policy->calls - native->credited_calls);
    native->credited_calls = policy->calls;
}

static void begin_round(mr_policy *policy, double jobs)
{
    mr_native *native = &policy->native;
    note_interpreted(policy);
    mr_credit_begin_round(&native->credit, jobs, 2 * (native->compile_work + native->check_work));
}

void mr_native_begin_round(mr_policy *policy)
{
    if (policy->native.credit.pass_jobs > 0)
        begin_round(policy, 0);
}

void mr_native_begin_pass(mr_policy *policy, mr_jobs *jobs, const mr_view *view)
{
    mr_native *native = &policy->native;
    if (native->always_wins)
        return;
    begin_round(policy, (double)view->ready);
    if (!native->compiled) {
        compile(policy, jobs);
        return;
    }
    if (policy->is_changed && native->state == MR_KERNEL_CURRENT)
        native->state = MR_KERNEL_UNCHECKED;
    check_dependencies(policy, view);
    if (native->state == MR_KERNEL_OUTDATED && (native->compilations < FREE_COMPILATIONS ||
                                                is_worthwhile(policy, native->compile_work, view)))
        compile(policy, jobs);
}

/* ---- Running -------------------------------------------------------------------------------- */

static mr_batch part_of(const mr_batch *batch, uint32_t done, uint32_t count)
{
    return (mr_batch){batch->slots ? batch->slots + done : NULL, batch->first + done, count};
}

/* Estimates from a few rows how many pending jobs a run has decided, and adds it to the credit.
 * Some of them may then be left to the interpreter as samples. Returns whether any was. */
static bool credit_run(mr_native *native, const mr_jobs *jobs, const mr_batch *run, int32_t *points)
{
    uint32_t probes = MR_MIN(run->count, (uint32_t)PROBES), stride = run->count / probes;
    uint32_t decided[PROBES], decided_count = 0;
    native->probe++;
    for (uint32_t i = 0; i < probes; i++) {
        uint32_t row = i * stride + (stride > 1 ? (native->probe + i) % stride : 0);
        decided[decided_count] = row;
        decided_count += points[row] != MR_UNDECIDED &&
                         mr_is_pending(mr_jobs_state(jobs, mr_batch_slot(run, row)));
    }
    mr_credit_add_run(&native->credit, run->count, (double)(decided_count * run->count) / probes);

    uint32_t taken = 0;
    while (taken < decided_count && native->sampled_count < MR_SAMPLED_JOBS_MAX &&
           mr_credit_take_sample(&native->credit)) {
        uint32_t row = decided[(native->probe + taken++) % decided_count];
        native->sampled[native->sampled_count++] = mr_batch_slot(run, row);
        points[row] = MR_UNDECIDED;
    }
    return taken > 0;
}

bool mr_native_take_sampled(mr_native *native, uint32_t slot)
{
    for (size_t i = 0; i < native->sampled_count; i++) {
        if (native->sampled[i] == slot) {
            native->sampled[i] = native->sampled[--native->sampled_count];
            return true;
        }
    }
    return false;
}

static uint32_t plan_run(mr_policy *policy, const mr_view *view, uint32_t rows)
{
    mr_native *native = &policy->native;
    if (needs_kernel(policy, rows))
        return rows;
    mr_compiled_costs costs = mr_compiled_estimate(native->compiled, view->jobs);
    return mr_credit_plan_run(&native->credit, &costs, rows);
}

/* Returns whether any row is undecided. */
static bool run_kernel(mr_policy *policy, const mr_view *view, const mr_batch *run,
                       const mr_scale *scale, int32_t *points)
{
    mr_native *native = &policy->native;
    uint64_t work = policy->sandbox.work;
    bool has_undecided =
        mr_compiled_run(native->compiled, view, run, scale, policy->views.ctx_numbers, points);
    if (policy->spec->options.prefer_kernel)
        return has_undecided;
    mr_credit_charge(&native->credit, (double)(policy->sandbox.work - work));
    return credit_run(native, view->jobs, run, points) || has_undecided;
}

static void sync_inputs(mr_policy *policy, const mr_view *view)
{
    mr_sync_ctx(policy, view);
    if (policy->native.reads_calendar)
        mr_views_sync_calendar(&policy->views);
}

bool mr_native_score_in_place(mr_policy *policy, const mr_view *view, const mr_batch *batch,
                              const mr_scale *scale, int32_t *points)
{
    if (!policy->native.always_wins)
        return false;
    sync_inputs(policy, view);
    return mr_compiled_run_in_place(policy->native.compiled, view, batch, scale,
                                    policy->views.ctx_numbers, points);
}

bool mr_native_score(mr_policy *policy, const mr_view *view, const mr_batch *batch,
                     const mr_scale *scale, int32_t *points)
{
    mr_native *native = &policy->native;
    if (mr_native_score_in_place(policy, view, batch, scale, points))
        return false;
    native->sampled_count = 0;
    note_interpreted(policy);
    if (mr_credit_is_too_short(&native->credit, &native->first_costs, batch->count) &&
        !needs_kernel(policy, batch->count))
        return mr_leave_undecided(batch, points);
    check_dependencies(policy, view);
    if (native->state != MR_KERNEL_CURRENT)
        return mr_leave_undecided(batch, points);
    sync_inputs(policy, view);

    bool has_undecided = false;
    for (uint32_t done = 0; done < batch->count;) {
        bool must_wait = has_undecided && mr_compiled_awaits_interpreter(native->compiled);
        uint32_t left = batch->count - done, count = must_wait ? 0 : plan_run(policy, view, left);
        mr_batch run = part_of(batch, done, count ? count : left);
        if (!count)
            return mr_leave_undecided(&run, points + done);
        has_undecided |= run_kernel(policy, view, &run, scale, points + done);
        done += count;
    }
    return has_undecided;
}
