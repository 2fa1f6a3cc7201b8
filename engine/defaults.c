/* The exported functions that fill in the defaults of the engine's public structures. */
#include "util/error.h"

#include <moonrank/engine.h>

MR_DEFINE_INIT(mr_job, job)
MR_DEFINE_INIT(mr_settings, settings)
MR_DEFINE_INIT(mr_partition, partition)
MR_DEFINE_INIT(mr_qos, qos)
MR_DEFINE_INIT(mr_association, association)
MR_DEFINE_INIT(mr_queue, queue)
MR_DEFINE_INIT(mr_site_factor, factor)
MR_DEFINE_INIT(mr_offer, offer)
MR_DEFINE_INIT(mr_usage, usage)
