#include "lua/check/sample_queue.h"

#include "formats/values/units.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

#include <math.h>
#include <stdlib.h>

/* Tuesday 14 November 2023, 22:13 UTC. */
#define DEFAULT_NOW 1700000000

static double *derived_column(mr_samples *samples, mr_number number)
{
    return samples->derived[number - MR_NUMBER_FAIRSHARE];
}

int mr_open_text_columns(mr_jobs *jobs, mr_error *err)
{
#define ANY_TEXT(constant, member, ...) .member = "-",
    mr_job_symbols symbols;
    return mr_jobs_intern(jobs, &(mr_job){MR_GIVEN_TEXTS(ANY_TEXT)}, &symbols, err);
}

mr_samples *mr_samples_new(mr_error *err)
{
    mr_samples *samples = calloc(1, sizeof *samples);
    if (!samples) {
        mr_fail_memory(err);
        return NULL;
    }
    if (mr_jobs_init(&samples->jobs, err) < 0 || mr_open_text_columns(&samples->jobs, err) < 0 ||
        (samples->jobs.capacity < MR_SAMPLES_MAX &&
         mr_jobs_grow(&samples->jobs, MR_SAMPLES_MAX, err) < 0)) {
        mr_samples_free(samples);
        return NULL;
    }
    for (uint32_t slot = 0; slot < MR_SAMPLES_MAX; slot++)
        samples->own[slot] = slot;
    samples->peers = (mr_peer_columns){
        .group = samples->own,
        .rank = derived_column(samples, MR_NUMBER_PEERS_RANK),
        .ready = derived_column(samples, MR_NUMBER_PEERS_READY),
        .running = derived_column(samples, MR_NUMBER_PEERS_RUNNING),
        .running_cpus = derived_column(samples, MR_NUMBER_PEERS_RUNNING_CPUS),
        .running_gpus = derived_column(samples, MR_NUMBER_PEERS_RUNNING_GPUS),
    };
    for (unsigned i = 0; i < MR_OPTIONAL_NUMBER_COUNT; i++)
        samples->optional.numbers[i] = derived_column(samples, MR_FIRST_OPTIONAL_NUMBER + i);
    samples->view = (mr_view){
        .jobs = &samples->jobs,
        .association = samples->own,
        .fairshare = derived_column(samples, MR_NUMBER_FAIRSHARE),
        .peers = &samples->peers,
        .optional = &samples->optional,
    };
    return samples;
}

void mr_samples_free(mr_samples *samples)
{
    if (samples)
        mr_jobs_clear(&samples->jobs);
    free(samples);
}

/* ---- Single values -------------------------------------------------------------------------- */

/* Pushes a member of the table at `index`. Returns its index, or 0 if it is nil. */
static int push_table(lua_State *lua, int index, const char *name)
{
    if (lua_getfield(lua, index, name) != LUA_TNIL && !lua_istable(lua, -1))
        luaL_error(lua, "%s is a %s: expected a table", name, luaL_typename(lua, -1));
    return lua_isnil(lua, -1) ? 0 : lua_gettop(lua);
}

static double parse_amount(lua_State *lua, const mr_field *field)
{
    const char *text = lua_tostring(lua, -1);
    int64_t amount = 0;
    mr_error err;
    int result = field->unit == MR_UNIT_MEMORY
                     ? mr_parse_memory(text, &amount, &err)
                     : mr_parse_duration(text, MR_BARE_REJECTED, &amount, &err);
    if (result < 0)
        luaL_error(lua, "%s: %s", field->name, err.text);
    return amount == MR_UNLIMITED ? HUGE_VAL : (double)amount;
}

/* Reads the value on top of the stack as a number of that field. */
static double read_number(lua_State *lua, const mr_field *field)
{
    bool has_unit = field->unit == MR_UNIT_DURATION || field->unit == MR_UNIT_MEMORY;
    double number = NAN;
    if (lua_type(lua, -1) == LUA_TNUMBER)
        number = lua_tonumber(lua, -1);
    else if (lua_type(lua, -1) == LUA_TSTRING && has_unit)
        number = parse_amount(lua, field);
    bool is_whole = number == floor(number) && fabs(number) <= MR_AMOUNT_MAX;
    if (!(number >= (double)field->least) || (field->type == MR_TYPE_INTEGER && !is_whole))
        luaL_error(lua, "%s is '%s': expected a %snumber, from %I", field->name,
                   mr_push_description(lua, -1), field->type == MR_TYPE_INTEGER ? "whole " : "",
                   (LUAI_UACINT)field->least);
    return number;
}

