#include "sources/slurm/import/conf_file.h"

#include "formats/io/text.h"
#include "util/array.h"

#include <stdlib.h>
#include <strings.h>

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
        mr_put_char(text, *line);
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

static int read_pairs(parser *state, char *text, mr_error *err)
{
    size_t count = 0;
    for (; *(text += strspn(text, BLANKS)); count++) {
        if (MR_RESERVE(state->pairs, state->capacity, count + 1, err) < 0 ||
            cut_pair(&text, &state->pairs[count], err) < 0)
            return -1;
    }
    return count ? state->reader->line(state->reader->data, state->pairs, count, err) : 0;
}

static int include(parser *state, const char *name, mr_error *err)
{
    const mr_slurm_conf_reader *reader = state->reader;
    if (state->depth == MAX_DEPTH || ++state->includes > MAX_INCLUDES)
        return mr_fail(err, MR_ELIMIT, "too many Includes at '%s': does a file include itself?",
                       mr_excerpt(name).text);
    char *path;
    if (asprintf(&path, "%s/%s", reader->dir, *name == '/' ? strrchr(name, '/') + 1 : name) < 0)
        return mr_fail_memory(err);
    mr_error failure;
    mr_input *input = mr_input_open(path, &failure);
    int status = 0;
    if (input) {
        state->depth++;
        status = read_file(state, input, err);
        state->depth--;
    } else if (failure.code == MR_ENOENT) {
        mr_note(reader->log, reader->log_data, "slurm.conf includes '%s', which is not in %s",
                mr_excerpt(name).text, reader->dir);
    } else {
        status = mr_fail(err, failure.code, "%s", failure.text);
    }
    mr_input_close(input);
    free(path);
    return status;
}

static int read_line(parser *state, mr_buffer *text, mr_error *err)
{
    mr_put_char(text, '\0');
    if (mr_buffer_flush(text, err) < 0)
        return -1;
    text->length = 0;
    char *line = mr_trim(text->bytes);
    size_t word = strcspn(line, BLANKS);
    if (word == strlen(INCLUDE) && strncasecmp(line, INCLUDE, word) == 0 && line[word])
        return include(state, mr_trim(line + word), err);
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
        if (status >= 0 && read_line(state, &text, err) < 0)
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
    return status;
}
