/* Snapshots of real controllers, ranked through the public API and compared with sprio. */
#include "formats/io/input.h"
#include "sources/slurm/cluster/snapshot.h"
#include "sources/slurm/jobs/sprio.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#define SITES SOURCE_DIR "/tests/slurm/sites/"

typedef struct {
    mr_engine *engine;
    mr_time now;
    mr_buffer notes;
    size_t rows;
    mr_buffer differing; /* The id of each row whose priority is not Slurm's. */
} ranking;

static mr_error err;

static void take_note(void *data, const char *message)
{
    mr_put_format(&((ranking *)data)->notes, "%s\n", message);
}

static int submit(void *data, const mr_job *job, mr_error *error)
{
    const ranking *ranked = data;
    return mr_submit(ranked->engine, job, ranked->now, error);
}

static int rank_snapshot(const char *directory, ranking *ranked)
{
    mr_slurm_snapshot *snapshot = mr_slurm_snapshot_open(directory, take_note, ranked, &err);
    if (!snapshot)
        return -1;
    mr_rules *rules = mr_rules_new(&err);
    assert_ok(mr_cluster_rules(mr_slurm_snapshot_cluster(snapshot), rules, &err), &err);
    ranked->now = mr_slurm_snapshot_now(snapshot);
    ranked->engine = mr_engine_new(rules, &err);
    ck_assert_ptr_nonnull(ranked->engine);
    mr_set_log(ranked->engine, take_note, ranked);
    int status = mr_slurm_snapshot_jobs(snapshot, submit, ranked, &err);
    mr_slurm_snapshot_close(snapshot);
    mr_pass(ranked->engine, ranked->now);
    return status;
}

static void forget(ranking *ranked)
{
    mr_engine_free(ranked->engine);
    mr_buffer_clear(&ranked->notes);
    mr_buffer_clear(&ranked->differing);
}

typedef struct {
    char text[512];
} path;

static path path_of(const char *directory, const char *name)
{
    path joined;
    ck_assert_int_lt(snprintf(joined.text, sizeof joined.text, "%s/%s", directory, name),
                     sizeof joined.text);
    return joined;
}

static int compare_row(void *data, const mr_sprio_row *row, mr_error *error)
{
    ranking *ranked = data;
    const mr_explanation *why = mr_explain(ranked->engine, row->id, row->partition, error);
    if (!why)
        return -1;
    ranked->rows++;
    /* Where sprio prints nonsense, the priority was set to 4321. */
    if (why->priority != (row->kind == MR_SPRIO_GARBLED ? 4321 : row->priority))
        mr_put_format(&ranked->differing, "%s ", row->id);
    return 0;
}

static void compare_with_sprio(const char *directory, ranking *ranked)
{
    mr_input *input = mr_input_open(path_of(directory, "sprio.txt").text, &err);
    ck_assert_ptr_nonnull(input);
    assert_ok(mr_read_sprio(input, compare_row, ranked, &err), &err);
    mr_input_close(input);
}

static const struct {
    const char *directory;
    size_t rows;
    const char *differing;
    const char *notes[2];
} sites[] = {
    {SITES "university", 161, "", {NULL}},
    {SITES "classic", 125, "", {NULL}},
    {SITES "unnormalized", 120, "", {NULL}},
    {SITES "inexact",
     126,
     "143 148 ",
     {"fair share is taken from sshare", "job size is an estimate"}},
    /* Those that differ have tasks that do not divide evenly into nodes and cores. */
    {SITES "threads", 202, "49 97 ", {"job size is an estimate"}},
    {SITES "sockets", 201, "106 153 154 ", {"job size is an estimate"}},
    {SITES "relative", 205, "", {"job size is an estimate"}},
};

START_TEST(priorities_are_those_of_sprio)
{
    ranking ranked = {0};
    assert_ok(rank_snapshot(sites[_i].directory, &ranked), &err);
    compare_with_sprio(sites[_i].directory, &ranked);
    ck_assert_str_eq(mr_buffer_text(&ranked.differing), sites[_i].differing);
    ck_assert_uint_eq(ranked.rows, sites[_i].rows);
    const char *notes = mr_buffer_text(&ranked.notes);
    for (size_t i = 0; i < 2 && sites[_i].notes[i]; i++) {
        assert_contains(notes, sites[_i].notes[i]);
        notes = strchr(notes, '\n') + 1;
    }
    ck_assert_str_eq(notes, "");
    forget(&ranked);
}
END_TEST

