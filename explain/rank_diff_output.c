/* The result of `diff`, as JSON and CSV. The layouts are in docs/reference/commands.md. */
#include "explain/rank_diff.h"
#include "formats/io/csv_writer.h"
#include "formats/io/json_writer.h"

static const char *const number_names[] = {"old_rank", "new_rank", "move", "old_priority",
                                           "new_priority"};

static double number_of(const mr_rank_change *change, size_t index)
{
    const double numbers[MR_COUNT(number_names)] = {change->old_rank, change->new_rank,
                                                    mr_places_gained(change), change->old_priority,
                                                    change->new_priority};
    return numbers[index];
}

static void json_counts(mr_json_writer *json, size_t rows, size_t rose, size_t fell)
{
    mr_json_integer(json, "rows", (int64_t)rows);
    mr_json_integer(json, "rose", (int64_t)rose);
    mr_json_integer(json, "fell", (int64_t)fell);
}

static int json_row(mr_json_writer *json, const mr_rank_diff *diff, const mr_rank_change *row,
                    mr_error *err)
{
    double changes[MR_COUNT(diff->factors)];
    if (mr_point_changes(diff, row, changes, err) < 0)
        return -1;
    mr_json_string(json, "id", row->name);
    mr_json_string(json, "partition", row->partition);
    mr_json_string(json, "user", row->user);
    mr_json_string(json, "account", row->account);
    mr_json_begin_object(json, "changes");
    for (size_t i = 0; i < diff->factor_count; i++)
        mr_json_number(json, diff->factors[i].name, changes[i]);
    mr_json_end_object(json);
    return 0;
}

static int json_move(mr_json_writer *json, const mr_rank_diff *diff, const mr_rank_change *change,
                     mr_error *err)
{
    mr_json_begin_object(json, NULL);
    if (!change->partition) {
        mr_json_string(json, "name", change->name);
        json_counts(json, change->rows, change->rose, change->fell);
    } else if (json_row(json, diff, change, err) < 0) {
        return -1;
    }
    for (size_t i = 0; i < MR_COUNT(number_names); i++)
        mr_json_number(json, number_names[i], number_of(change, i));
    mr_json_string(json, "cause", change->cause);
    mr_json_end_object(json);
    return 0;
}

static void json_factors(mr_json_writer *json, const mr_rank_diff *diff)
{
    mr_json_begin_array(json, "factors");
    for (size_t i = 0; i < diff->factor_count; i++) {
        const mr_factor_change *factor = &diff->factors[i];
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "name", factor->name);
        mr_json_string(json, "change", mr_factor_change_name(factor));
        mr_json_integer(json, "rows", (int64_t)factor->rows);
        mr_json_number(json, "mean_points", factor->mean_change);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}

int mr_json_rank_diff(mr_buffer *out, const mr_rank_diff *diff, mr_time now, size_t top,
                      mr_error *err)
{
    static const char *const keys[MR_CHANGE_KINDS] = {"jobs", "users", "accounts"};
    const mr_rank_change_list *rows = &diff->lists[MR_JOB_CHANGES];
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    mr_json_integer(&json, "now", now);
    json_counts(&json, rows->count, rows->rose, rows->fell);
    json_factors(&json, diff);
    for (mr_rank_change_kind kind = 0; kind < MR_CHANGE_KINDS; kind++) {
        const mr_rank_change_list *list = &diff->lists[kind];
        mr_json_begin_array(&json, keys[kind]);
        for (size_t i = 0; i < list->count && !out->failure; i++) {
            if (mr_is_top_change(list, i, top) && json_move(&json, diff, &list->items[i], err) < 0)
                return -1;
        }
        mr_json_end_array(&json);
    }
    mr_json_end_object(&json);
    return 0;
}

static void csv_move(mr_buffer *out, mr_rank_change_kind kind, const mr_rank_change *change)
{
    static const char *const kinds[MR_CHANGE_KINDS] = {"job", "user", "account"};
    const char *texts[] = {kinds[kind], change->name, change->partition, change->user,
                           change->account};
    const size_t counts[] = {change->rows, change->rose, change->fell};
    mr_csv_writer csv = {.out = out};
    mr_csv_strings(&csv, texts, MR_COUNT(texts));
    for (size_t i = 0; i < MR_COUNT(counts); i++)
        mr_csv_integer(&csv, (int64_t)counts[i]);
    for (size_t i = 0; i < MR_COUNT(number_names); i++)
        mr_csv_number(&csv, number_of(change, i));
    mr_csv_text(&csv, change->cause);
    mr_csv_end_row(&csv);
}

void mr_csv_rank_diff(mr_buffer *out, const mr_rank_diff *diff, size_t top)
{
    static const char *const leading[] = {"kind",    "name", "partition", "user",
                                          "account", "rows", "rose",      "fell"};
    mr_csv_writer csv = {.out = out};
    mr_csv_strings(&csv, leading, MR_COUNT(leading));
    mr_csv_strings(&csv, number_names, MR_COUNT(number_names));
    mr_csv_text(&csv, "cause");
    mr_csv_end_row(&csv);
    for (mr_rank_change_kind kind = 0; kind < MR_CHANGE_KINDS; kind++) {
        const mr_rank_change_list *list = &diff->lists[kind];
        for (size_t i = 0; i < list->count && !out->failure; i++) {
            if (mr_is_top_change(list, i, top))
                csv_move(out, kind, &list->items[i]);
        }
    }
}
