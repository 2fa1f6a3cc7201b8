/* The feed's `resources`: an object such as {"fpga": 2}, which the engine keeps as a TRES list. */
#pragma once

#include "formats/io/json_reader.h"
#include "formats/io/json_writer.h"

/* Replaces the content of `list` with the object's members, sorted by name. */
int mr_read_resources(const mr_json *object, mr_buffer *list, mr_error *err);
/* Writes the list as the member "resources". */
void mr_write_resources(mr_json_writer *json, const char *list);
