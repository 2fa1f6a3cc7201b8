#include "serve/trials.h"

#include "util/os/clock.h"

enum { SECONDS_PER_TRIAL = 1, TRIALS_IN_A_BURST = 20 };

static void clear_answer(mr_trial_answer *answer)
{
    mr_buffer_clear(&answer->key);
    mr_buffer_clear(&answer->reply);
    *answer = (mr_trial_answer){0};
}

static void run_trial(void *data)
{
    mr_trials *trials = data;
    mr_trial_answer *answer = &trials->next;
    mr_cpu_user user = mr_cpu_user_begin(trials->budget, trials->task.cancel_fd);
    if (mr_json_starts(&answer->reply, trials->forecast, &trials->query,
                       (mr_forecast_pace){mr_cpu_user_pause, &user}, &answer->failure) == 0)
        mr_buffer_flush(&answer->reply, &answer->failure);
    mr_cpu_user_charge(&user);
}

int mr_trials_open(mr_trials *trials, mr_cpu_budget *budget, mr_error *err)
{
    trials->budget = budget;
    return mr_task_open(&trials->task, run_trial, trials, err);
}

void mr_trials_close(mr_trials *trials)
{
    mr_task_close(&trials->task);
    clear_answer(&trials->next);
    mr_trials_forget(trials);
}

static void put_key(mr_buffer *key, const mr_starts_query *query)
{
    const char *strings[] = {query->ids, query->change, query->audience.viewer};
    for (size_t i = 0; i < MR_COUNT(strings); i++)
        mr_put_bytes(key, mr_or_empty(strings[i]), strlen(mr_or_empty(strings[i])) + 1);
    mr_put_char(key, query->audience.hides_names ? 'h' : 's');
}

/* Returns a copy of the query whose strings are those in its key. */
static mr_starts_query query_in(const mr_buffer *key, const mr_starts_query *query)
{
    mr_starts_query copy = *query;
    const char **strings[] = {&copy.ids, &copy.change, &copy.audience.viewer}, *at = key->bytes;
    for (size_t i = 0; i < MR_COUNT(strings); i++, at += strlen(at) + 1)
        *strings[i] = *at ? at : NULL;
    copy.users = NULL;
    copy.limit = 1;
    return copy;
}

static const mr_trial_answer *find_answer(const mr_trials *trials, const mr_buffer *key)
{
    for (const mr_trial_answer *answer = trials->answers;
         answer < trials->answers + MR_ANSWERS_KEPT; answer++) {
        if (answer->key.length == key->length &&
            memcmp(answer->key.bytes, key->bytes, key->length) == 0)
            return answer;
    }
    return NULL;
}

static bool take_quota(mr_trials *trials)
{
    double now = mr_monotonic_seconds();
    double until = MR_MAX(trials->quota_used_until, now) + SECONDS_PER_TRIAL;
    if (until > now + TRIALS_IN_A_BURST * SECONDS_PER_TRIAL)
        return false;
    trials->quota_used_until = until;
    return true;
}

/* It may take over `key`. */
static mr_trial_state answer_or_begin(mr_trials *trials, const mr_start_forecast *forecast,
                                      const mr_starts_query *query, mr_buffer *key,
                                      mr_buffer *reply, mr_error *err)
{
    const mr_trial_answer *answer = find_answer(trials, key);
    if (answer && answer->failure.code) {
        *err = answer->failure;
        return MR_TRIAL_FAILED;
    }
    if (answer) {
        mr_put_bytes(reply, answer->reply.bytes, answer->reply.length);
        return MR_TRIAL_ANSWERED;
    }
    if (trials->task.busy)
        return MR_TRIAL_UNDER_WAY;
    if (!take_quota(trials))
        return MR_TRIAL_OVER_QUOTA;
    trials->forecast = forecast;
    trials->next.key = *key;
    trials->query = query_in(key, query);
    *key = (mr_buffer){0};
    mr_task_start(&trials->task);
    return MR_TRIAL_UNDER_WAY;
}

mr_trial_state mr_trials_ask(mr_trials *trials, const mr_start_forecast *forecast,
                             const mr_starts_query *query, mr_buffer *reply, mr_error *err)
{
    mr_buffer key = {0};
    put_key(&key, query);
    mr_trial_state state = mr_buffer_flush(&key, err) < 0
                               ? MR_TRIAL_FAILED
                               : answer_or_begin(trials, forecast, query, &key, reply, err);
    mr_buffer_clear(&key);
    return state;
}

void mr_trials_collect(mr_trials *trials)
{
    mr_task_join(&trials->task);
    mr_trial_answer *slot = &trials->answers[trials->answered++ % MR_ANSWERS_KEPT];
    clear_answer(slot);
    *slot = trials->next;
    trials->next = (mr_trial_answer){0};
}

void mr_trials_cancel(mr_trials *trials)
{
    if (trials->task.busy)
        mr_task_cancel(&trials->task);
    clear_answer(&trials->next);
}

void mr_trials_forget(mr_trials *trials)
{
    for (size_t i = 0; i < MR_ANSWERS_KEPT; i++)
        clear_answer(&trials->answers[i]);
}
