#include "cli/commands.h"
#include "formats/text.h"

#include <string.h>

static const mr_command *const commands[] = {&mr_rank_command, &mr_explain_command,
                                             &mr_check_command, &mr_serve_command};

static void print_overview(mr_output *out)
{
    mr_put(out, "moonrank decides which waiting batch job goes next, and shows why.\n\n"
                "Usage: moonrank COMMAND [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; i < MR_COUNT(commands); i++)
        mr_put_format(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    mr_put(out, "  help       print a command's options, with more examples: help COMMAND\n"
                "  --version  print the version\n\nExamples:\n");
    for (size_t i = 0; i < MR_COUNT(commands); i++)
        mr_put_example(out, commands[i], 0);
    mr_put(out, "\nExit status: 0 done; 1 bad input or a failed check; 2 bad usage;\n"
                "3 ranked, but a policy failed for some jobs.\n");
}

/* Says what is wrong if there is no such command. */
static const mr_command *find_command(const char *name)
{
    mr_suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        mr_suggest(&suggestion, commands[i]->name);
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

static mr_exit run_help(const char *topic, mr_terminal *terminal)
{
    if (!topic || is_help(topic)) {
        print_overview(&terminal->out);
        return MR_EXIT_DONE;
    }
    const mr_command *command = find_command(topic);
    if (!command)
        return MR_EXIT_USAGE;
    mr_put_help(&terminal->out, command);
    return MR_EXIT_DONE;
}

/* `argv` starts at the command's name. */
static mr_exit run(int argc, char **argv, mr_terminal *terminal)
{
    if (argc < 1) {
        mr_output usage = {.file = stderr};
        print_overview(&usage);
        mr_output_flush(&usage, NULL);
        mr_output_clear(&usage);
        return MR_EXIT_USAGE;
    }
    if (is_help(argv[0]))
        return run_help(argv[1], terminal);
    if (strcmp(argv[0], "--version") == 0) {
        mr_put_format(&terminal->out, "moonrank %s\n", mr_version());
        return MR_EXIT_DONE;
    }
    const mr_command *command = find_command(argv[0]);
    mr_arguments arguments;
    if (!command || mr_parse_arguments(command, argc, argv, &arguments))
        return MR_EXIT_USAGE;
    if (arguments.values[MR_OPT_HELP])
        return run_help(command->name, terminal);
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
