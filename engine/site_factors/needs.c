#include "engine/site_factors/needs.h"

const char *const mr_need_names[] = {"machine", "maintenance", "gpu_type",
                                     "history", "bypassed",    NULL};

mr_need mr_need_of_number(mr_number number)
{
    if (number >= MR_NUMBER_IDLE_NODES && number <= MR_NUMBER_IDLE_GPUS)
        return MR_NEED_MACHINE;
    if (number >= MR_NUMBER_USER_JOBS && number <= MR_NUMBER_ACCOUNT_GPU_HOURS)
        return MR_NEED_HISTORY;
    return number == MR_NUMBER_UNTIL_MAINTENANCE ? MR_NEED_MAINTENANCE
           : number == MR_NUMBER_BYPASSED        ? MR_NEED_BYPASSED
                                                 : MR_NEED_COUNT;
}

mr_need mr_need_of_field(const mr_field *field)
{
    if (field->type != MR_TYPE_TEXT)
        return mr_need_of_number(field->column);
    return strcmp(field->name, MR_EXTRA_GPU_TYPE) == 0 ? MR_NEED_GPU_TYPE : MR_NEED_COUNT;
}

bool mr_may_read_field(mr_needs needs, const mr_field *field)
{
    mr_need need = mr_need_of_field(field);
    return need == MR_NEED_COUNT || mr_has_need(needs, need);
}
