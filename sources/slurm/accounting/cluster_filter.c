#include "sources/slurm/accounting/cluster_filter.h"

#include "formats/values/scan.h"

bool mr_cluster_filter_accepts(mr_cluster_filter *filter, const mr_job_file_table *table)
{
    const char *cluster = mr_job_table_cell(table, MR_COLUMN_CLUSTER);
    if (!*cluster || !*mr_or_empty(filter->own) || mr_same_word(cluster, filter->own)) {
        filter->own_rows++;
        return true;
    }
    if (filter->other_rows++ == 0)
        filter->other = mr_excerpt(cluster);
    return false;
}

int mr_cluster_filter_check(const mr_cluster_filter *filter, const char *name, mr_error *err)
{
    if (filter->own_rows || !filter->other_rows)
        return 0;
    return mr_fail(err, MR_EINVAL,
                   "%s: all %zu rows are of another cluster, '%s', but the snapshot is of '%s'",
                   name, filter->other_rows, filter->other.text, mr_excerpt(filter->own).text);
}
