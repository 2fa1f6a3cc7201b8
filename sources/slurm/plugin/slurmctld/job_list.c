#include "sources/slurm/plugin/slurmctld/job_list.h"

#include "util/hash.h"

static uint32_t fingerprint_of(const job_record_t *job)
{
    /* A job is never both an array and heterogeneous. */
    uint64_t tasks = job->array_recs ? job->array_recs->task_cnt : job->het_job_id;
    uint64_t state = job->job_state ^ (uint64_t)job->state_reason << 32;
    uint64_t counts = tasks ^ (uint64_t)job->restart_cnt << 32 ^ (uint64_t)!job->priority << 48;
    uint64_t times = (uint64_t)job->details->accrue_time ^ (uint64_t)job->time_limit << 32;
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    return (uint32_t)mr_hash_mix(mr_hash_mix(mr_hash_mix(state, odd) ^ counts, odd) ^ times, odd);
}

static inline mr_job_summary summarize(job_record_t *job)
{
    mr_phase phase = mr_slurmctld_phase(job);
    return (mr_job_summary){
        .job = job,
        .id = job->job_id,
        .array_id = job->array_job_id,
        .value = (int32_t)mr_slurmctld_without_offset(job->site_factor),
        .fingerprint = phase == MR_PHASE_ENDED ? 0 : fingerprint_of(job),
        .phase = phase,
    };
}

static inline void prefetch_record(const job_record_t *job)
{
    const void *const members[] = {&job->array_recs,  &job->details,      &job->job_id,
                                   &job->job_state,   &job->priority,     &job->restart_cnt,
                                   &job->site_factor, &job->state_reason, &job->time_limit,
                                   &job->het_job_id};
#pragma GCC unroll 10
    for (size_t i = 0; i < MR_COUNT(members); i++)
        __builtin_prefetch(members[i]);
}

/* This mostly waits for memory. So a job's record is prefetched first, its details LAG jobs later,
 * and it is read after another LAG jobs. */
void mr_slurmctld_summarize_jobs(void *const *jobs, size_t count, mr_job_summary *summaries)
{
    enum { LAG = 4, IN_FLIGHT = 2 * LAG };
    for (size_t i = 0; i < count; i++) {
        if (i + IN_FLIGHT < count) {
            prefetch_record(jobs[i + IN_FLIGHT]);
            const job_record_t *halfway = jobs[i + LAG];
            if (halfway->details)
                __builtin_prefetch(&halfway->details->accrue_time);
        }
        summaries[i] = summarize(jobs[i]);
    }
}

void mr_slurmctld_each_job(mr_job_visitor visit, void *data)
{
    if (job_list)
        list_for_each(job_list, visit, data);
}

size_t mr_slurmctld_count_jobs(void)
{
    return job_list ? (size_t)list_count(job_list) : 0;
}

void mr_slurmctld_write_job(void *job, int32_t value)
{
    ((job_record_t *)job)->site_factor = (uint32_t)((int64_t)NICE_OFFSET + value);
}
