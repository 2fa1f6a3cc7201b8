#include "sources/slurm/import/conf_file.h"

#include "formats/io/text.h"
#include "formats/values/scan.h"
#include "util/array.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#define BLANKS       " \t"
#define INCLUDE      "include"
#define MAX_DEPTH    8
#define MAX_INCLUDES 1000

typedef struct {
    const mr_slurm_conf_reader *reader;
    mr_pair *pairs;
    size_t capacity;
    unsigned depth;
    unsigned includes;
    mr_buffer cluster_name; /* In lower case, for the %c of an Include. */
} parser;

static int read_file(parser *state, mr_input *input, mr_error *err);

/* Appends a line without its comment and escapes. Returns whether it goes on in the next. */
static bool append_line(mr_buffer *text, const char *line)
{
    for (; *line && *line != '#'; line++) {
        if (*line == '\\') {
            char after = line[1 + strspn(line + 1, BLANKS)];
            if (!after || (after == '#' && line[1] != '#'))
                return true;
            line++;
        }
        bool is_space = strncmp(line, MR_NO_BREAK_SPACE, 2) == 0;
        mr_put_char(text, (char)(is_space ? ' ' : *line));
        line += is_space;
    }
    return false;
}

/* Cuts the pair at `*text` out in place. */
static int cut_pair(char **text, mr_pair *pair, mr_error *err)
{
    char *key = *text;
    char *key_end = key + strcspn(key, "=" BLANKS);
    char *value = key_end + strspn(key_end, BLANKS);
    if (*value++ != '=')
        return mr_fail(err, MR_EINVAL, "'%s' is not Key=value", mr_excerpt(key).text);
    value += strspn(value, BLANKS);
    bool quoted = *value == '"' && strchr(value + 1, '"');
    value += quoted;
    char *end = value + strcspn(value, quoted ? "\"" : BLANKS);
    *text = *end ? end + 1 : end;
    *key_end = *end = '\0';
    *pair = (mr_pair){key, value};
    return 0;
}

static void set_cluster_name(parser *state, const char *name)
{
    state->cluster_name.length = 0;
    while (*name)
        mr_put_char(&state->cluster_name, mr_lower(*name++));
}

static int read_pairs(parser *state, char *text, mr_error *err)
{
    size_t count = 0;
    for (; *(text += strspn(text, BLANKS)); count++) {
        if (MR_RESERVE(state->pairs, state->capacity, count + 1, err) < 0 ||
            cut_pair(&text, &state->pairs[count], err) < 0)
            return -1;
        if (mr_same_word(state->pairs[count].name, "ClusterName"))
            set_cluster_name(state, state->pairs[count].value);
    }
    return count ? state->reader->line(state->reader->data, state->pairs, count, err) : 0;
}

static int expand_modifiers(parser *state, const char *name, mr_buffer *out, mr_error *err)
{
    if (mr_buffer_flush(&state->cluster_name, err) < 0)
        return -1;
    for (const char *modifier; (modifier = strstr(name, "%c")); name = modifier + 2) {
        if (!state->cluster_name.length)
            return mr_fail(err, MR_EINVAL, "an Include with %%c needs ClusterName above it");
        mr_put_bytes(out, name, (size_t)(modifier - name));
        mr_put(out, mr_buffer_text(&state->cluster_name));
    }
    mr_put(out, name);
    return mr_buffer_flush(out, err);
}

/* Sets `path` to `name` in a directory, and returns whether that exists. */
static bool try_path(mr_buffer *path, const char *dir, size_t dir_length, const char *name,
                     struct stat *file)
{
    path->length = 0;
    mr_put_format(path, "%.*s/%s", (int)dir_length, dir, name);
    return stat(mr_buffer_text(path), file) == 0;
}

/* A configuration is often read from a copy of its directory, where an absolute path leads nowhere.
 * The file is then the one with the longest matching end of that path. */
