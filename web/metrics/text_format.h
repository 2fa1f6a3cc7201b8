/* Writes metrics in Prometheus's text format. Every name gets the prefix "moonrank_". */
#pragma once

#include "util/buffer.h"

#include <moonrank/job.h>

/* Only so many partitions get series of their own, since a job file may name any number. */
#define MR_METRIC_PARTITIONS_MAX 1000

/* Writes the lines that precede a metric's samples. A name with "_total" is a counter's. */
void mr_describe_metric(mr_buffer *out, const char *name, const char *help);
/* Writes one sample. It writes nothing if `value` is NaN, which stands for no measurement. */
void mr_put_sample(mr_buffer *out, const char *name, const mr_pair *labels, size_t label_count,
                   double value);
/* Describes a metric without labels, and writes its one sample. */
void mr_put_metric(mr_buffer *out, const char *name, const char *help, double value);
