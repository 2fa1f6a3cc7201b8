#include "lua/policy_spec.h"

#include "formats/io/input.h"
#include "formats/io/text.h"
#include "lua/sandbox/library.h"

#include <stdlib.h>

typedef struct {
    mr_policy_spec *spec;
    size_t nodes_used;
    bool failed;
} copier;

static const char *copy_bytes(copier *copy, const char *bytes, size_t length)
{
    uint32_t symbol = mr_symbols_add_bytes(&copy->spec->texts, bytes, length);
    copy->failed |= symbol == MR_NONE;
    return copy->failed ? "" : mr_symbols_text(&copy->spec->texts, symbol);
}

static const char *copy_text(copier *copy, const char *text)
{
    return copy_bytes(copy, mr_or_empty(text), strlen(mr_or_empty(text)));
}

static size_t count_nodes(const mr_node *node)
{
    size_t count = 1;
    for (size_t i = 0; i < node->count; i++)
        count += count_nodes(&node->items[i]);
    return count;
}

static void copy_node(copier *copy, mr_node *to, const mr_node *from)
{
    mr_node *items = copy->spec->nodes + copy->nodes_used;
    copy->nodes_used += from->count;
    *to = *from;
    to->key = copy_text(copy, from->key);
    to->text = copy_text(copy, from->text);
    to->items = items;
    for (size_t i = 0; i < from->count; i++)
        copy_node(copy, &items[i], &from->items[i]);
}

static void put_directory(mr_buffer *out, const char *directory)
{
    if (!directory || !*directory || strcmp(directory, ".") == 0)
        return;
    mr_put(out, directory);
    if (directory[strlen(directory) - 1] != '/')
        mr_put_char(out, '/');
}

static void copy_options(copier *copy, const mr_policy_options *given)
{
    mr_policy_spec *spec = copy->spec;
    mr_policy_options *options = &spec->options;
    *options = *given;
    options->name = given->name ? copy_text(copy, given->name) : spec->label;
    options->params_file = given->params_file ? copy_text(copy, given->params_file) : "params";

    mr_buffer directory = {0};
    put_directory(&directory, given->directory);
    options->directory = copy_text(copy, mr_buffer_text(&directory));
    copy->failed |= directory.failure != 0;
    mr_buffer_clear(&directory);

    mr_policy_limits *limits = &options->limits;
    if (!limits->memory)
        limits->memory = MR_DEFAULT_POLICY_MEMORY;
    if (!limits->job_instructions)
        limits->job_instructions = MR_DEFAULT_JOB_INSTRUCTIONS;
    if (!limits->pass_instructions)
        limits->pass_instructions = MR_DEFAULT_PASS_INSTRUCTIONS;

    if (!given->params)
        return;
    options->params = spec->nodes = calloc(count_nodes(given->params), sizeof *spec->nodes);
    copy->nodes_used = 1;
    if (spec->nodes)
        copy_node(copy, spec->nodes, given->params);
    else
        copy->failed = true;
}

static mr_policy_spec *make(const char *label, const char *source, bool is_file,
                            const mr_policy_options *options, mr_error *err)
{
    copier copy = {.spec = calloc(1, sizeof *copy.spec)};
    if (copy.spec) {
        const char *slash = strrchr(label, '/');
        copy.spec->label = copy_text(&copy, label);
        copy.spec->source = copy_text(&copy, source);
        if (is_file)
            copy.spec->own_directory =
                copy_bytes(&copy, label, slash ? (size_t)(slash + 1 - label) : 0);
        copy_options(&copy, options ? options : &(mr_policy_options){0});
        if (!copy.failed)
            return copy.spec;
    }
    mr_policy_spec_free(copy.spec);
    mr_fail_memory(err);
    return NULL;
}

mr_policy_spec *mr_policy_spec_new(const char *label, const char *source,
                                   const mr_policy_options *options, mr_error *err)
{
    return make(label, source, false, options, err);
}

static void reject_name(const char *name, mr_error *err)
{
    mr_suggestion suggestion = {.wrong = name};
    mr_buffer names = {0};
    for (const mr_shipped_policy *shipped = mr_shipped_policies; shipped->name; shipped++) {
        mr_suggest(&suggestion, shipped->name);
        mr_put_format(&names, "%s, ", shipped->name);
    }
    if (suggestion.best)
        mr_set_error(err, MR_ENOENT, "no shipped policy is called '%s': did you mean '%s'?",
                     mr_excerpt(name).text, suggestion.best);
    else
        mr_set_error(err, MR_ENOENT,
                     "no shipped policy is called '%s': expected %sor a file ending in .lua",
                     mr_excerpt(name).text, mr_buffer_text(&names));
    mr_buffer_clear(&names);
}

static mr_policy_spec *find_shipped(const char *name, const mr_policy_options *options,
                                    mr_error *err)
{
    for (const mr_shipped_policy *shipped = mr_shipped_policies; shipped->name; shipped++) {
        if (strcmp(shipped->name, name) == 0) {
            char label[64];
            snprintf(label, sizeof label, "%s.lua", shipped->name);
            mr_policy_spec *spec = make(label, shipped->source, false, options, err);
            if (spec)
                spec->is_shipped = true;
            return spec;
        }
    }
    reject_name(name, err);
    return NULL;
}

bool mr_policy_is_path(const char *policy)
{
    const char *dot = strrchr(policy, '.');
    return strchr(policy, '/') || (dot && mr_same_word(dot, ".lua"));
}

mr_policy_spec *mr_policy_spec_find(const char *policy, const mr_policy_options *options,
                                    mr_error *err)
{
    if (!mr_policy_is_path(policy))
        return find_shipped(policy, options, err);

    mr_buffer path = {0};
    put_directory(&path, options && *policy != '/' ? options->directory : NULL);
    mr_put(&path, policy);
    const char *label = mr_buffer_text(&path);
    char *source = NULL;
    if (mr_buffer_flush(&path, err) == 0)
        source = mr_read_file_with(options ? options->files : NULL, label, MR_SOURCE_MAX, err);
    mr_policy_spec *spec = source ? make(label, source, true, options, err) : NULL;
    free(source);
    mr_buffer_clear(&path);
    return spec;
}

void mr_policy_spec_free(mr_policy_spec *spec)
{
    if (!spec)
        return;
    mr_symbols_clear(&spec->texts);
    free(spec->nodes);
    free(spec);
}
