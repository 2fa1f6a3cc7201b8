#include "sources/slurm/model/submit_line.h"

/* The options of sbatch, srun and salloc that do not take the next word as their value. */
#define SHORT_SWITCHES "EHhIKklOQsuVvWXZ"
#define LONG_SWITCHES                                                                              \
    "bell,contiguous,exact,exclusive,get-user-env,hold,ignore-pbs,immediate,label,nice,no-bell,"   \
    "no-kill,no-requeue,no-shell,overcommit,overlap,oversubscribe,parsable,preserve-env,"          \
    "propagate,pty,quiet,reboot,requeue,spread-job,test-only,unbuffered,use-min-nodes,verbose,"    \
    "wait,x11"

typedef struct {
    mr_item name; /* Without its dashes. */
    bool is_long;
    mr_item value;
} option;

/* Reads the option in `word`, and advances that if the value is the next word. */
static option read_option(mr_item *word)
{
    const char *end = word->start + word->length;
    bool is_long = word->start[1] == '-';
    option read = {.name.start = word->start + 1 + is_long, .is_long = is_long};
    read.name.length = is_long ? strcspn(read.name.start, "= ") : 1;
    const char *rest = read.name.start + read.name.length;
    bool is_switch = is_long
                         ? mr_list_has_any_case(LONG_SWITCHES, read.name.start, read.name.length)
                         : strchr(SHORT_SWITCHES, *read.name.start) != NULL;
    if (rest == end && !is_switch && mr_next_item(word, " ")) {
        read.value = *word;
    } else {
        rest += *rest == '=';
        read.value = (mr_item){rest, (size_t)(end - rest)};
    }
    return read;
}

bool mr_find_submit_option(const char *line, const char *name, char letter, mr_item *value)
{
    mr_item word = {.start = line};
    bool is_found = false;
    if (!mr_next_item(&word, " "))
        return false;
    while (mr_next_item(&word, " ") && word.length > 1 && *word.start == '-') {
        option next = read_option(&word);
        if (next.is_long ? mr_item_is(next.name, name) : *next.name.start == letter) {
            *value = next.value;
            is_found = true;
        }
    }
    return is_found;
}