static void find_absolute(const mr_slurm_conf_reader *reader, const char *name, mr_buffer *path)
{
    struct stat original, copy;
    const char *slash = name;
    while (slash && !try_path(path, reader->dir, strlen(reader->dir), slash + 1, &copy))
        slash = strchr(slash + 1, '/');
    if (stat(name, &original) < 0)
        return;
    if (slash && (copy.st_dev != original.st_dev || copy.st_ino != original.st_ino))
        mr_note(reader->log, reader->log_data, "slurm.conf includes '%s', so %s is not read",
                mr_excerpt(name).text, mr_buffer_text(path));
    path->length = 0;
    mr_put(path, name);
}

/* A relative path starts from the file that includes it, or else from slurm.conf. */
static void find_relative(const parser *state, const char *includer, const char *name,
                          mr_buffer *path)
{
    struct stat file;
    const char *slash = state->depth ? strrchr(includer, '/') : NULL;
    if (!slash || !try_path(path, includer, (size_t)(slash - includer), name, &file))
        try_path(path, state->reader->dir, strlen(state->reader->dir), name, &file);
}

static int read_included(parser *state, const char *name, const char *path, mr_error *err)
{
    const mr_slurm_conf_reader *reader = state->reader;
    mr_error failure;
    mr_input *input = mr_input_open(path, &failure);
    if (!input && failure.code != MR_ENOENT)
        return mr_fail(err, failure.code, "%s", failure.text);
    if (!input) {
        mr_note(reader->log, reader->log_data, "slurm.conf includes '%s', which is not in %s",
                mr_excerpt(name).text, reader->dir);
        return 0;
    }
    state->depth++;
    int status = read_file(state, input, err);
    state->depth--;
    mr_input_close(input);
    return status;
}

static int include(parser *state, const mr_input *includer, const char *written, mr_error *err)
{
    if (state->depth == MAX_DEPTH || ++state->includes > MAX_INCLUDES)
        return mr_fail(err, MR_ELIMIT, "too many Includes at '%s': does a file include itself?",
                       mr_excerpt(written).text);
    mr_buffer expanded = {0}, path = {0};
    int status = expand_modifiers(state, written, &expanded, err);
    const char *name = mr_buffer_text(&expanded);
    if (status == 0) {
        if (*name == '/')
            find_absolute(state->reader, name, &path);
        else
            find_relative(state, mr_input_name(includer), name, &path);
        status = mr_buffer_flush(&path, err);
    }
    if (status == 0)
        status = read_included(state, name, mr_buffer_text(&path), err);
    mr_buffer_clear(&expanded);
    mr_buffer_clear(&path);
    return status;
}

static int read_line(parser *state, const mr_input *input, mr_buffer *text, mr_error *err)
{
    mr_put_char(text, '\0');
    if (mr_buffer_flush(text, err) < 0)
        return -1;
    text->length = 0;
    char *line = mr_trim(text->bytes);
    size_t word = strcspn(line, BLANKS);
    if (word == strlen(INCLUDE) && strncasecmp(line, INCLUDE, word) == 0 && line[word])
        return include(state, input, mr_trim(line + word), err);
    return read_pairs(state, line, err);
}

static int read_file(parser *state, mr_input *input, mr_error *err)
{
    mr_buffer text = {0};
    int status;
    do {
        size_t first = mr_input_line_number(input) + 1;
        char *line;
        while ((status = mr_input_line(input, &line, NULL, err)) > 0 && append_line(&text, line))
            continue;
        if (status >= 0 && read_line(state, input, &text, err) < 0)
            status = mr_fail_at(err, "%s:%zu", mr_input_name(input), first);
    } while (status > 0);
    mr_buffer_clear(&text);
    return status;
}

int mr_read_slurm_conf(mr_input *input, const mr_slurm_conf_reader *reader, mr_error *err)
{
    parser state = {.reader = reader};
    int status = read_file(&state, input, err);
    free(state.pairs);
    mr_buffer_clear(&state.cluster_name);
    return status;
}