/* Backfill skips some tasks of arrays, so its order is a subsequence of ours. */
START_TEST(the_order_is_that_of_backfill)
{
    ranking ranked = {0};
    assert_ok(rank_snapshot(sites[_i].directory, &ranked), &err);
    char *order = mr_read_file(path_of(sites[_i].directory, "order.txt").text, 1 << 20, NULL, &err);
    ck_assert_ptr_nonnull(order);
    const char *wanted = strchr(order, '\n') + 1;
    size_t skipped = 0;
    mr_walk(ranked.engine, NULL);
    for (const mr_row *row; (row = mr_next_row(ranked.engine)) && row->rank;) {
        char line[128];
        size_t length = (size_t)snprintf(line, sizeof line, "%s|%s\n", row->id, row->partition);
        if (strncmp(wanted, line, length) == 0)
            wanted += length;
        else
            skipped++;
    }
    ck_assert_str_eq(wanted, "");
    ck_assert_uint_le(skipped, 2);
    free(order);
    forget(&ranked);
}
END_TEST

/* ---- Altered copies ----------------------------------------------------------------------- */

static char copy[64];

static void copy_site(const char *directory)
{
    snprintf(copy, sizeof copy, "/tmp/moonrank-snapshot-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(copy));
    DIR *output = opendir(directory);
    ck_assert_ptr_nonnull(output);
    for (const struct dirent *entry; output && (entry = readdir(output));) {
        if (entry->d_name[0] != '.')
            ck_assert_int_eq(
                symlink(path_of(directory, entry->d_name).text, path_of(copy, entry->d_name).text),
                0);
    }
    if (output)
        closedir(output);
}

static void remove_copy(void)
{
    DIR *output = opendir(copy);
    for (const struct dirent *entry; output && (entry = readdir(output));)
        unlink(path_of(copy, entry->d_name).text);
    if (output)
        closedir(output);
    ck_assert_int_eq(rmdir(copy), 0);
}

static void write_file(const char *name, const char *text)
{
    unlink(path_of(copy, name).text);
    FILE *file = fopen(path_of(copy, name).text, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Replaces the first `old`; if `fresh` is NULL, cuts the file there. */
static void edit(const char *name, const char *old, const char *fresh)
{
    char *text = mr_read_file(path_of(copy, name).text, 1 << 20, NULL, &err);
    ck_assert_ptr_nonnull(text);
    const char *at = strstr(text, old);
    ck_assert_ptr_nonnull(at);
    mr_buffer out = {0};
    mr_put_bytes(&out, text, (size_t)(at - text));
    if (fresh)
        mr_put_format(&out, "%s%s", fresh, at + strlen(old));
    write_file(name, mr_buffer_text(&out));
    mr_buffer_clear(&out);
    free(text);
}

static const struct {
    const char *file;
    const char *old; /* NULL: the file is removed. */
    const char *fresh;
    const char *complaint;
} damages[] = {
    {"now", NULL, NULL, "/now is missing"},
    {"sshare.txt", NULL, NULL,
     "/sshare.txt is missing: a snapshot holds there the output of `sshare"},
    {"slurm.conf", NULL, NULL, "/slurm.conf is missing"},
    {"squeue.json.gz", NULL, NULL, "/squeue.json is missing"},
    {"squeue.json.gz", "\"tres_req_str\"", NULL, "/squeue.json.gz:"},
    {"now", "1", "x", "/now:1: 'x"},
    {"config.txt", "PriorityMaxAge", NULL, "/config.txt: PriorityType is missing"},
    {"config.txt", "= 2500", "= lots", ": PriorityWeightAge: 'lots' is not"},
    {"slurm.conf", ",NO_NORMAL_PART", "", "/slurm.conf has no NO_NORMAL flag"},
    {"slurm.conf", "MinJobAge=120", "Include slurm.conf", "include itself"},
    {"partitions.txt", "PriorityTier=1", "PriorityTier=-1",
     "/partitions.txt:1: PriorityTier: '-1'"},
    {"partitions.txt", "PriorityJobFactor=3", NULL,
     "/partitions.txt:2: PriorityJobFactor is missing"},
    {"partitions.txt", "PartitionName", NULL, "/partitions.txt is empty"},
    {"nodes.txt", "NodeName", "slurm_load_node error", "/nodes.txt:1: 'slurm_load_node error"},
    {"qos.txt", "|Priority|", "|Prio|", "/qos.txt:1: Priority is missing"},
    {"assoc.txt", "|root|root||1|", "|root|root||one|", "/assoc.txt:3: Share: 'one'"},
    {"assoc.txt", "||root|", "||nowhere|", "'nowhere', which is not an account"},
    {"sshare.txt", "|21021982|", "|2x|", "/sshare.txt:2: RawUsage: '2x'"},
    {"sshare.txt", " geo||", NULL, "/sshare.txt has no row for account"},
    {"sshare.txt", "|dave|", "|nobody|", "/sshare.txt:6: sacctmgr listed no association"},
    {"sprio.txt", "|SITE|", "|SIGHT|", "/sprio.txt:1: no header with JOBID, PRIORITY and SITE"},
    {"sprio.txt", "|erin|856|0|", "|erin|856|", "the row has 12 columns: expected the header's 13"},
};

START_TEST(damage_gets_one_clear_error)
{
    copy_site(SITES "classic");
    if (damages[_i].old)
        edit(damages[_i].file, damages[_i].old, damages[_i].fresh);
    else
        unlink(path_of(copy, damages[_i].file).text);
    ranking ranked = {0};
    int status = rank_snapshot(copy, &ranked);
    remove_copy();
    forget(&ranked);
    ck_assert_int_eq(status, -1);
    assert_contains(err.text, copy);
    assert_contains(err.text, damages[_i].complaint);
}
END_TEST

START_TEST(flags_are_found_however_slurm_conf_is_written)
{
    copy_site(SITES "classic");
    write_file("slurm.conf", "PriorityFlags=NO_NORMAL_QOS\r\n"
                             "  INCLUDE /etc/slurm/absent.conf\r\n"
                             "include /etc/slurm/more.conf # The last value stands.\r\n"
                             "#PriorityFlags=NO_NORMAL_ALL\r\n");
    write_file("more.conf", "MailProg=\"/bin/x \\# y\" priorityflags = no_fair_tree,\\\n"
                            "no_normal_part");
    ranking ranked = {0};
    assert_ok(rank_snapshot(copy, &ranked), &err);
    compare_with_sprio(copy, &ranked);
    remove_copy();
    ck_assert_str_eq(mr_buffer_text(&ranked.differing), "");
    assert_contains(mr_buffer_text(&ranked.notes), "includes '/etc/slurm/absent.conf'");
    forget(&ranked);
}
END_TEST

START_TEST(only_the_site_factor_and_fixed_priority_come_from_sprio)
{
    copy_site(SITES "university");
    edit("sprio.txt", "37|batch|carol|55847|0|10000|", "37|batch|carol|99|153|1|");
    edit("sprio.txt", "38|bigmem|carol|", "9999|bigmem|carol|");
    edit("sprio.txt", "52|batch|frank|553|", "52|batch|frank|1|");
    ranking ranked = {0};
    assert_ok(rank_snapshot(copy, &ranked), &err);
    remove_copy();
    ck_assert_uint_eq(mr_explain(ranked.engine, "37", NULL, NULL)->priority, 56000);
    ck_assert_uint_eq(mr_explain(ranked.engine, "38", NULL, NULL)->priority, 56187);
    ck_assert_int_eq(mr_get_job(ranked.engine, "52")->fixed_priority, 1);
    assert_contains(mr_buffer_text(&ranked.notes), "job 38: not listed by sprio");
    forget(&ranked);
}
END_TEST

/* Otherwise a site factor laid over such a cluster would move nothing. */
START_TEST(a_job_that_has_earned_nothing_is_not_taken_as_fixed)
{
    copy_site(SITES "university");
    edit("config.txt", "priority/multifactor", "priority/basic");
    write_file("sprio.txt", "JOBID|PARTITION|PRIORITY|SITE|AGE\n37|batch|1|0|0\n38|bigmem|3|0|0\n");
    ranking ranked = {0};
    assert_ok(rank_snapshot(copy, &ranked), &err);
    remove_copy();
    ck_assert_int_eq(mr_get_job(ranked.engine, "37")->fixed_priority, 0);
    ck_assert_int_eq(mr_get_job(ranked.engine, "38")->fixed_priority, 3);
    forget(&ranked);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, priorities_are_those_of_sprio, sites);
    tcase_add_loop_test(tests, the_order_is_that_of_backfill, 0, 3);
    add_table_test(tests, damage_gets_one_clear_error, damages);
    tcase_add_test(tests, flags_are_found_however_slurm_conf_is_written);
    tcase_add_test(tests, only_the_site_factor_and_fixed_priority_come_from_sprio);
    tcase_add_test(tests, a_job_that_has_earned_nothing_is_not_taken_as_fixed);
}
