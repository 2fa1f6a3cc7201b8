/* Reads reservations, present and past, and the outages of nodes. */
#include "formats/job_file/columns.h"
#include "sources/slurm/cluster/records.h"
#include "sources/slurm/model/readers.h"

enum { DAY = 86400, REPEATS = 30 };
enum { NAME, START, END, NODES, FLAGS, CLUSTER, FIELD_COUNT };

static int read_time(const mr_slurm_record *record, size_t field, mr_time *time, mr_error *err)
{
    const char *text = record->texts[field];
    if (*text && !mr_is_missing_word(text) && mr_parse_time(text, time, err) < 0)
        return mr_fail_at(err, "%s", record->names[field]);
    return 0;
}

/* Adds the record's span, moved later by `shift`. Returns it, or NULL on failure. */
static mr_sched_reservation *add_span(mr_sched_cluster *cluster, const mr_slurm_record *record,
                                      mr_time shift, mr_error *err)
{
    mr_sched_reservation *span = mr_sched_add_reservation(cluster, record->texts[NAME], err);
    if (!span || read_time(record, START, &span->start, err) < 0 ||
        read_time(record, END, &span->end, err) < 0 ||
        mr_read_node_list(cluster, record->texts[NODES], &span->nodes, NULL, err) < 0)
        return NULL;
    span->start += shift;
    span->end += span->end == MR_NEVER ? 0 : shift;
    span->is_maintenance = strstr(record->texts[FLAGS], "MAINT");
    span->is_flexible = strstr(record->texts[FLAGS], "FLEX") || !span->nodes.count;
    return span;
}

static bool is_elsewhere(const mr_model_reader *reader, const mr_slurm_record *record)
{
    const char *own = mr_or_empty(reader->slurm->name), *cluster = record->texts[CLUSTER];
    return *own && *cluster && !mr_same_word(own, cluster);
}

static int add_present(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    const char *flags = record->texts[FLAGS];
    mr_time period = strstr(flags, "DAILY") ? DAY : strstr(flags, "WEEKLY") ? 7 * DAY : 0;
    for (mr_time i = 0; i < (period ? REPEATS : 1); i++) {
        if (!add_span(reader->cluster, record, i * period, err))
            return -1;
    }
    return mr_note_omission(reader->model, strstr(flags, "MAGNETIC"), "magnetic reservations", err);
}

int mr_read_model_reservations(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    static const char *const names[] = {"ReservationName", "StartTime", "EndTime", "Nodes",
                                        "Flags"};
    char *start;
    size_t length;
    int found = mr_input_peek(input, 64, &start, &length, err);
    if (found <= 0 || strncmp(start, "No reservations", strlen("No reservations")) == 0)
        return found < 0 ? -1 : 0;
    mr_slurm_reader records = {
        "scontrol -o show reservation", names, MR_COUNT(names), NODES, add_present, .data = reader};
    return mr_read_slurm_pairs(input, &records, err);
}

/* The database also has the present reservations, which scontrol describes better. */
static int add_past(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    if (is_elsewhere(reader, record))
        return 0;
    mr_sched_reservation *span = add_span(reader->cluster, record, 0, err);
    if (span && span->end > reader->now)
        span->end = span->start;
    return span ? 0 : -1;
}

int mr_read_model_past_reservations(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    static const char *const names[FIELD_COUNT] = {
        "Name", "TimeStart/Start", "TimeEnd/End", "NodeName/NodeNames", "Flags", "Cluster"};
    mr_slurm_reader table = {
        "sacctmgr -P show reservation", names, FIELD_COUNT, FLAGS, add_past, .data = reader};
    return mr_read_slurm_table(input, &table, err);
}

/* Nodes in maintenance are in a reservation, and those that are powered down can still get jobs. */
static int add_outage(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    const char *state = record->texts[NAME];
    bool is_out = strncmp(state, "DOWN", strlen("DOWN")) == 0 || strstr(state, "DRAIN") ||
                  strstr(state, "DRNG") || strstr(state, "FAIL");
    if (!is_out || is_elsewhere(reader, record))
        return 0;
    mr_sched_reservation *span = add_span(reader->cluster, record, 0, err);
    if (span)
        span->is_outage = true;
    return span ? 0 : -1;
}

int mr_read_model_outages(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    static const char *const names[FIELD_COUNT] = {"State",    "TimeStart/Start", "TimeEnd/End",
                                                   "NodeName", "Flags",           "Cluster"};
    mr_slurm_reader table = {
        "sacctmgr -P show event", names, FIELD_COUNT, FLAGS, add_outage, .data = reader};
    return mr_read_slurm_table(input, &table, err);
}
