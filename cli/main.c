#include "cli/commands/commands.h"
#include "formats/io/text.h"

#include <string.h>

static const mr_command *const commands[] = {
    &mr_rank_command,         &mr_explain_command,       &mr_when_command,
    &mr_user_command,         &mr_check_command,         &mr_diff_command,
    &mr_serve_command,        &mr_replay_command,        &mr_tune_command,
    &mr_slurm_doctor_command, &mr_slurm_capture_command, &mr_slurm_import_command,
    &mr_slurm_verify_command, &mr_slurm_clear_command,
};

static void print_overview(mr_buffer *out)
{
    mr_put(out, "moonrank decides which waiting batch job goes next, and shows why.\n\n"
                "Usage: moonrank COMMAND [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; i < MR_COUNT(commands); i++)
        mr_put_format(out, "  %-14s %s\n", commands[i]->name, commands[i]->summary);
    mr_put(out, "  help           print a command's options, with more examples: help COMMAND\n"
                "  --version      print the version\n\nExamples:\n");
    for (size_t i = 0; i < MR_COUNT(commands); i++)
        mr_put_example(out, commands[i], 0);
    mr_put(out, "\nExit status: 0 done; 1 bad input or a failed check; 2 bad usage;\n"
                "3 ranked, but a policy failed for some jobs.\n");
}

/* What follows `word` in a name of two words, such as "slurm capture"; else NULL. */
static const char *name_in_group(const mr_command *command, const char *word)
{
    size_t length = strlen(word);
    bool is_member = strncmp(command->name, word, length) == 0 && command->name[length] == ' ';
    return is_member ? command->name + length + 1 : NULL;
}

static bool is_group(const char *word)
{
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        if (name_in_group(commands[i], word))
            return true;
    }
    return false;
}

static void print_group(mr_buffer *out, const char *group)
{
    mr_put_format(out, "Usage: moonrank %s COMMAND [OPTIONS]\n\nCommands:\n", group);
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        const char *name = name_in_group(commands[i], group);
        if (name)
            mr_put_format(out, "  %-10s %s\n", name, commands[i]->summary);
    }
    mr_put(out, "\nExamples:\n");
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        if (name_in_group(commands[i], group))
            mr_put_example(out, commands[i], 0);
    }
}

/* Finds the command that `words` begins with. Prints an error if there is none. */
static const mr_command *find_command(char **words)
{
    char name[128];
    bool has_two = is_group(words[0]);
    snprintf(name, sizeof name, "%s%s%s", words[0], has_two ? " " : "", has_two ? words[1] : "");
    mr_suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        const char *space = strchr(commands[i]->name, ' ');
        if (strcmp(name, commands[i]->name) == 0 && has_two == (space != NULL))
            return commands[i];
        mr_suggest(&suggestion, commands[i]->name);
        if (space && strcmp(name, space + 1) == 0)
            suggestion = (mr_suggestion){.wrong = name, .best = commands[i]->name};
    }
    if (suggestion.best)
        mr_usage_error(NULL, "unknown command '%s': did you mean '%s'?", name, suggestion.best);
    else if (*name == '-')
        mr_usage_error(NULL, "a command, such as rank, must come before '%s'", name);
    else
        mr_usage_error(NULL, "unknown command '%s'", name);
    return NULL;
}

static bool is_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* Prints the commands to choose from, and gives true, unless `words` goes on to name one. */
static bool print_choices(mr_buffer *out, char **words)
{
    if (!words[0] || is_help(words[0]))
        print_overview(out);
    else if (is_group(words[0]) && (!words[1] || is_help(words[1])))
        print_group(out, words[0]);
    else
        return false;
    return true;
}

static mr_exit run_help(char **topic, mr_terminal *terminal)
{
    if (print_choices(&terminal->out, topic))
        return MR_EXIT_DONE;
    const mr_command *command = find_command(topic);
    if (!command)
        return MR_EXIT_USAGE;
    mr_put_help(&terminal->out, command);
    return MR_EXIT_DONE;
}

/* `argv` starts at the command's name. */
static mr_exit run(int argc, char **argv, mr_terminal *terminal)
{
    int skipped = argc > 0 && is_group(argv[0]);
    if (argc <= skipped) {
        mr_buffer usage = {.file = stderr};
        print_choices(&usage, argv);
        mr_buffer_flush(&usage, NULL);
        mr_buffer_clear(&usage);
        return MR_EXIT_USAGE;
    }
    if (is_help(argv[skipped]))
        return run_help(skipped ? argv : argv + 1, terminal);
    if (strcmp(argv[0], "--version") == 0) {
        mr_put_format(&terminal->out, "moonrank %s\n", mr_version());
        return MR_EXIT_DONE;
    }
    const mr_command *command = find_command(argv);
    mr_arguments arguments;
    if (!command || mr_parse_arguments(command, argc - skipped, argv + skipped, &arguments))
        return MR_EXIT_USAGE;
    if (arguments.values[MR_OPT_HELP])
        return run_help(argv, terminal);
    return command->run(&arguments, terminal);
}

int main(int argc, char **argv)
{
    mr_terminal terminal = mr_terminal_open();
    mr_exit status = run(argc - 1, argv + 1, &terminal);
    mr_error err;
    if (mr_terminal_close(&terminal, &err) < 0)
        status = mr_bad_input(&err);
    return (int)status;
}