static const char *read_text(lua_State *lua, const char *name)
{
    if (!lua_isstring(lua, -1))
        luaL_error(lua, "%s is a %s: expected a string", name, luaL_typename(lua, -1));
    return lua_tostring(lua, -1);
}

static void set_text(lua_State *lua, mr_jobs *jobs, uint32_t column, const char *text)
{
    mr_text_column *texts = &jobs->texts[column];
    uint32_t symbol = column == MR_TEXT_STATE ? mr_symbols_find(&texts->table, text)
                                              : mr_symbols_add(&texts->table, text);
    if (column == MR_TEXT_STATE && (symbol == 0 || symbol == MR_NONE))
        luaL_error(lua, "state is '%s': expected ready, blocked, held or running", text);
    if (symbol == MR_NONE)
        luaL_error(lua, "out of memory");
    texts->symbols[jobs->end - 1] = symbol;
}

/* Sets an extra of the newest job to the value on top of the stack. */
static void set_extra(lua_State *lua, mr_jobs *jobs, const char *name)
{
    mr_error err;
    uint32_t column = mr_jobs_extra_column(jobs, name, &err);
    if (column == MR_NONE)
        mr_raise(lua, &err);
    else
        set_text(lua, jobs, column, read_text(lua, name));
}

/* ---- Jobs ----------------------------------------------------------------------------------- */

/* Fills `numbers`, and the texts of the newest job. */
static void read_fields(lua_State *lua, mr_jobs *jobs, int index, const mr_field *fields,
                        double *numbers)
{
    static const char *const parts[] = {"extra", "peers", NULL};
    bool is_job = fields == mr_fields;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 2)) {
        const char *name = luaL_tolstring(lua, -2, NULL);
        lua_insert(lua, -2);
        const mr_field *field = mr_find_field(fields, name, MR_IN_POLICIES);
        if (!field && !(is_job && (strcmp(name, "extra") == 0 || strcmp(name, "peers") == 0)))
            mr_raise_unknown_field(lua, is_job ? "job" : "job.peers", name, fields,
                                   is_job ? parts : NULL);
        else if (field && field->type != MR_TYPE_TEXT)
            numbers[field->column] = read_number(lua, field);
        else if (field && field->column == MR_TEXT_EXTRA)
            set_extra(lua, jobs, name);
        else if (field && field->column != MR_TEXT_ID)
            set_text(lua, jobs, field->column, read_text(lua, name));
    }
}

static void read_extras(lua_State *lua, mr_jobs *jobs, int index)
{
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 2)) {
        const char *name = luaL_tolstring(lua, -2, NULL);
        lua_insert(lua, -2);
        set_extra(lua, jobs, name);
    }
}

static void read_id(lua_State *lua, mr_jobs *jobs, int index)
{
    if (lua_getfield(lua, index, "id") == LUA_TNIL)
        lua_pushinteger(lua, jobs->end);
    mr_id id;
    mr_error err;
    if (mr_ids_prepare(&jobs->ids, read_text(lua, "id"), &id, &err) < 0)
        mr_raise(lua, &err);
    else
        mr_ids_add(&jobs->ids, jobs->end - 1, &id);
}

/* Either of `partition` and `partitions` stands for the other. */
static void complete_partitions(lua_State *lua, mr_jobs *jobs)
{
    const char *one = mr_jobs_text(jobs, MR_TEXT_PARTITION, jobs->end - 1);
    const char *all = mr_jobs_text(jobs, MR_TEXT_PARTITIONS, jobs->end - 1);
    if (!*all)
        set_text(lua, jobs, MR_TEXT_PARTITIONS, one);
    else if (!*one)
        set_text(lua, jobs, MR_TEXT_PARTITION, lua_pushlstring(lua, all, strcspn(all, ",")));
}

/* Either of `wait` and `submit` stands for the other. */
static void complete_times(double *numbers, double now)
{
    if (isnan(numbers[MR_NUMBER_WAIT]))
        numbers[MR_NUMBER_WAIT] = mr_wait(numbers[MR_NUMBER_SUBMIT], now);
    numbers[MR_NUMBER_ACCRUES_FROM] = now - numbers[MR_NUMBER_WAIT];
    if (isinf(numbers[MR_NUMBER_SUBMIT]))
        numbers[MR_NUMBER_SUBMIT] = numbers[MR_NUMBER_ACCRUES_FROM];
}

