#include "sources/slurm/write_back/state_file.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

void mr_state_file_clear(mr_state_file *state)
{
    mr_symbols_clear(&state->ids);
    free(state->entries);
    *state = (mr_state_file){0};
}

mr_state_entry *mr_state_file_find(const mr_state_file *state, uint32_t id)
{
    uint32_t symbol = mr_symbols_find_bytes(&state->ids, &id, sizeof id);
    return symbol == MR_NONE ? NULL : &state->entries[symbol - 1];
}

int mr_state_file_put(mr_state_file *state, const mr_state_entry *entry, mr_error *err)
{
    mr_state_entry copy = *entry;
    if (MR_RESERVE(state->entries, state->capacity, state->ids.count + 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_add_bytes(&state->ids, &copy.id, sizeof copy.id);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    state->entries[symbol - 1] = copy;
    return 0;
}

static bool lists(const mr_state_entry *entry, int32_t value)
{
    for (size_t i = 0; i < entry->value_count; i++) {
        if (entry->values[i] == value)
            return true;
    }
    return false;
}

void mr_state_file_record(mr_state_entry *entry, int32_t value)
{
    size_t place = 0;
    while (place < entry->value_count && entry->values[place] != value)
        place++;
    if (place == entry->value_count && entry->value_count < MR_STATE_ENTRY_VALUES)
        entry->value_count++;
    place = MR_MIN(place, MR_STATE_ENTRY_VALUES - 1);
    memmove(entry->values + 1, entry->values, place * sizeof *entry->values);
    entry->values[0] = value;
}

bool mr_state_file_lookup(const mr_state_file *state, uint32_t id, uint32_t array_id,
                          mr_state_entry *entry)
{
    const mr_state_entry *known = mr_state_file_find(state, id);
    if (!known && array_id)
        known = mr_state_file_find(state, array_id);
    *entry = known ? *known : (mr_state_entry){0};
    entry->id = id;
    return known || state->kind == MR_STATE_FILE_MANUAL_ONLY;
}

/* A write to an array also reaches tasks that sprio did not list. */
static bool came_from_array(const mr_state_file *state, uint32_t array_id, int32_t value)
{
    const mr_state_entry *array = array_id ? mr_state_file_find(state, array_id) : NULL;
    return array && value != array->manual && lists(array, value);
}

mr_state_entry mr_state_file_classify(const mr_state_file *state, uint32_t id, uint32_t array_id,
                                      int32_t value)
{
    mr_state_entry entry;
    bool is_trusted = mr_state_file_lookup(state, id, array_id, &entry) &&
                      (state->kind == MR_STATE_FILE_MANUAL_ONLY || !entry.value_count);
    /* Earlier values are dropped, or setting `manual` back to one of them would go unnoticed. */
    if (!is_trusted && !lists(&entry, value) && !came_from_array(state, array_id, value))
        entry = (mr_state_entry){.id = id, .manual = value};
    mr_state_file_record(&entry, value);
    return entry;
}
