/* Asks Slurm for the facts that the doctor's checks judge. */
#pragma once

#include "formats/values/units.h"
#include "sources/slurm/doctor/checks.h"
#include "util/comma_list.h"

/* Fills in the doctor's members from `cluster` to `plugin_parameters`. */
int mr_gather_facts(mr_doctor *doctor, mr_error *err);

/* Runs one of Slurm's commands. `output` is zeroed, and needs clearing even after a failure. */
int mr_doctor_run(const mr_doctor *doctor, const char *const *argv, mr_buffer *output,
                  mr_error *err);

/* Returns the value on the first line of `text` that has the form "KEY = VALUE", or an empty item.
 * The key may have an index, as in SlurmctldHost[0]. The item's end is where to look for more. */
mr_item mr_find_setting(const char *text, const char *key);
/* Returns whether this machine is one of the cluster's controllers. */
bool mr_is_on_controller(mr_doctor *doctor);
/* Returns whether the controller or slurm.conf names moonrank's plugin. */
bool mr_names_our_plugin(const mr_doctor *doctor);

/* Returns the first version in `text`, such as 22.05.8, in the form that a plugin stores: a byte
 * for each number. Returns 0 if there is none. */
uint32_t mr_parse_slurm_version(const char *text);
mr_short_text mr_format_slurm_version(uint32_t version);