static void add_job(lua_State *lua, mr_samples *samples, int index)
{
    mr_jobs *jobs = &samples->jobs;
    if (jobs->end == MR_SAMPLES_MAX)
        luaL_error(lua, "an example may have %d jobs", MR_SAMPLES_MAX);
    if (!lua_istable(lua, index))
        luaL_error(lua, "a job is a %s: expected a table", luaL_typename(lua, index));
    int top = lua_gettop(lua);
    uint32_t slot = mr_jobs_claim(jobs);
    double numbers[MR_NUMBER_COUNT] = {
        [MR_NUMBER_SUBMIT] = HUGE_VAL,     [MR_NUMBER_WAIT] = NAN, [MR_NUMBER_DEADLINE] = HUGE_VAL,
        [MR_NUMBER_TIME_LIMIT] = HUGE_VAL, [MR_NUMBER_NODES] = 1,  [MR_NUMBER_CPUS] = 1,
        [MR_NUMBER_PEERS_RANK] = 1,        [MR_NUMBER_TASKS] = 1,  [MR_NUMBER_PEERS_READY] = 1,
    };
    numbers[MR_NUMBER_UNTIL_MAINTENANCE] = HUGE_VAL;
    read_id(lua, jobs, index);
    jobs->texts[MR_TEXT_STATE].symbols[slot] = MR_READY;
    read_fields(lua, jobs, index, mr_fields, numbers);
    if (push_table(lua, index, "peers"))
        read_fields(lua, jobs, lua_gettop(lua), mr_peer_fields, numbers);
    if (push_table(lua, index, "extra"))
        read_extras(lua, jobs, lua_gettop(lua));
    complete_partitions(lua, jobs);
    complete_times(numbers, (double)samples->view.now);

    for (mr_number number = 0; number < MR_STORED_NUMBER_COUNT; number++)
        mr_jobs_set_number(jobs, number, slot, numbers[number]);
    for (mr_number number = MR_NUMBER_FAIRSHARE; number < MR_NUMBER_COUNT; number++)
        derived_column(samples, number)[slot] = numbers[number];
    samples->view.ready += mr_jobs_state(jobs, slot) == MR_READY;
    if (mr_jobs_state(jobs, slot) == MR_RUNNING)
        samples->view.running_cpus += (int64_t)numbers[MR_NUMBER_CPUS];
    lua_settop(lua, top);
}

/* ---- ctx ------------------------------------------------------------------------------------ */

static void read_ctx(lua_State *lua, int index, int64_t *numbers)
{
    for (size_t i = 0; index && i < MR_CTX_COUNT; i++) {
        if (lua_getfield(lua, index, mr_ctx_names[i]) != LUA_TNIL)
            numbers[i] = (int64_t)read_number(lua, &(mr_field){.name = mr_ctx_names[i]});
        lua_pop(lua, 1);
    }
}

void mr_samples_read(lua_State *lua, mr_samples *samples, mr_policy *policy, int index)
{
    int64_t *numbers = policy->views.ctx_numbers;
    int ctx = push_table(lua, index, "ctx");
    if (ctx)
        mr_check_keys(lua, ctx, "ctx", mr_ctx_names);
    numbers[MR_CTX_NOW] = DEFAULT_NOW;
    read_ctx(lua, ctx, numbers);
    samples->view.now = numbers[MR_CTX_NOW];

    if (!push_table(lua, index, "job"))
        lua_newtable(lua);
    add_job(lua, samples, lua_gettop(lua));
    int others = push_table(lua, index, "others");
    for (lua_Integer i = 1; others && lua_rawgeti(lua, others, i) != LUA_TNIL; i++) {
        add_job(lua, samples, lua_gettop(lua));
        lua_pop(lua, 1);
    }

    /* In UTC, so that an example passes or fails alike on every machine. */
    mr_set_calendar(numbers, true);
    policy->views.calendar_is_stale = false;
    numbers[MR_CTX_READY] = samples->view.ready;
    numbers[MR_CTX_RUNNING_CPUS] = samples->view.running_cpus;
    read_ctx(lua, ctx, numbers);
    policy->ctx_is_fixed = true;
}

int mr_samples_update(mr_samples *samples, mr_policy *policy, mr_error *err)
{
    return mr_policy_scorer(policy).ops->update(policy, &samples->jobs, &samples->view, err);
}

int mr_samples_score(mr_samples *samples, mr_policy *policy, uint32_t slot, double *score,
                     mr_error *err)
{
    return mr_policy_scorer(policy).ops->score_one(policy, &samples->view, slot, score, err);
}
