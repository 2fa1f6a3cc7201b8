#include "formats/paje_trace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAJE, ACTIVITY, FILE_COUNT };

struct mr_trace {
    FILE *files[FILE_COUNT];
    const char *paths[FILE_COUNT];
    double milliseconds;
};

/* The names of the container and the variables are those that StarVZ looks for. */
static const char paje_header[] =
    "%EventDef PajeDefineContainerType 0\n"
    "% Alias string\n% Type string\n% Name string\n"
    "%EndEventDef\n"
    "%EventDef PajeDefineVariableType 1\n"
    "% Alias string\n% Type string\n% Name string\n% Color color\n"
    "%EndEventDef\n"
    "%EventDef PajeCreateContainer 2\n"
    "% Time date\n% Alias string\n% Type string\n% Container string\n% Name string\n"
    "%EndEventDef\n"
    "%EventDef PajeDestroyContainer 3\n"
    "% Time date\n% Type string\n% Name string\n"
    "%EndEventDef\n"
    "%EventDef PajeSetVariable 4\n"
    "% Time date\n% Container string\n% Type string\n% Value double\n"
    "%EndEventDef\n"
    "0 Sc 0 \"Scheduler State\"\n"
    "1 nsubmitted Sc \"Number of Submitted Uncompleted Tasks\" \"0 0.4 0.7\"\n"
    "1 nready Sc \"Number of Ready Tasks\" \"0.9 0.6 0\"\n"
    "2 0 sched Sc 0 scheduler\n";

static int fail_for(const mr_trace *trace, size_t file, mr_error *err)
{
    return mr_fail(err, MR_EIO, "%s: cannot write it: %s", trace->paths[file], strerror(errno));
}

mr_trace *mr_trace_open(const char *paje_path, const char *activity_path, mr_error *err)
{
    mr_trace *trace = calloc(1, sizeof *trace);
    if (!trace) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    *trace = (mr_trace){.paths = {paje_path, activity_path}};
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (trace->paths[i] && !(trace->files[i] = fopen(trace->paths[i], "we"))) {
            fail_for(trace, i, err);
            mr_trace_close(trace, NULL);
            return NULL;
        }
        if (i == PAJE && paje_path)
            fputs(paje_header, trace->files[PAJE]);
    }
    return trace;
}

void mr_trace_add(mr_trace *trace, double seconds, const mr_counters *counters)
{
    double time = trace->milliseconds = MR_MAX(trace->milliseconds, seconds * 1000);
    if (trace->files[PAJE])
        fprintf(trace->files[PAJE], "4 %.9f sched nsubmitted %zu\n4 %.9f sched nready %zu\n", time,
                counters->nsubmitted, time, counters->nready);
    if (trace->files[ACTIVITY])
        fprintf(trace->files[ACTIVITY], "cnt_submitted\t%.9f\t%zu\ncnt_ready\t%.9f\t%zu\n", time,
                counters->nsubmitted, time, counters->nready);
}

int mr_trace_flush(mr_trace *trace, mr_error *err)
{
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (trace->files[i] && (fflush(trace->files[i]) != 0 || ferror(trace->files[i])))
            return fail_for(trace, i, err);
    }
    return 0;
}

int mr_trace_close(mr_trace *trace, mr_error *err)
{
    if (!trace)
        return 0;
    if (trace->files[PAJE])
        fprintf(trace->files[PAJE], "3 %.9f Sc sched\n", trace->milliseconds);
    int result = mr_trace_flush(trace, err);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (trace->files[i] && fclose(trace->files[i]) != 0 && result == 0)
            result = fail_for(trace, i, err);
    }
    free(trace);
    return result;
}
