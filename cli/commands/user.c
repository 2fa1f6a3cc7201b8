#include "cli/commands/commands.h"
#include "cli/output/starts_table.h"
#include "cli/queue_forecast.h"
#include "explain/starts/user_report.h"

static void print_title(mr_terminal *terminal, const char *title)
{
    mr_put_char(&terminal->out, '\n');
    mr_print_wrapped(terminal, MR_STRONG, 0, title);
}

static void print_limits(mr_terminal *terminal, const mr_start_forecast *forecast,
                         const mr_user_outlook *user)
{
    print_title(terminal, "Limits");
    if (!user->limit_count)
        mr_print_wrapped(terminal, MR_PLAIN, 0, "No limits are known for your jobs.");
    for (const mr_limit_use *use = user->limits; use < user->limits + user->limit_count; use++) {
        mr_buffer words = {0};
        mr_put_limit_use(&words, forecast->input.cluster, use);
        mr_print_words(terminal, use->in_use >= use->limit->most ? MR_CAUTION : MR_PLAIN, &words);
    }
}

static void print_shares(mr_terminal *terminal, const mr_user_outlook *user, mr_time now)
{
    print_title(terminal, "Fair share");
    if (!user->share_count)
        mr_print_wrapped(terminal, MR_PLAIN, 0, "Fair share does not count for your jobs here.");
    for (size_t i = 0; i < user->share_count; i++) {
        mr_buffer words = {0};
        mr_put_share(&words, user, &user->shares[i]);
        mr_print_words(terminal, MR_PLAIN, &words);
        mr_put_recovery(&words, user, &user->shares[i], now);
        mr_print_words(terminal, MR_PLAIN, &words);
    }
}

static void print_user(mr_terminal *terminal, const mr_start_forecast *forecast,
                       const mr_user_outlook *user)
{
    mr_buffer words = {0};
    size_t waiting =
        mr_print_starts(terminal, forecast, &(mr_starts_query){user->name, .limit = SIZE_MAX});
    mr_put_format(&words, "User %s has %zu waiting and %zu running.", user->name, waiting,
                  user->running);
    mr_print_words(terminal, MR_PLAIN, &words);
    print_limits(terminal, forecast, user);
    print_shares(terminal, user, forecast->input.now);
    mr_put_char(&terminal->out, '\n');
    mr_print_forecast_notes(terminal, forecast);
}

static mr_exit show_user(const mr_arguments *arguments, mr_terminal *terminal,
                         const mr_ranked_queue *queue)
{
    mr_queue_forecast made = {0};
    mr_user_outlook user = {0};
    mr_error err;
    bool failed = mr_forecast_queue(&made, arguments, queue, &err) < 0 ||
                  mr_user_outlook_fill(&user, &made.forecast, arguments->operand, &err) < 0;
    if (!failed && arguments->format == MR_AS_JSON)
        mr_json_user(&terminal->out, &made.forecast, &user, &(mr_audience){0});
    else if (!failed)
        print_user(terminal, &made.forecast, &user);
    mr_user_outlook_clear(&user);
    mr_queue_forecast_clear(&made);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    return mr_with_queue(arguments, terminal, show_user);
}

const mr_command mr_user_command = {
    .name = "user",
    .synopsis = "NAME (--slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "show a user's waiting jobs, limits and fair share",
    .details = "Shows when a user's waiting jobs should start, how much of each limit is in use,\n"
               "their fair share, and how that recovers if they submit nothing more.",
    .operand = "a user's name",
    .needs_operand = true,
    .options = (MR_TAKES_SOURCE & ~MR_TAKES(NOW)) | MR_TAKES(FORMAT),
    .formats = "table or json",
    .examples = {{"When does alice's fair share recover?", "alice --slurm-dir snapshot"}},
    .run = run,
};
